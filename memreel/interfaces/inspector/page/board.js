// The columns of cards: a moment, a comparison of two, or the hits of a search.

import { count, momentName, number, percent } from "./format.js";
import { loaded } from "./loads.js";
import { stops } from "./moments.js";
import { awaited, bound, button, card, chip, column, html, nothing, said } from "./parts.js";
import { flush } from "./repairs.js";
import { go, head, mayWrite, state, update } from "./state.js";
import { MOST_ITEMS } from "./wants.js";

const COLUMNS = {
  active: ["Active", "Nothing is active."],
  replaced: ["Superseded or merged", "Nothing has been replaced."],
  gone: ["Faded or forgotten", "Nothing has faded."],
};
const ONLY = {
  pinned: "Pinned",
  linked: "Linked",
  own: "Own words",
  quoted: "Quoted",
  supposed: "Supposed",
  played: "Played",
  others: "About others",
};
const AWAITING = {
  more: "for more turns, a flush or a sleep",
  worker: "for a flush or a sleep that is under way",
  retry: "for a failed step to be tried again; “memreel status” says why it failed",
  input: "for new input, because a rewind paused the work",
};

export function filters() {
  const { q, since } = state.view;
  const isDiff = since !== null && !q.trim();
  const scopes = loaded("timeline").data?.scopes.map((name) => [name, name]) ?? [];
  const categories = state.pulse.categories.map((name) => [
    name,
    name[0].toUpperCase() + name.slice(1),
  ]);
  return html`
    <form role="search" onSubmit=${(event) => event.preventDefault()}>
      <input id="query" type="search" autocomplete="off" aria-label="Search as of this moment"
             placeholder="Search as of this moment" ...${bound("q")} />
      <label title="Also search faded memories and verbatim turns">
        <input ...${bound("deep")} /> Deep
      </label>
      ${choice("category", "Category", "Any category", categories, isDiff)}
      ${scopes.length > 0 && choice("within", "Scope", "Any scope", scopes, isDiff)}
      ${choice("only", "Reading or link", "Any kind", Object.entries(ONLY), since !== null || q.trim())}
    </form>`;
}

function choice(name, label, any, options, isOff) {
  return html`
    <select aria-label=${label} value=${state.view[name] ?? ""} disabled=${Boolean(isOff)}
            onChange=${({ target }) => go({ [name]: target.value || null })}>
      <option value="">${any}</option>
      ${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
    </select>`;
}

/** Another `list` is another element, which starts at its top. */
export const board = () =>
  awaited(loaded("columns"), (data) =>
    columns(data.list, { moment, comparison, search }[data.kind](data)),
  );

/** A narrow screen shows one column at a time. */
function columns(key, all) {
  const shown = Math.min(state.column, all.length - 1);
  const choose = ([{ title, total }], n) =>
    button(`${title.split(/[ ,]/)[0]} ${total}`, () => update({ column: n }), {
      "aria-pressed": n === shown,
    });
  return html`
    ${
      all.length > 1 &&
      html`
      <div class="switch" role="group" aria-label="Column">${all.map(choose)}</div>`
    }
    <div key=${key} class="columns" data-shown=${shown}>${all.map((each) => column(...each))}</div>`;
}

function moment({ piles, waiting, isFiltered, shown: [{ isNow, stop }] }) {
  const touched = (isNow ? stops().at(-1) : stop)?.touched ?? [];
  return Object.entries(COLUMNS).map(([tone, [title, none]]) => {
    const { total, memories } = piles[tone];
    const turns = tone === "active" && !isFiltered && waitingTurns(waiting, isNow);
    const content = [
      turns,
      memories.map((memory) => memoryCard(memory, touched.includes(memory.id))),
      !total && !turns && nothing(isFiltered ? "None matches the filters." : none),
      total > memories.length && more(total - memories.length),
    ];
    return [{ tone, title, total: number(total) }, content];
  });
}

function more(hidden) {
  if (state.cards >= MOST_ITEMS) return nothing(`Search finds the other ${number(hidden)}.`);
  const grow = () => update({ cards: Math.min(3 * state.cards, MOST_ITEMS) });
  return button("Show more", grow, { class: "button more" });
}

export const inInbox = (turns) =>
  `${count(turns, "turn is", "turns are")} in the inbox, waiting for a worker.`;

