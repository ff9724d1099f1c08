// Where the keyboard's focus goes, and how cards move, when the page is drawn again.

import { go, state, update } from "./state.js";

const GLIDE = { duration: 320, easing: "cubic-bezier(0.2, 0.7, 0.2, 1)" };
const TABBABLE = ":is(button, input, select, textarea, [tabindex='0']):not(:disabled)";

const one = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const cardOf = (id) => all("#board [data-open]").find((card) => card.dataset.open === id);

let opener = null; // the id of the card from which the panel was entered
let beforeDialog = null;
let beforeSearch = null;
let lastBeforeMore = null;
let drawnColumns = null;

/** Runs `draw`, and then gives the focus to what appeared, or to the nearest of what it was on. */
export function keepingPlace(draw) {
  const held = document.activeElement;
  const [panel, draft, dialog, token] = ["#detail", "#draft", "dialog", "#token"].map(one);
  const [wasInPanel, wasInBoard] = [panel, one("#board")].map((part) => part?.contains(held));
  const places = state.loads.columns?.data !== drawnColumns && measure();
  drawnColumns = state.loads.columns?.data;
  if (!dialog) beforeDialog = held;
  draw();
  if (places?.size) glide(places);
  for (const list of all("#board .cards")) rove(list);

  const isNew = (selector, old) => one(selector) !== old && one(selector);
  const appeared = isNew("#token", token) || isNew("#draft", draft) || isNew("#detail", panel);
  if (appeared?.id === "detail" && !wasInPanel) opener = state.view.open;
  if (appeared) return appeared.focus({ preventScroll: true });
  if (one("dialog")) return;
  if (dialog && beforeDialog.isConnected) return beforeDialog.focus();
  if (lastBeforeMore?.nextElementSibling?.matches(".card")) {
    lastBeforeMore.nextElementSibling.focus();
    lastBeforeMore = null;
  }
  if (held === document.body || document.activeElement !== document.body) return;
  const heir = wasInBoard ? cardOf(held.dataset.open) : panel && (one("#detail") ?? cardOf(opener));
  (heir ?? one("#board") ?? one(".notice button"))?.focus({ preventScroll: !wasInPanel });
}

/** Tab goes from column to column, and the arrows from card to card. */
function rove(list) {
  const cards = all("button.card", list);
  const current = cards.find((card) => card === document.activeElement) ?? cards[0];
  for (const card of cards) card.tabIndex = card === current ? 0 : -1;
}

function measure() {
  if (matchMedia("(prefers-reduced-motion)").matches) return null;
  return new Map(
    all("#board [data-open]").map((card) => [card.dataset.open, card.getBoundingClientRect()]),
  );
}

function glide(were) {
  const cards = all("#board [data-open]").map((card) => [card, card.getBoundingClientRect()]);
  for (const [card, is] of cards) {
    const was = were.get(card.dataset.open);
    if (is.top > innerHeight || (was?.left === is.left && was.top === is.top)) continue;
    const translate = was && [`${was.left - is.left}px ${was.top - is.top}px`, "0 0"];
    card.animate(was ? { translate } : { opacity: [0, 1] }, GLIDE);
  }
}

export function onClick({ target }) {
  lastBeforeMore = target.matches(".more") ? target.previousElementSibling : null;
}

export function onKey(event) {
  const { key, target } = event;
  if (one("dialog") || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  const field = one("#query, #message");
  let next = null;
  if (key === "Escape") next = escape(target, field);
  else if (key === "Tab") next = wrapped(event);
  else if (key === "/" && !isTyping && field) [next, beforeSearch] = [field, target];
  else if (target.matches("button.card")) next = neighbour(target, key);
  if (!next) return;
  event.preventDefault();
  next.focus();
}

/** One step out: of a correction, of the search, or of the panel. */
function escape(target, field) {
  if (state.draft !== null) return update({ draft: null });
  if (target !== field) return go({ open: null });
  if (field.id === "query") go({ q: "" });
  const isThere = beforeSearch?.isConnected && beforeSearch !== document.body;
  return isThere ? beforeSearch : (one("#detail") ?? one("#board"));
}

/** While the panel covers the page, Tab goes round within it. */
function wrapped({ target, shiftKey }) {
  const panel = one("#detail[aria-modal]");
  if (!panel) return null;
  const stops = all(TABBABLE, panel);
  if (shiftKey) return [panel, stops[0]].includes(target) && stops.at(-1);
  return target === stops.at(-1) && stops[0];
}

function neighbour(card, key) {
  const column = card.closest(".column");
  const cards = all("button.card, .more", column);
  return {
    ArrowDown: cards[cards.indexOf(card) + 1],
    ArrowUp: cards[cards.indexOf(card) - 1],
    ArrowRight: column.nextElementSibling?.querySelector("button.card"),
    ArrowLeft: column.previousElementSibling?.querySelector("button.card"),
  }[key];
}
