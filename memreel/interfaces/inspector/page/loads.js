// What has been asked of the server, and how each answer stands.
//
// A want has a `fetch` and three keys. If its `owner` changes, the old answer goes at once. If its
// `subject` does, the old answer stays, marked as stale, until the new one comes. If only its
// `version` does, the log has moved, and the answer is replaced without a sign.

import { isAway, state, update } from "./state.js";

const text = JSON.stringify;

let wants = {};

/** One request at a time for each name: however fast the slider moves, the last is drawn last. */
export function fetchMissing(wanted) {
  wants = wanted;
  for (const [name, want] of Object.entries(wanted)) {
    if (!want) {
      delete state.loads[name];
      continue;
    }
    if (state.loads[name]?.owner !== text(want.owner ?? null)) {
      state.loads[name] = { owner: text(want.owner ?? null) };
    }
    const [load, key] = [state.loads[name], text([want.subject, want.version])];
    if (!load.isBusy && load.asked !== key && !isAway(state.fault)) start(load, want, key);
  }
}

async function start(load, want, key) {
  Object.assign(load, { isBusy: true, asked: key });
  try {
    Object.assign(load, { data: await want.fetch(), subject: text(want.subject), error: null });
  } catch (error) {
    load.error = error;
    if (!isAway(error)) load.data = undefined;
  }
  load.isBusy = false;
  update({});
}

export function retryFailed(isWorthIt) {
  for (const load of Object.values(state.loads)) {
    if (load?.error && isWorthIt(load.error)) load.asked = null;
  }
}

/** `status` is "loading", "loaded", "stale" or "failed". Stale data is of another subject. */
export function loaded(name) {
  const { data, subject, error } = state.loads[name] ?? {};
  if (data === undefined) {
    const fault = error ?? (isAway(state.fault) ? state.fault : null);
    return { status: fault ? "failed" : "loading", error: fault };
  }
  const isCurrent = subject === text(wants[name]?.subject) && !error;
  return { status: isCurrent ? "loaded" : "stale", data, error };
}
