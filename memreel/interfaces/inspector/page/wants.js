// What the view needs from the server. loads.js says what the keys of a want mean.

import { get, post } from "./api.js";
import { moments } from "./moments.js";
import { cardsUser, head, state } from "./state.js";

export const MOST_ITEMS = 1000;
const HITS = 20;

export function wanted() {
  const isThere = head()?.seq > 0 && !head().erased;
  const shown = isThere && moments();
  const { tab, open, message, recall } = state.view;
  const cardsMoment = shown && (state.view.of ? { isNow: true } : shown.at(-1)); // seqs are per stream
  const isAsked = message.trim() || recall;
  return {
    users: state.fault?.status !== 401 && (state.pulse || state.fault) && users(),
    timeline: isThere && timeline(),
    columns: shown && tab !== "agent" && columns(shown),
    recalls: shown && tab === "agent" && recalls(),
    sight: shown && (tab === "agent" || (open && isAsked)) && sight(shown.at(-1)),
    card: shown && open && card(cardsMoment),
    why: shown && open && state.loads.card?.data?.id === open && why(cardsMoment),
    preview: isThere && state.asking && preview(),
  };
}

/** The past stays as it is, short of an erasure. */
const versionAt = (moment) =>
  moment.isNow ? state.pulse.heads : Object.values(state.pulse.heads).map((each) => each.erasure);

const users = () => ({
  version: state.pulse?.users,
  fetch: () => get("v1/users", { limit: MOST_ITEMS }),
});

const timeline = () => ({
  version: head().seq,
  fetch: () => get("inspector/timeline", { user_id: state.view.user }),
});

function columns(shown) {
  const { user: user_id, q, deep, category, only, within: scope } = state.view;
  const [query, limit, last] = [q.trim(), state.cards, shown.at(-1)];
  const seqs = shown.map((moment) => moment.seq);
  const want = (kind, list, fetch) => ({
    subject: [kind, list, seqs],
    version: [versionAt(last), limit],
    fetch: async () => ({ kind, list: JSON.stringify([kind, list]), shown, ...(await fetch()) }),
  });
  if (query) {
    const question = { user_id, query, deep, category, scope, limit: HITS, reinforce: false };
    const ask = ({ seq, at }) => post("v1/search", { ...question, as_of: seq, now: at });
    return want("search", [question, seqs], async () => ({
      query,
      deep,
      answers: await Promise.all(shown.map(ask)),
    }));
  }
  if (shown.length > 1) {
    const range = { user_id, before: seqs[0], after: seqs[1], notable: true, limit: MOST_ITEMS };
    return want("comparison", seqs, () => get("v1/diff", range));
  }
  const filters = { category, only, scope };
  return want("moment", filters, async () => ({
    isFiltered: Boolean(category || only || scope),
    ...(await get("inspector/board", { user_id, as_of: last.seq, limit, ...filters })),
  }));
}

const recalls = () => ({
  version: head().seq,
  fetch: () => get("inspector/recalls", { user_id: state.view.user }),
});

function sight(moment) {
  const { user: user_id, message, budget, profile, deep, scope, also, recall, open } = state.view;
  const options = { max_tokens: budget || 0, profile, deep, scope: scope.trim() || null, also };
  const typed = { query: message, ...options, as_of: moment.seq, now: moment.at };
  const [path, asked] = recall ? ["recall", { seq: recall }] : ["context", typed];
  const about = open && [cardsUser(), open];
  return {
    subject: asked,
    version: [versionAt(moment), about],
    async fetch() {
      return {
        shown: [moment],
        ...(await post(`inspector/${path}`, { user_id, ...asked, about })),
      };
    },
  };
}

const orNull = (request) =>
  request.catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** `row` is null if the moment has none of this id. */
function card(moment) {
  const [user_id, id] = [cardsUser(), state.view.open];
  const find = (as_of) => orNull(get("v1/get", { user_id, id, as_of }));
  return {
    owner: [user_id, id],
    subject: moment.seq,
    version: versionAt(moment),
    async fetch() {
      const row = await find(moment.seq);
      const isLater = !row && !moment.isNow && Boolean(await find());
      return { id, row, isLater, shown: [moment] };
    },
  };
}

/** This reads a whole stream. Of a long one, it is asked again only when the memory has changed. */
function why(moment) {
  const [user_id, memory_id] = [cardsUser(), state.view.open];
  const { row } = state.loads.card.data;
  return {
    owner: [user_id, memory_id, row?.status, row?.text],
    subject: moment.seq,
    version: state.loads.timeline?.data?.is_outline === false ? versionAt(moment) : row,
    fetch: () => orNull(get("v1/why", { user_id, memory_id, as_of: moment.seq })),
  };
}

const preview = () => ({
  owner: state.asking.order,
  version: state.pulse.heads,
  fetch: () => post(`v1/${state.asking.verb}`, { ...state.asking.order, dry_run: true }),
});
