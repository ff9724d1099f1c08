// What the view needs from the server. loads.js says what the keys of a want mean.

import { get, post } from "./api.js";
import { moments } from "./moments.js";
import { head, state } from "./state.js";

export const MOST_ITEMS = 1000;
const HITS = 20;

export function wanted() {
  const isThere = head()?.seq > 0 && !head().erased;
  const shown = isThere && moments();
  const { tab, open, message, recall } = state.view;
  const isAsked = message.trim() || recall;
  return {
    users: state.fault?.status !== 401 && (state.pulse || state.fault) && users(),
    timeline: isThere && timeline(),
    columns: shown && tab !== "agent" && columns(shown),
    recalls: shown && tab === "agent" && recalls(),
    sight: shown && (tab === "agent" || (open && isAsked)) && sight(shown.at(-1)),
    card: shown && open && card(shown.at(-1)),
    why: shown && open && state.loads.card?.data?.id === open && why(shown.at(-1)),
    preview: isThere && state.asking && preview(),
  };
}

/** The past stays as it is, short of an erasure. */
const versionAt = (moment) => (moment.isNow ? state.pulse.heads : null);

const users = () => ({
  version: state.pulse?.users,
  fetch: () => get("v1/users", { limit: MOST_ITEMS }),
});

const timeline = () => ({
  version: head().seq,
  fetch: () => get("inspector/timeline", { user_id: state.view.user }),
});

function columns(shown) {
  const { user: user_id, q, deep, category, only } = state.view;
  const [query, limit, last] = [q.trim(), state.cards, shown.at(-1)];
  const seqs = shown.map((moment) => moment.seq);
  const want = (kind, list, fetch) => ({
    subject: [kind, list, seqs],
    version: [versionAt(last), limit],
    fetch: async () => ({ kind, list: JSON.stringify([kind, list]), shown, ...(await fetch()) }),
  });
  if (query) {
    const question = { user_id, query, deep, category, limit: HITS, reinforce: false };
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
  const filters = { category, only };
  return want("moment", filters, async () => ({
    isFiltered: Boolean(category || only),
    ...(await get("inspector/board", { user_id, as_of: last.seq, limit, ...filters })),
  }));
}

const recalls = () => ({
  version: head().seq,
  fetch: () => get("inspector/recalls", { user_id: state.view.user }),
});

function sight(moment) {
  const { user: user_id, message, budget, profile, deep, recall, open } = state.view;
  const typed = { query: message, max_tokens: budget || 0, profile, deep, as_of: moment.seq, now: moment.at };
  const [path, asked] = recall ? ["inspector/recall", { seq: recall }] : ["inspector/context", typed];
  return {
    subject: asked,
    version: [versionAt(moment), open],
    fetch: async () => ({ shown: [moment], ...(await post(path, { user_id, ...asked, about: open })) }),
  };
}

const orNull = (request) =>
  request.catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** `row` is null if the moment has none of this id. */
function card(moment) {
  const { user: user_id, open: id } = state.view;
  const find = (as_of) => orNull(get("v1/get", { user_id, id, as_of }));
  return {
    owner: id,
    subject: moment.seq,
    version: versionAt(moment),
    async fetch() {
      const row = await find(moment.seq);
      const isLater = !row && !moment.isNow && Boolean(await find());
      return { id, row, isLater, shown: [moment] };
    },
  };
}

/** This reads the user's whole stream, so it is asked again only when the memory has changed. */
function why(moment) {
  const { user: user_id, open: memory_id } = state.view;
  const { row } = state.loads.card.data;
  return {
    owner: [memory_id, row?.status, row?.text],
    subject: moment.seq,
    version: row,
    fetch: () => orNull(get("v1/why", { user_id, memory_id, as_of: moment.seq })),
  };
}

const preview = () => ({
  owner: state.asking.order,
  version: head().seq,
  fetch: () => post(`v1/${state.asking.verb}`, { ...state.asking.order, dry_run: true }),
});
