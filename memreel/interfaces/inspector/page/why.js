// A memory's strength, the words that it came from, and the events behind it.

import { clock, date, percent } from "./format.js";
import { html } from "./parts.js";
import { askToErase } from "./repairs.js";
import { cardsUser, go, mayWrite } from "./state.js";

const MEMORY_ID = /\b(m[0-9a-f]{9,})\b/;

export function history({ id, memory, curve, sources, reasons }, { status, scope }) {
  const turns = sources.map((turn) => source(turn, mayWrite(cardsUser(), scope)));
  return [
    curve.length > 0 && part("Strength", percent(memory.strength), plot(curve, status)),
    sources.length > 0 && part("As it was said", legend(sources), turns),
    reasons.length > 0 && part("Why", "latest first", tree(reasons, id)),
  ];
}

export const part = (title, note, content) =>
  html`<section><h3>${title}<small>${note}</small></h3>${content}</section>`;

/** The ids of other memories become buttons that open them. */
export function linked(text, ownId) {
  return text.split(MEMORY_ID).map((piece, n) => {
    if (n % 2 === 0) return piece;
    if (piece === ownId) return html`<code>${piece}</code>`;
    return html`<button class="link id" onClick=${() => go({ open: piece })}>${piece}</button>`;
  });
}

function plot(curve, status) {
  const [[start, initial], [end, final]] = [curve[0], curve.at(-1)];
  const span = Date.parse(end) - Date.parse(start);
  const y = (strength) => 100 - 100 * strength;
  const x = (at) => (span ? (100 * (Date.parse(at) - Date.parse(start))) / span : 100);
  const line = `0,${y(initial)} ${curve.map(([at, value]) => `${x(at)},${y(value)}`).join(" ")}`;
  const label = `From ${percent(initial)} on ${date(start)} to ${percent(final)} on ${date(end)}`;
  return html`
    <figure class="curve" data-tone=${status}>
      <div style=${{ "--share": final }}>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=${label}>
          <polygon points=${`0,100 ${line} 100,100`} /><polyline points=${line} />
        </svg>
      </div>
      <figcaption><span>${date(start)}</span><span>${date(end)}</span></figcaption>
    </figure>`;
}

const legend = (sources) =>
  sources.some(({ kept }) => kept) ? "compression dropped what is struck out" : "";

function source({ id, speaker, at, content, kept }, isErasable) {
  const words = content ? (kept ? struck(content, kept) : content) : "Retention removed its words.";
  const erase = () => askToErase(cardsUser(), id);
  return html`
    <figure class="turn">
      <blockquote dir="auto" tabindex=${content.length > 300 ? 0 : null}>${words}</blockquote>
      <figcaption>
        <span>${speaker} · ${date(at)}, ${clock(at)} · <code>${id}</code></span>
        ${isErasable && html`<button class="link danger" onClick=${erase}>Erase turn…</button>`}
      </figcaption>
    </figure>`;
}

function struck(content, kept) {
  const characters = Array.from(content); // spans count code points, and strings count UTF-16
  const slice = (from, to) => characters.slice(from, to).join("");
  const dropped = (text) => {
    const words = text.trim();
    const lead = text.length - text.trimStart().length;
    if (!words) return [text];
    return [text.slice(0, lead), html`<del>${words}</del>`, text.slice(lead + words.length)];
  };
  const pieces = kept.flatMap(([start, end], n) => [
    ...dropped(slice(kept[n - 1]?.[1] ?? 0, start)),
    slice(start, end),
  ]);
  return [...pieces, ...dropped(slice(kept.at(-1)?.[1] ?? 0))];
}

function tree(reasons, ownId) {
  const branch = (reason, n) => {
    // The last reason's sole cause continues the line, so a plain history does not drift right.
    const rows = [];
    let step = reason;
    while (n === reasons.length - 1 && step.because.length === 1) {
      rows.push(html`<li>${event(step, ownId)}</li>`);
      [step] = step.because;
    }
    const causes = step.because.length > 0 && tree(step.because, ownId);
    return [...rows, html`<li>${event(step, ownId)}${causes}</li>`];
  };
  return html`<ol class="tree">${reasons.flatMap(branch)}</ol>`;
}

function event({ seq, at, summary, by, evidence }, ownId) {
  const scores = Object.entries(evidence).map(([name, v]) => `${name} ${+v.toPrecision(2)}`);
  const grounds = [`#${seq}`, date(at), by, ...scores].filter(Boolean).join(" · ");
  return html`<p>${linked(summary, ownId)}</p><small>${grounds}</small>`;
}
