// What every part of the page is made of. A string only ever becomes text, so a user's words
// cannot be markup.

import { date, momentName } from "./format.js";
import { chooseUser, go, isAway, state } from "./state.js";
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export const html = htm.bind(h);

/** A status, or something that happened to a memory, in that status's colour. */
export const chip = (tone, text = tone) =>
  html`<span class="chip" data-tone=${tone}>${text}</span>`;

export const nothing = (...words) => html`<p class="nothing">${words}</p>`;

export function said({ speaker, at, scope, user_id }) {
  const team = user_id !== state.view.user && user_id;
  const facts = [speaker, team, scope, date(at)].filter(Boolean);
  return html`<span class="said">${facts.join(" · ")}</span>`;
}

export const button = (label, onClick, more) =>
  html`<button type="button" class="button" onClick=${() => onClick()} ...${more}>${label}</button>`;

export function card({ id, text, status, user_id }, footer, isMarked = false) {
  const of = user_id && user_id !== state.view.user ? user_id : null;
  const isOpen = id === state.view.open && of === state.view.of;
  return html`
    <button key=${[of, id].join()} class=${isMarked ? "card marked" : "card"} data-open=${id}
            data-tone=${status} aria-current=${isOpen || null} onClick=${() => go({ open: id, of })}>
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
  const isOld = data !== undefined && (status === "stale" || isAway(state.fault));
  const isBusy = (status === "loading" || isOld) && !error && !state.fault;
  const from = data?.shown?.map((moment) => (moment.isNow ? "the present" : momentName(moment)));
  const mark = isBusy ? "Loading…" : "Out of date.";
  return html`
    <div class="awaited" data-stale=${isOld || null} aria-busy=${isBusy}>
      ${
        isOld &&
        from &&
        html`
        <p class="stale">${mark} This shows ${from.join(" and ")}, as last loaded.</p>`
      }
      ${status === "loading" && html`<p class="nothing loading">Loading…</p>`}
      ${status === "failed" && failure(error)}
      ${data !== undefined && draw(data)}
    </div>`;
}

function failure(error) {
  const wayOn = isAway(error)
    ? "The page keeps trying."
    : button("Start again", () => chooseUser(state.view.user));
  return html`
    <div class="nothing" role="alert"><p>This could not be loaded. ${error.message}</p>${wayOn}</div>`;
}

/** The attributes of a field that shows `fields[name]`, and calls `change` with what it becomes. */
export function bound(name, fields = state.view, change = go) {
  if (typeof fields[name] !== "boolean") {
    return { value: fields[name], onInput: ({ target }) => change({ [name]: target.value }) };
  }
  const onChange = ({ target }) => change({ [name]: target.checked });
  return { type: "checkbox", checked: fields[name], onChange };
}
