// One memory: how it stands, its strength, the words that it came from, and the events behind it.

import { chip, clock, date, html, percent, svg } from "./dom.js";

const MEMORY_ID = /\b(m[0-9a-f]{9,})\b/;

export function explanation({ id, memory, verdict, curve, sources, reasons }) {
  const tags = memory ? [chip(memory.status), chip("plain", `${memory.layer}-term`)] : [];
  if (memory?.reading) {
    const { category, confidence, voice } = memory.reading;
    tags.push(chip("plain", voice === "own" ? `${category} ${percent(confidence)}` : voice));
  }
  return [
    top(id, tags),
    memory && html("h2", { dir: "auto" }, memory.text),
    html("p", { class: "verdict" }, linked(verdict, id)),
    curve.length > 0 && part("Strength", percent(memory.strength), plot(curve, memory.status)),
    sources.length > 0 && part("As it was said", legend(sources), sources.map(source)),
    reasons.length > 0 && part("Why", "latest first", tree(reasons, id)),
  ].filter(Boolean);
}

export const absence = (id) => [
  top(id, []),
  html("p", { class: "verdict" }, "It does not exist at this moment. Move the slider later."),
];

function top(id, tags) {
  const close = html("button", { class: "close", "aria-label": "Close" }, "×");
  return html("div", { class: "top" }, tags, html("code", {}, id), close);
}

function part(title, note, content) {
  return html("section", {}, html("h3", {}, title, html("span", {}, note)), content);
}

/** The ids of other memories become buttons that open them. */
function linked(text, ownId) {
  return text.split(MEMORY_ID).map((piece, n) => {
    if (n % 2 === 0) return piece;
    if (piece === ownId) return html("code", {}, piece);
    return html("button", { class: "link", "data-open": piece }, piece);
  });
}

function plot(curve, status) {
  const [[start, initial], [end, final]] = [curve[0], curve.at(-1)];
  const span = Date.parse(end) - Date.parse(start);
  const y = (strength) => 100 - 100 * strength;
  const x = (at) => (span ? (100 * (Date.parse(at) - Date.parse(start))) / span : 100);
  const line = `0,${y(initial)} ${curve.map(([at, value]) => `${x(at)},${y(value)}`).join(" ")}`;
  const label = `From ${percent(initial)} on ${date(start)} to ${percent(final)} on ${date(end)}`;
  return html(
    "figure",
    { class: "curve", "data-tone": status },
    html(
      "div",
      { "--share": final },
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
        svg("polygon", { points: `0,100 ${line} 100,100` }),
        svg("polyline", { points: line }),
      ),
    ),
    html("figcaption", {}, html("span", {}, date(start)), html("span", {}, date(end))),
  );
}

const legend = (sources) =>
  sources.some(({ kept }) => kept) ? "compression dropped what is struck out" : "";

function source({ id, speaker, at, content, kept }) {
  return html(
    "figure",
    { class: "turn" },
    html("blockquote", { dir: "auto" }, kept ? struck(content, kept) : content),
    html("figcaption", {}, `${speaker} · ${date(at)}, ${clock(at)} · `, html("code", {}, id)),
  );
}

function struck(content, kept) {
  const characters = Array.from(content); // spans count code points, and strings count UTF-16
  const slice = (from, to) => characters.slice(from, to).join("");
  const dropped = (text) => {
    const words = text.trim();
    const lead = text.length - text.trimStart().length;
    if (!words) return [text];
    return [text.slice(0, lead), html("del", {}, words), text.slice(lead + words.length)];
  };
  const pieces = kept.flatMap(([start, end], n) => [
    ...dropped(slice(kept[n - 1]?.[1] ?? 0, start)),
    slice(start, end),
  ]);
  return [...pieces, ...dropped(slice(kept.at(-1)?.[1] ?? 0))];
}

function tree(reasons, ownId) {
  return html("ol", { class: "tree" }, reasons.flatMap((each, n) => {
    // The last reason's sole cause continues the line, so a plain history does not drift right.
    const rows = [];
    let step = each;
    while (n === reasons.length - 1 && step.because.length === 1) {
      rows.push(html("li", {}, event(step, ownId)));
      [step] = step.because;
    }
    const causes = step.because.length > 0 && tree(step.because, ownId);
    return [...rows, html("li", {}, event(step, ownId), causes)];
  }));
}

function event({ seq, at, summary, by, evidence }, ownId) {
  const scores = Object.entries(evidence).map(([name, v]) => `${name} ${+v.toPrecision(2)}`);
  const grounds = [`#${seq}`, date(at), by, ...scores].filter(Boolean).join(" · ");
  return [html("p", {}, linked(summary, ownId)), html("small", {}, grounds)];
}
