// What the reader has chosen, the controls that change it, and the requests that follow.

import * as api from "./api.js";
import * as board from "./board.js";
import * as detail from "./detail.js";
import { byId, html } from "./dom.js";
import * as timeline from "./timeline.js";

const FIRST_CARDS = 60;
const MOST_ITEMS = 1000;
const PLAY_STEP_MS = 550;
const TYPING_PAUSE_MS = 250;

/** `index` and `since` are places in `stops`; `since` is null unless two moments are compared. */
const view = { user: "", stops: [], index: 0, since: null, open: null, cards: FIRST_CARDS };
let player = null;

const main = document.querySelector("main");
const query = () => byId("query").value.trim();

// Loading

async function start() {
  const users = await api.get("v1/users", { limit: MOST_ITEMS });
  const link = new URLSearchParams(location.hash.slice(1));
  const names = [...new Set([...users.items, link.get("user")])].filter(Boolean);
  byId("sign-in").hidden = true;
  byId("empty").hidden = names.length > 0;
  if (!names.length) return;
  const options = names.map((name) => html("option", { value: name }, name));
  if (users.next_cursor) options.push(html("option", { value: "" }, "Another user…"));
  byId("user").replaceChildren(...options);
  byId("user").parentElement.hidden = false;
  byId("query").value = link.get("q") ?? "";
  await choose(link.get("user") ?? names[0], link);
}

async function choose(user, link = new URLSearchParams()) {
  play(false);
  byId("user").value = user;
  main.hidden = byId("search").hidden = true;
  const stops = await api.get("inspector/timeline", { user_id: user });
  if (byId("user").value !== user) return;
  if (!stops.length) throw new Error(`Nothing has been recorded for “${user}”.`);
  const stopAt = (seq) => Math.max(0, stops.findLastIndex((stop) => stop.seq <= seq));
  main.hidden = byId("search").hidden = false;
  timeline.drawHistory(stops);
  change({
    user,
    stops,
    index: stopAt(link.get("at") ?? Infinity),
    since: link.has("since") ? stopAt(link.get("since")) : null,
    open: link.get("open"),
    cards: FIRST_CARDS,
  });
}

function change(changes) {
  Object.assign(view, changes);
  main.ariaBusy = "true";
  timeline.drawMoment(view.stops, view.index, view.since);
  refresh();
}

const refresh = api.oneAtATime(
  reporting(async () => {
    const asked = { ...view };
    try {
      const [columns, panel] = await Promise.all([columnsFor(asked), panelFor(asked)]);
      if (asked.user === view.user) draw(asked, columns, panel);
    } finally {
      if (Object.keys(view).every((key) => view[key] === asked[key])) main.ariaBusy = "false";
    }
  }),
);

async function columnsFor({ user: user_id, stops, index, since, cards }) {
  const places = since === null ? [index] : [since, index].sort((a, b) => a - b);
  const moments = places.map((place) => stops[place]);
  if (query()) {
    const question = { user_id, query: query(), deep: byId("deep").checked, reinforce: false };
    const ask = ({ seq, at }) => api.post("v1/search", { ...question, as_of: seq, now: at });
    const answers = await Promise.all(moments.map(ask));
    return moments.map((stop, n) => board.hits(stop, answers[n].hits, answers[1 - n]?.hits));
  }
  if (since !== null) {
    const [before, after] = moments.map((stop) => stop.seq);
    const range = { user_id, before, after, notable: true, limit: MOST_ITEMS };
    const page = await api.get("v1/diff", range);
    return board.comparison(page.items, page.next_cursor !== null);
  }
  const piles = await api.get("inspector/board", { user_id, as_of: stops[index].seq, limit: cards });
  return board.moment(piles, stops[index].touched, cards < MOST_ITEMS);
}

async function panelFor({ user: user_id, stops, index, since, open }) {
  if (open === null) return null;
  const as_of = stops[Math.max(index, since ?? 0)].seq;
  try {
    return detail.explanation(await api.get("v1/why", { user_id, memory_id: open, as_of }));
  } catch (error) {
    if (error.status === 404) return detail.absence(open);
    throw error;
  }
}

function draw({ user, stops, index, since, open }, columns, panel) {
  const aside = byId("detail");
  const isNew = open !== null && aside.dataset.subject !== open;
  const takesFocus = isNew || aside.contains(document.activeElement);
  aside.dataset.subject = open ?? "";
  aside.hidden = !panel;
  aside.replaceChildren(...(panel ?? []));
  if (isNew) aside.scrollTop = 0;
  board.show(columns);
  board.markOpen(open);
  if (panel && takesFocus) aside.focus({ preventScroll: true });

  const at = index < stops.length - 1 && stops[index].seq;
  const link = { user, at, since: stops[since]?.seq, open, q: query() };
  const chosen = Object.entries(link).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function reporting(task) {
  return async (...args) => {
    try {
      await task(...args);
      byId("problem").hidden = true;
    } catch (error) {
      const needsToken = error.status === 401;
      play(false);
      byId("problem").textContent = needsToken ? "The server refused that token." : error.message;
      byId("problem").hidden = needsToken && !api.hasToken();
      byId("sign-in").hidden = !needsToken;
      if (needsToken) byId("token").focus();
    }
  };
}

// Controls

function play(on) {
  clearInterval(player);
  player = on ? setInterval(advance, PLAY_STEP_MS) : null;
  byId("play").ariaPressed = String(on);
  if (on && view.index === view.stops.length - 1) change({ index: 0 });
}

function advance() {
  if (view.index === view.stops.length - 1) play(false);
  else change({ index: view.index + 1 });
}

function close() {
  byId("board").querySelector("[aria-current]")?.focus();
  change({ open: null });
}

function toggleComparison() {
  const elsewhere = view.index > 0 ? Math.floor(view.index / 2) : view.stops.length - 1;
  change({ since: view.since === null ? elsewhere : null });
}

const on = (id, type, handler) => byId(id).addEventListener(type, handler);
let typing = null;

on("user", "change", reporting(async ({ target }) => {
  const user = target.value || prompt("User id") || view.user;
  if (!target.value) target.prepend(html("option", { value: user }, user));
  await choose(user);
}));
on("moment", "input", ({ target }) => {
  play(false);
  change({ index: target.valueAsNumber });
});
on("since", "input", ({ target }) => change({ since: target.valueAsNumber }));
on("play", "click", () => play(player === null));
on("compare", "click", toggleComparison);
on("search", "input", () => {
  main.ariaBusy = "true";
  clearTimeout(typing);
  typing = setTimeout(refresh, TYPING_PAUSE_MS);
});
on("search", "submit", (event) => event.preventDefault());
on("sign-in", "submit", (event) => {
  event.preventDefault();
  api.useToken(byId("token").value);
  reporting(start)();
});
on("board", "keydown", board.moveFocus);

main.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open]");
  if (opener) change({ open: opener.dataset.open });
  else if (target.matches(".close")) close();
  else if (target.matches(".more")) change({ cards: Math.min(3 * view.cards, MOST_ITEMS) });
});
addEventListener("keydown", (event) => {
  if (event.target.matches("[type=search], [type=password], select")) return;
  if (event.key === "Escape" && view.open !== null) close();
  if (event.key === "/") {
    event.preventDefault();
    byId("query").focus();
  }
});
addEventListener("resize", () => timeline.drawAxis(view.stops));
addEventListener("hashchange", reporting(start));

reporting(start)();
