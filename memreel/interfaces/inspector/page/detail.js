// One memory or turn: how it stands, what can be done about it, and the events behind it.

import { fate } from "./agent.js";
import { percent } from "./format.js";
import { loaded } from "./loads.js";
import { awaited, button, chip, html } from "./parts.js";
import * as repairs from "./repairs.js";
import { cardsUser, go, goToNow, mayWrite, state, update } from "./state.js";
import { history, linked, part } from "./why.js";

/** A panel that covers the page also holds the page's `notices`. */
export function detail(covers, notices) {
  const { open, of } = state.view;
  return html`
    <div key=${open} id="detail" tabindex="-1" aria-label="Memory"
         role=${covers ? "dialog" : "complementary"} aria-modal=${covers || null}>
      <div class="top">
        <div>${tags()}<code>${open}</code></div>
        <button class="close" aria-label="Close" onClick=${() => go({ open: null })}>×</button>
      </div>
      ${covers && notices}
      ${of && html`<p class="verdict">In “${of}”, as it stands now.</p>`}
      ${awaited(loaded("card"), (card) => (card.row ? present(card) : absent(card)))}
    </div>`;
}

function tags() {
  const [card, why] = [loaded("card").data, loaded("why").data];
  if (!card?.row) return why && chip(why.sources.length ? "taken back" : "erased");
  const { status, layer, pinned, scope } = card.row;
  return [
    chip(status),
    pinned && chip("pinned"),
    chip("plain", layer ? `${layer}-term` : "turn"),
    scope && chip("category", scope),
  ];
}

function present({ id, row, shown: [moment] }) {
  const why = loaded("why");
  const isRepairable = mayWrite(cardsUser(), row.scope) && state.draft === null;
  return html`
    ${state.draft === null ? html`<h2 dir="auto">${row.text}</h2>` : editor(row)}
    <p class="verdict">${why.data && linked(why.data.verdict, id)}</p>
    ${isRepairable && (moment.isNow ? actions(row) : elsewhere())}
    ${fate()}
    ${row.reading && reading(row.reading)}
    ${awaited(why, (found) => found && history(found, row))}`;
}

function absent({ id, isLater }) {
  const close = button("Close it", () => go({ open: null }));
  if (isLater) {
    return html`
      <p class="verdict">It does not exist at this moment, but it does now.</p>
      <div class="actions">${button("Back to now", goToNow)}</div>`;
  }
  return awaited(loaded("why"), (why) => {
    if (!why) {
      return html`
        <p class="verdict">“${cardsUser()}” has no memory or turn with this id.</p>
        <p class="verdict">It was erased, or the address is wrong.</p>
        <div class="actions">${close}</div>`;
    }
    return html`
      ${why.memory && html`<h2 dir="auto" class="gone">${why.memory.text}</h2>`}
      <p class="verdict">${linked(why.verdict, id)}</p>
      ${history({ ...why, curve: [] }, why.memory ?? {})}`;
  });
}

function actions(row) {
  const { status, pinned, layer } = row;
  const hasOwnLife = layer && !["forgotten", "merged"].includes(status);
  const isRestorable = layer && (status !== "active" || row.linked_to.length > 0);
  const act = (label, action) =>
    button(label, action, {
      key: label === "Unpin" ? "Pin" : label,
      "aria-disabled": state.repairing,
    });
  return html`
    <div class="actions" role="group" aria-label="Repair">
      ${isRestorable && act("Restore", () => repairs.restore(row))}
      ${hasOwnLife && act("Correct", () => update({ draft: row.text }))}
      ${hasOwnLife && act(pinned ? "Unpin" : "Pin", () => repairs.pin(row))}
      ${status !== "forgotten" && act("Forget", () => repairs.forget(row))}
    </div>`;
}

const elsewhere = () =>
  html`<div class="actions">${button("Go to now to repair it", goToNow)}</div>`;

function editor(row) {
  const save = (event) => {
    event.preventDefault();
    if (state.draft === row.text) update({ draft: null });
    else repairs.correct(row, state.draft);
  };
  return html`
    <form class="editor" onSubmit=${save}>
      <textarea id="draft" rows="3" dir="auto" required aria-label="Corrected text" value=${state.draft}
                onInput=${({ target }) => update({ draft: target.value })} />
      <div class="actions">
        <button class="button primary" aria-disabled=${state.repairing}>Save</button>
        ${button("Cancel", () => update({ draft: null }))}
      </div>
    </form>`;
}

function reading({ voice, category, confidence, about, change, lasting, others, legible }) {
  const facts = {
    Category: `${category}, ${percent(confidence)}`,
    Words: voice === "own" ? "the speaker's own" : voice,
    About: [about, others >= 0.5 && "someone else"].filter(Boolean).join(", "),
    Lasts: lasting < 0.25 ? "a moment" : lasting < 0.75 ? "some weeks" : "years",
    Announces: change >= 0.5 && "a change",
    Language: !legible && "unknown to the embedder",
  };
  const fact = ([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`;
  return part("Read as", "", html`<dl>${Object.entries(facts).map(fact)}</dl>`);
}
