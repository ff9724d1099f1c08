// What the agent sees: the context for a message, and what was left out of it and why.

import { hitCard } from "./board.js";
import { clock, count, date, number } from "./format.js";
import { loaded } from "./loads.js";
import { awaited, bound, button, chip, column, html, nothing } from "./parts.js";
import { go, goToNow, leaveRecall, question, state } from "./state.js";

const FATES = {
  given: () => "It is in the context.",
  profile: () => "It is in the profile, which opens every context.",
  "not relevant": ({ relevance }, { min_relevance }) =>
    relevance === null
      ? "It is not among the memories nearest to the message."
      : `Its relevance is ${relevance.toFixed(2)}, under the least of ${min_relevance.toFixed(2)}.`,
  "over budget": (_, { max_tokens, limit }) =>
    max_tokens === null
      ? `It bears on the query, but only ${count(limit, "hit was", "hits were")} asked for.`
      : `It belongs there, but ${number(max_tokens)} tokens left no room for it.`,
  ended: () => "A later statement superseded it, so it ranks below what holds now.",
  faded: () => "It has faded, and only a deep search looks at it.",
  forgotten: () => "It was forgotten, and is never given.",
  merged: () => "It was merged into another memory, which stands for it.",
  summarised: () => "This turn's memories stand for it. Only a deep search looks at the turn.",
  expired: () => "Retention has removed this turn's words.",
  "in another scope": (_, { filters }) =>
    `The agent is in “${filters.scope}”, which does not see it.`,
  filtered: () => "The filters of this recall leave it out.",
  "system prompt": () => "A context leaves out system prompts, because the agent has its own.",
};

const reasonChip = (reason) => chip(reason === "given" ? "active" : reason, reason);

export function agent() {
  return html`
    <div class="agent">
      <div class="asking">${form()}${recalls()}</div>
      ${awaited(
        loaded("sight"),
        (sight) => html`
        <div class="columns" key=${JSON.stringify(sight.query)}>${given(sight)}${leftOut(sight)}</div>`,
      )}
    </div>`;
}

function form() {
  const shown = question();
  const field = (name) => bound(name, shown, leaveRecall);
  const scopes = loaded("timeline").data?.scopes ?? [];
  return html`
    <form aria-label="Message" onSubmit=${(event) => event.preventDefault()}>
      <label class="heading" for="message">The user says</label>
      <textarea id="message" rows="3" dir="auto" ...${field("message")}
                placeholder="Type a message. Nothing is logged or reinforced." />
      <div class="options">
        <label>Budget <input type="number" min="0" step="any" ...${field("budget")} /></label>
        <label>Scope <input list="scopes" placeholder="all" ...${field("scope")} /></label>
        <datalist id="scopes">${scopes.map((name) => html`<option value=${name} />`)}</datalist>
        <label><input ...${field("profile")} /> Profile</label>
        <label><input ...${field("deep")} /> Deep</label>
      </div>
      ${teams(shown.also, (also) => leaveRecall({ also }))}
      ${state.view.recall && button("Ask it again now", goToNow)}
    </form>`;
}

/** Any stream can be a team's. Those that are named so come first. */
function teams(chosen, choose) {
  const isNamed = (name) => name.startsWith("team:");
  const others = (loaded("users").data?.items ?? [])
    .filter((name) => name !== state.view.user && !chosen.includes(name))
    .sort((a, b) => isNamed(b) - isNamed(a));
  const drop = (name) =>
    button(`${name} ×`, () => choose(chosen.filter((each) => each !== name)), {
      "aria-label": `Stop reading ${name}`,
    });
  if (!chosen.length && !others.length) return null;
  return html`
    <div class="actions">
      ${chosen.map(drop)}
      <select aria-label="Also read a team" value="" disabled=${!others.length}
              onChange=${({ target }) => choose([...chosen, target.value])}>
        <option value="">Also read a team…</option>
        ${others.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
      </select>
    </div>`;
}

function recalls() {
  const entry = ({ seq, asked_at, query, hits, read_seq }) => html`
    <button key=${seq} class="card" data-tone="active"
            aria-current=${String(seq) === state.view.recall || null}
            onClick=${() => go({ recall: String(seq), at: String(read_seq || seq), message: "" })}>
      <span class="text" dir="auto">${query}</span>
      <span class="footer">
        <span class="said">${date(asked_at)}, ${clock(asked_at)}</span>${count(hits, "hit")}
      </span>
    </button>`;
  return column(
    { tone: "plain", title: "Past recalls" },
    awaited(loaded("recalls"), (all) =>
      all.length ? all.map(entry) : nothing("When an agent asks for a context, it shows here."),
    ),
  );
}

function given({ query, context, logged }) {
  const { text, tokens, profile, hits } = context;
  const inProfile = new Set(profile.map((hit) => hit.id));
  const rest = hits.filter((hit) => !inProfile.has(hit.id));
  const isSearch = query.max_tokens === null;
  const total = isSearch
    ? count(hits.length, "hit")
    : `${number(tokens)} of ${number(query.max_tokens)} tokens`;
  return column({ tone: "active", title: "Given to the agent", total }, [
    logged &&
      html`
      <div class="waiting">
        <b>This differs from what was logged.</b>
        <p>Turns were in the inbox, or something has been erased or upgraded. It was given:</p>
        <ul>${logged.map((line) => html`<li dir="auto">${line}</li>`)}</ul>
      </div>`,
    text && html`<pre id="context" tabindex="0">${text}</pre>`,
    !profile.length &&
      !hits.length &&
      nothing("Nothing: no memory bears on this message, or none fits."),
    profile.map((hit) => hitCard(hit, chip("profile"))),
    rest.map((hit) => hitCard(hit)),
  ]);
}

function leftOut({ missed }) {
  return column({ tone: "gone", title: "Nearest left out", total: missed.length }, [
    missed.map(({ hit, reason }) => hitCard(hit, reasonChip(reason))),
    nothing("To ask about any other memory, open it under Memories."),
  ]);
}

/** For the open card: whether the agent is given it, and if not, why. */
export function fate() {
  const { status, data } = loaded("sight");
  if (status !== "loaded" || data.fate?.id !== state.view.open) return null;
  const [{ reason }, message] = [data.fate, data.query.text.trim()];
  return html`
    <section class="fate">
      <h3><span class="asked">For ${message ? `“${message}”` : "an empty message"}</span></h3>
      <p>${reasonChip(reason)} ${FATES[reason](data.fate, data.query)}</p>
    </section>`;
}
