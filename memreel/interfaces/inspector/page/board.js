// The columns of cards: a moment, a comparison of two, or the hits of a search.

import { byId, chip, date, html, number, percent } from "./dom.js";

const COLUMNS = {
  active: ["Active", "Nothing is remembered yet."],
  replaced: ["Superseded or merged", "Nothing has been replaced."],
  gone: ["Faded or forgotten", "Nothing has faded."],
};
const GLIDE = { duration: 320, easing: "cubic-bezier(0.2, 0.7, 0.2, 1)" };

export function moment(piles, touched, mayGrow) {
  return Object.entries(COLUMNS).map(([tone, [title, nothing]]) => {
    const { total, memories } = piles[tone];
    const cards = memories.map((memory) => memoryCard(memory, touched.includes(memory.id)));
    return column({ tone, title, total, nothing, mayGrow }, cards);
  });
}

export function comparison(changes, isCut) {
  const groups = [
    ["active", "New or changed", ["active"]],
    ["replaced", COLUMNS.replaced[0], ["superseded", "merged"]],
    ["gone", "Faded, forgotten or rewound", ["faded", "forgotten", "taken back"]],
  ];
  const note = isCut && `Among the first ${number(changes.length)} changes.`;
  return groups.map(([tone, title, outcomes]) => {
    const cards = changes.filter((change) => outcomes.includes(outcome(change))).map(changeCard);
    return column({ tone, title, note, nothing: "None between these moments." }, cards.reverse());
  });
}

/** Hits that the `other` moment of a comparison does not give are marked. */
export function hits(stop, found, other) {
  const isOwn = (hit) => Boolean(other) && !other.some(({ id }) => id === hit.id);
  return column(
    { tone: "active", title: `Found on ${date(stop.at)}`, nothing: "Nothing was found." },
    found.map((hit) => hitCard(hit, isOwn(hit))),
  );
}

function column({ tone, title, nothing, note, total, mayGrow }, cards) {
  const hidden = (total ?? cards.length) - cards.length;
  const count = html("span", { class: "count" }, number(total ?? cards.length));
  return html(
    "section",
    { class: "column", "data-tone": tone, "aria-label": title },
    html("h2", {}, title, count),
    html(
      "div",
      { class: "cards" },
      note && html("p", { class: "nothing" }, note),
      cards.length ? cards : html("p", { class: "nothing" }, nothing),
      hidden > 0 &&
        (mayGrow
          ? html("button", { class: "more" }, "Show more")
          : html("p", { class: "nothing" }, `Search finds the other ${number(hidden)}.`)),
    ),
  );
}

function card({ id, text, status }, isMarked, ...footer) {
  return html(
    "button",
    { class: isMarked ? "card marked" : "card", "data-open": id, "data-tone": status },
    html("span", { class: "text", dir: "auto" }, text),
    html("span", { class: "footer" }, ...footer),
  );
}

const said = ({ speaker, at }) => html("span", { class: "said" }, `${speaker} · ${date(at)}`);

function memoryCard(memory, isMarked) {
  const { status, strength, sources } = memory;
  const label = `strength ${percent(strength)}`;
  const meter = { class: "meter", role: "img", "aria-label": label, title: label };
  return card(
    memory,
    isMarked,
    said(memory),
    memory.pinned && chip("pinned"),
    status === "active" && sources.length > 0 && chip("active", `${sources.length} in 1`),
    status === "active" ? html("span", { ...meter, "--share": strength }) : chip(status),
  );
}

function hitCard(hit, isMarked) {
  const score = html("span", { class: "score" }, `score ${hit.score.toFixed(2)}`);
  return card(hit, isMarked, said(hit), hit.status !== "active" && chip(hit.status), score);
}

const outcome = (change) => (change.kind === "removed" ? "taken back" : change.status);

function changeCard(change) {
  const { kind, fields } = change;
  const before = kind === "added" ? "new" : `was ${fields.status?.[0] ?? change.status}`;
  const what = fields.text ? `was “${fields.text[0]}”` : before;
  const pinning = fields.pinned && chip(fields.pinned[1] ? "pinned" : "unpinned");
  return card(change, false, html("span", { class: "said" }, what), pinning, chip(outcome(change)));
}

/** Cards glide from where they were, and focus and scrolling stay where the reader left them. */
export function show(columns) {
  const board = byId("board");
  const all = (selector) => [...board.querySelectorAll(selector)];
  const were = new Map(all(".card").map((old) => [old.dataset.open, old.getBoundingClientRect()]));
  const scrolled = all(".cards").map((list) => list.scrollTop);
  const focused = board.contains(document.activeElement) && document.activeElement.dataset.open;

  board.replaceChildren(...columns);
  all(".cards").forEach((list, n) => (list.scrollTop = scrolled[n] ?? 0));
  const cards = all(".card");
  for (const each of cards) each.tabIndex = each.matches(":first-of-type") ? 0 : -1;
  cards.find((each) => each.dataset.open === focused)?.focus({ preventScroll: true });

  if (!were.size || matchMedia("(prefers-reduced-motion)").matches) return;
  const places = cards.map((each) => each.getBoundingClientRect());
  cards.forEach((each, n) => {
    const [was, is] = [were.get(each.dataset.open), places[n]];
    if (is.top > innerHeight) return;
    const translate = was && [`${was.left - is.left}px ${was.top - is.top}px`, "0 0"];
    each.animate(was ? { translate } : { opacity: [0, 1] }, GLIDE);
  });
}

export function markOpen(id) {
  for (const each of byId("board").querySelectorAll(".card")) {
    each.ariaCurrent = each.dataset.open === id ? "true" : null;
  }
}

/** Tab goes from column to column, and the arrows from card to card. */
export function moveFocus(event) {
  const { target } = event;
  if (!target.matches(".card")) return;
  const list = target.closest(".column");
  const next = {
    ArrowDown: target.nextElementSibling,
    ArrowUp: target.previousElementSibling,
    ArrowRight: list.nextElementSibling?.querySelector(".card"),
    ArrowLeft: list.previousElementSibling?.querySelector(".card"),
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