function waitingTurns({ total, turns, awaiting }, isNow) {
  const unrecorded = isNow ? head().unrecorded : 0;
  if (!total && !unrecorded) return null;
  return html`
    <div class="waiting">
      ${unrecorded > 0 && html`<p>${inInbox(unrecorded)}</p>`}
      ${
        total > 0 &&
        html`
        <p><b>${count(total, "turn is", "turns are")} waiting</b> ${AWAITING[awaiting]}.</p>
        <p>Until then, a search finds the turns themselves.</p>
        ${isNow && mayWrite() && button("Form memories now", flush)}`
      }
    </div>
    ${turns.map((turn) => card(turn, [said(turn), chip("waiting")]))}`;
}

function memoryCard(memory, isMarked) {
  const { status, strength, sources, reading, linked_to } = memory;
  const label = `strength ${percent(strength)}`;
  const isActive = status === "active";
  const footer = [
    said(memory),
    reading && chip("category", reading.voice === "own" ? reading.category : reading.voice),
    memory.pinned && chip("pinned"),
    isActive && linked_to.length > 0 && chip("linked"),
    isActive && sources.length > 0 && chip("active", `${sources.length} in 1`),
    isActive
      ? html`<span class="meter" role="img" aria-label=${label} title=${label}
                   style=${{ "--share": strength }} />`
      : chip(status),
  ];
  return card(memory, footer, isMarked);
}

function comparison({ items, next_cursor }) {
  const groups = [
    ["active", "New or changed", ["active"]],
    ["replaced", COLUMNS.replaced[0], ["superseded", "merged"]],
    ["gone", "Faded, forgotten or rewound", ["faded", "forgotten", "taken back"]],
  ];
  const note = next_cursor !== null && nothing(`Among the first ${number(items.length)} changes.`);
  return groups.map(([tone, title, outcomes]) => {
    const changes = items.filter((change) => outcomes.includes(outcome(change))).reverse();
    const cards = changes.map((change) => card(change, changeFooter(change)));
    return [
      { tone, title, total: number(cards.length) },
      [note, cards.length ? cards : nothing("None between these moments.")],
    ];
  });
}

const outcome = (change) => (change.kind === "removed" ? "taken back" : change.status);

export function changeFooter(change) {
  const { kind, fields } = change;
  const before = kind === "added" ? "new" : `was ${fields.status?.[0] ?? change.status}`;
  return [
    html`<span class="said">${fields.text ? `was “${fields.text[0]}”` : before}</span>`,
    fields.pinned && chip(fields.pinned[1] ? "pinned" : "unpinned"),
    chip(outcome(change)),
  ];
}

/** A search gives the nearest hits however far they are. These bear on it, or update one that does. */
function matches(hits) {
  const bears = ({ relevance, signals }) =>
    relevance >= state.pulse.worth_showing || signals.keywords > 0 || signals.date > 0;
  const updates = (hit) => (old) =>
    old.linked_to.includes(hit.id) || (old.valid_until && "supersedes" in hit.signals);
  return hits.filter((hit) => bears(hit) || hits.filter(bears).some(updates(hit)));
}

/** Hits that the other moment of a comparison does not give are marked. */
function search({ query, deep, answers, shown }) {
  const found = answers.map(({ hits }) => matches(hits));
  const hint = deep ? "" : " Tick Deep to look at faded memories and verbatim turns too.";
  return found.map((hits, n) => {
    const isOwn = (hit) => found[1 - n]?.every(({ id }) => id !== hit.id);
    const when = shown[n].isNow ? "now" : `on ${momentName(shown[n])}`;
    const cards = hits.map((hit) => hitCard(hit, null, isOwn(hit)));
    const heading = {
      tone: "active",
      title: hits.length ? `Found ${when}` : `No match ${when}`,
      total: hits.length || "",
    };
    return [heading, cards.length ? cards : nothing(`Nothing matches “${query}”.${hint}`)];
  });
}

export function hitCard(hit, verdict, isMarked) {
  const footer = [
    said(hit),
    !verdict && hit.category && chip("category", hit.category),
    hit.relevance > 0 && html`<span class="score">relevance ${hit.relevance.toFixed(2)}</span>`,
    verdict ?? (hit.status !== "active" && chip(hit.status)),
  ];
  return card(hit, footer, isMarked);
}
