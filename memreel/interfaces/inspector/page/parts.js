// What every part of the page is made of. A string only ever becomes text, so a user's words
// cannot be markup.

import { date, momentName } from "./format.js";
import { chooseUser, go, isAway, state } from "./state.js";
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export const html = htm.bind(h);

/** A status, or something that happened to a memory, in that status's colour. */
export const chip = (tone, text = tone) => html`<span class="chip" data-tone=${tone}>${text}</span>`;

export const nothing = (...words) => html`<p class="nothing">${words}</p>`;

export const said = ({ speaker, at }) => html`<span class="said">${speaker} · ${date(at)}</span>`;

export const button = (label, onClick, more) =>
  html`<button type="button" class="button" onClick=${() => onClick()} ...${more}>${label}</button>`;

export function card({ id, text, status }, footer, isMarked = false) {
  return html`
    <button key=${id} class=${isMarked ? "card marked" : "card"} data-open=${id} data-tone=${status}
            aria-current=${id === state.view.open ? "true" : null} onClick=${() => go({ open: id })}>
      <span class="text" dir="auto">${text}</span>
      <span class="footer">${footer}</span>
    </button>`;
}

export function column({ tone, title, total, tools }, content) {
  return html`
    <section class="column" data-tone=${tone} aria-label=${title}>
      <h2>${title}<span class="count">${total}</span>${tools}</h2>
      <div class="cards">${content}</div>
    </section>`;
}

/** The one place where an answer's standing shows: `draw` is given only data that is there. */
export function awaited({ status, data, error }, draw) {
  if (status === "loading") return html`<p class="nothing loading" aria-busy="true">Loading…</p>`;
  if (status === "failed") return failure(error);
  const isOld = status === "stale" || isAway(state.fault);
  const isComing = isOld && !error && !state.fault;
  const from = data?.shown?.map((moment) => (moment.isNow ? "the present" : momentName(moment)));
  return html`
    <div class="awaited" data-stale=${isOld || null} aria-busy=${isComing}>
      ${isOld && from && html`
        <p class="stale">${isComing ? "Loading…" : "Out of date."} This shows ${from.join(" and ")}, as last loaded.</p>`}
      ${draw(data)}
    </div>`;
}

function failure(error) {
  const wayOn = isAway(error)
    ? "The page keeps trying."
    : button("Start again", () => chooseUser(state.view.user));
  return html`<div class="nothing" role="alert"><p>This could not be loaded. ${error.message}</p>${wayOn}</div>`;
}

/** The attributes that tie a field to a part of the view. */
export function bound(name, also) {
  const value = state.view[name];
  if (typeof value === "boolean") {
    return { type: "checkbox", checked: value, onChange: (e) => go({ ...also, [name]: e.target.checked }) };
  }
  return { value: value ?? "", onInput: (e) => go({ ...also, [name]: e.target.value }) };
}
