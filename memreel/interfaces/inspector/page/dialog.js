// Asking first: what a rewind or an erasure would change, and a yes or a no.

import { changeFooter } from "./board.js";
import { count, number } from "./format.js";
import { loaded } from "./loads.js";
import { awaited, button, chip, html, nothing, said } from "./parts.js";
import { confirm } from "./repairs.js";
import { state, update } from "./state.js";

const MOST_LISTED = 50;
const NOTABLE = ["text", "status", "pinned"];

const show = (element) => element && queueMicrotask(() => element.showModal());

export function dialog() {
  const { verb, order, isUndo } = state.asking;
  const preview = loaded("preview");
  const cancel = () => update({ asking: null });
  const [title, yes, draw] =
    verb === "rewind"
      ? [`Rewind “${order.user_id}” to event ${number(order.to)}?`, "Rewind", rewinding]
      : [
          order.turn_id ? "Erase this turn?" : `Erase all of “${order.user_id}”?`,
          "Erase for good",
          erasing,
        ];
  return html`
    <dialog ref=${show} aria-labelledby="question" onClose=${cancel}>
      <h2 id="question">${title}</h2>
      ${isUndo && html`<p>More has happened since. Undoing takes that back too.</p>`}
      ${awaited(preview, draw)}
      <div class="actions">
        ${button("Cancel", cancel, { autofocus: true })}
        ${button(state.repairing ? "Working…" : yes, confirm, {
          class: verb === "erase" ? "button primary danger" : "button primary",
          disabled: preview.status !== "loaded",
          "aria-disabled": state.repairing,
        })}
      </div>
    </dialog>`;
}

function rewinding({ changes }) {
  const turns = (kind) =>
    changes.filter((each) => each.table === "turns" && each.kind === kind).length;
  const isNotable = ({ kind, fields }) =>
    kind !== "changed" || NOTABLE.some((name) => name in fields);
  const memories = changes.filter((each) => each.table === "memories" && isNotable(each));
  const brought = turns("added") ? `, brings back ${number(turns("added"))}` : "";
  const changed = count(memories.length, "memory", "memories");
  return html`
    <p>This takes back ${count(turns("removed"), "turn")}${brought} and changes ${changed}.</p>
    <p>The log keeps it all, so it can be undone.</p>
    ${list(memories, changeFooter)}`;
}

function erasing({ turns, listed }) {
  return html`
    <p>This destroys ${count(turns, "turn")} and all that was derived, in the past as well.</p>
    <p><b>There is no undo.</b></p>
    ${list(listed, (each) => [said(each), chip("plain", each.kind)])}`;
}

function list(items, footer) {
  const item = (each) => html`
    <li class="card">
      <span class="text" dir="auto">${each.text}</span><span class="footer">${footer(each)}</span>
    </li>`;
  if (!items.length) return null;
  return html`
    <ul class="cards" tabindex="0" aria-label="What would change">
      ${items.slice(0, MOST_LISTED).map(item)}
    </ul>
    ${items.length > MOST_LISTED && nothing(`And ${number(items.length - MOST_LISTED)} more.`)}`;
}
