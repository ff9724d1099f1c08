// Following the log: asking how it stands, and noticing when the server is away.

import * as api from "./api.js";
import { retryFailed } from "./loads.js";
import { go, isAway, state, update } from "./state.js";

const [BUSY_MS, IDLE_MS] = [1000, 3000]; // between pulses, after one with news and one without
const TIMEOUT_MS = 5000;

let timer = null;
let latest = 0;
let watched = null;
let recalled = []; // the teams that the open recall read

function streams() {
  const { user, of, also, recall } = state.view;
  if (!recall) recalled = [];
  recalled = state.loads.sight?.data?.also ?? recalled;
  return [...new Set([user, of, ...(recall ? recalled : also)])].filter(Boolean);
}

/** Asks at once if the page has come to show another stream. */
export function watch() {
  if (JSON.stringify(streams()) !== watched) beat();
}

/** `fresh` asks for a look at the log that is not shared with other pages. */
export async function beat(fresh = true) {
  const [turn, user_id] = [++latest, streams()];
  watched = JSON.stringify(user_id);
  clearTimeout(timer);
  const [pulse, fault] = await api
    .get("inspector/pulse", { user_id, fresh }, AbortSignal.timeout(TIMEOUT_MS))
    .then(
      (answer) => [answer],
      (error) => [null, error],
    );
  if (turn !== latest) return;
  const isNews = pulse && JSON.stringify(pulse) !== JSON.stringify(state.pulse);
  if (fault?.status !== 401) timer = setTimeout(beat, isNews ? BUSY_MS : IDLE_MS, false);
  if (fault) fail(fault);
  else hear(pulse);
}

function hear(pulse) {
  const before = new Map(Object.entries(state.pulse?.heads ?? {}));
  const isVoid = ([user, head]) =>
    before.has(user) &&
    (before.get(user).erasure !== head.erasure || before.get(user).seq > head.seq);
  if (Object.entries(pulse.heads).some(isVoid)) dropWords();
  retryFailed(state.fault ? () => true : isAway);
  update({ pulse, heardAt: new Date(), fault: null });
}

function fail(fault) {
  if (isAway(fault)) api.hangUp();
  else dropWords();
  update({ fault, playing: false, ...(isAway(fault) ? {} : { pulse: null }) });
}

/** Whatever may hold a user's words goes at once, without waiting for what replaces it. */
function dropWords() {
  const outcome = state.outcome?.undo ? null : state.outcome;
  update({ loads: { users: state.loads.users }, draft: null, asking: null, outcome });
  if (state.view.message === state.quoted) go({ message: "" });
}
