// The whole page, as a function of the state.

import { agent } from "./agent.js";
import { hasToken, useToken } from "./api.js";
import { board, filters, inInbox } from "./board.js";
import { detail } from "./detail.js";
import { loaded } from "./loads.js";
import { missing } from "./moments.js";
import { button, html } from "./parts.js";
import { beat } from "./pulse.js";
import { dialog } from "./dialog.js";
import { askToErase, exportUser, undo } from "./repairs.js";
import { chooseUser, go, goToNow, head, isAway, mayWrite, state, update } from "./state.js";
import { timeline } from "./timeline.js";

const TABS = { memories: "Memories", agent: "What the agent sees" };
const SUGGESTED_USERS = 5;

const isNarrow = matchMedia("(width < 1080px)");

export function app() {
  const obstacle = notice();
  const isOpen = !obstacle && state.view.open !== null;
  const covers = isOpen && isNarrow.matches;
  const notices = [warning(), outcome()];
  return html`
    <header inert=${covers}>${header(!obstacle)}</header>
    <main>
      <div class="page" inert=${covers}>${!covers && notices}${obstacle ?? workspace()}</div>
      ${isOpen && detail(covers, notices)}
    </main>
    ${!obstacle && state.asking && dialog()}`;
}

function header(hasUser) {
  const [tone, word] = isAway(state.fault) ? ["erased", "Offline"] : ["active", "Live"];
  return html`
    <h1><img src="inspector/icon.svg" alt="" width="24" height="24" />memreel</h1>
    ${users()}
    ${state.pulse && html`<span class="line" data-tone=${tone}>${word}</span>`}
    <div class="controls">
      ${
        hasUser &&
        mayWrite() && [
          button("Export", exportUser),
          button("Erase user…", () => askToErase(state.view.user)),
        ]
      }
    </div>`;
}

function users() {
  const { items = [], next_cursor } = loaded("users").data ?? {};
  const { user } = state.view;
  if (!items.length) return null;
  const choose = ({ target }) => chooseUser(target.value || prompt("User id") || user);
  return html`
    <label class="user">
      User
      <select id="user" value=${user} onChange=${choose}>
        ${user && !items.includes(user) && html`<option value=${user} hidden>${user}</option>`}
        ${items.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
        ${next_cursor && html`<option value="">Another user…</option>`}
      </select>
    </label>`;
}

function workspace() {
  const isAgent = state.view.tab === "agent";
  const tab = ([name, label]) =>
    button(label, () => go({ tab: name }), {
      class: "tab",
      "aria-pressed": isAgent === (name === "agent"),
    });
  return html`
    ${timeline()}
    <div class="toolbar">
      <div class="tabs" role="group" aria-label="View">${Object.entries(TABS).map(tab)}</div>
      ${!isAgent && filters()}
    </div>
    <div id="board" tabindex="-1">${isAgent ? agent() : board()}</div>`;
}

function warning() {
  const { fault, heardAt } = state;
  if (!isAway(fault)) return null;
  const cause = fault.status ? `The server cannot read the log: ${fault.message}.` : fault.message;
  const age = heardAt && `What you see was last checked at ${heardAt.toLocaleTimeString("en-GB")}.`;
  return html`
    <p id="problem" role="alert">
      <b>${cause}</b> ${age}
      <span> Check that <code>memreel serve</code> is running. This page reconnects by itself.</span>
    </p>`;
}

function outcome() {
  const dismiss = () => update({ outcome: null });
  const { text, isError, undo: isUndoable, more } = state.outcome ?? {};
  return html`
    <div id="outcome" role="status" data-error=${isError}>
      ${state.repairing && !state.asking && html`<p>Working…</p>`}
      ${
        text &&
        !state.repairing &&
        html`
        <p>${text}</p>
        ${isUndoable && button("Undo", undo)}
        ${more && button(...more)}
        <button class="close" aria-label="Dismiss" onClick=${dismiss}>×</button>`
      }
    </div>`;
}

const page = (title, words, ...ways) =>
  html`<div class="notice"><h2>${title}</h2><p>${words}</p><div class="actions">${ways}</div></div>`;

/** What stands in for the workspace when there is none to show. */
function notice() {
  const { fault, view } = state;
  const all = loaded("users");
  const others = all.data?.items.filter((name) => fault || name !== view.user) ?? [];
  const ways = others
    .slice(0, SUGGESTED_USERS)
    .map((name) => button(`Open “${name}”`, () => chooseUser(name)));
  if (fault?.status === 401) return signIn();
  if (fault && !isAway(fault)) {
    const title = fault.status === 403 ? "Your token does not reach this" : "This cannot be opened";
    return page(title, html`<span role="alert">${fault.message}</span>`, ways);
  }
  if (view.user === null && all.data) {
    const how = html`Send turns to <code>POST /v1/add</code> or run <code>memreel import</code>.`;
    return page("Nothing is remembered yet", how);
  }
  if (!head())
    return page(fault || all.error ? "Nothing could be loaded" : "Loading…", all.error?.message);
  const { seq, erased, unrecorded } = head();
  if (unrecorded && (erased || !seq))
    return page("Turns are waiting", `${inInbox(unrecorded)} On Kafka, run “memreel worker”.`);
  if (erased) return page(`“${view.user}” was erased`, "Nothing that they said is kept.", ways);
  if (!seq)
    return page(`There is no user “${view.user}”`, "If they say something, it shows here.", ways);
  return missing()
    ? page("That moment was not found", missing(), button("Go to now", goToNow))
    : null;
}

function signIn() {
  const submit = (event) => {
    event.preventDefault();
    useToken(event.target.elements.token.value);
    beat();
  };
  return html`
    <form class="notice" onSubmit=${submit}>
      <h2>This server needs a token</h2>
      <p>It is kept until you close this tab.</p>
      ${hasToken() && html`<p role="alert" class="danger">The server refused that token.</p>`}
      <div class="actions">
        <input id="token" type="password" aria-label="Token" autocomplete="off" required
               pattern="\\s*[!-~]+\\s*" />
        <button class="button primary">Open</button>
      </div>
    </form>`;
}
