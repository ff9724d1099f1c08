// The page's one state. Everything on the screen is drawn from it, and nothing else is kept.

/** What the reader has chosen, which is also what the address holds. */
export const HOME = {
  user: null,
  tab: "memories",
  at: null, // a seq, or null for the present
  since: null, // the other seq of a comparison
  open: null,
  of: null, // the stream of the open card, if that is a team's
  q: "",
  deep: false,
  category: null,
  only: null,
  within: null,
  message: "",
  budget: "1000",
  profile: true,
  scope: "",
  also: [],
  recall: null,
};

export const FIRST_CARDS = 60;

export const state = {
  view: HOME,
  cards: FIRST_CARDS,
  column: 0, // the one that a narrow screen shows
  playing: false,
  seen: 0, // the last event that there was when the reader left the present

  pulse: null, // the server's last word on how the log stands
  heardAt: null,
  fault: null, // why the last pulse failed
  loads: {}, // by name: see loads.js

  quoted: null, // a message that came from the log, and not from the reader
  draft: null, // the text of a correction
  asking: null, // a rewind or an erasure that awaits a yes
  repairing: false,
  outcome: null, // of the last repair: its words, and its undo or its error
};

let listener = null;
let isDue = false;

export const onChange = (handler) => (listener = handler);

export function update(changes) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    listener();
  });
}

export function go(changes) {
  const [was, view] = [state.view, { ...state.view, ...changes }];
  if (view.open === null) view.of = null;
  update({ view });
  if (view.open !== was.open || view.at !== was.at) update({ draft: null });
  if (view.user !== was.user) {
    const { users } = state.loads;
    update({
      loads: { users },
      cards: FIRST_CARDS,
      seen: 0,
      playing: false,
      asking: null,
      outcome: null,
    });
  }
}

export const chooseUser = (user) => go({ ...HOME, user });
export const goToNow = () => leaveRecall({ at: null, since: null });

/** What the agent is asked: what was typed, or what the open recall logged. */
export function question() {
  const { message, budget, profile, deep, scope, also, recall } = state.view;
  const logged = recall && state.loads.sight?.data;
  if (!logged) return { message, budget, profile, deep, scope, also };
  const { query } = logged;
  return {
    message: query.text,
    budget: String(query.max_tokens ?? HOME.budget),
    profile: query.profile,
    deep: query.deep,
    scope: query.filters.scope ?? "",
    also: logged.also,
  };
}

/** Its question stays, to be asked of another moment or in other words. */
export function leaveRecall(changes) {
  if (state.view.recall) update({ quoted: question().message });
  go({ ...question(), recall: null, ...changes });
}

const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/** How a stream stands, once that is known. */
export const head = (user = state.view.user) => own(state.pulse?.heads, user);

export const cardsUser = () => state.view.of ?? state.view.user;

/** What has no scope takes the right to write the whole stream. */
export function mayWrite(user = state.view.user, scope = null) {
  const scopes = own(state.pulse?.writable, user);
  return scopes === null || Boolean(scopes?.includes(scope));
}

/** The server or its log is away. Any other fault is a refusal of what was asked. */
export const isAway = (error) => Boolean(error) && (error.status === 0 || error.status >= 500);
