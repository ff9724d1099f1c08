// Changing the store, and changing it back.

import { get, post, save } from "./api.js";
import { count } from "./format.js";
import { beat } from "./pulse.js";
import { cardsUser, go, goToNow, head, state, update } from "./state.js";

/** Taking back one of these by a rewind needs the reader's yes. */
const DEEDS = [
  "TurnRecorded",
  "MemoryFormed",
  "MemoryCorrected",
  "MemoryForgotten",
  "MemoryPinned",
  "MemoryRestored",
  "SleepRequested",
  "Rewound",
  "Erased",
];

/** `work` resolves to the outcome to show, or to nothing if the last one still stands. */
async function attempt(work) {
  if (state.repairing) return;
  const [{ user }, last] = [state.view, state.outcome];
  update({ repairing: true, outcome: null });
  const outcome = await work().catch((error) => ({
    isError: true,
    text: [0, 504].includes(error.status)
      ? "The server did not answer in time, so this may or may not have been done."
      : `That was not done: ${error.message}`,
  }));
  update({ outcome: state.view.user === user ? (outcome ?? last) : null });
  await beat();
  update({ repairing: false });
}

/**
 * An opposite edit disturbs nothing else, so it is the undo wherever there is one. No edit ends,
 * fades, merges or links a memory again: there the undo is a rewind.
 */
function edit(verb, fields, text, opposites) {
  const subject = { user_id: cardsUser(), memory_id: state.view.open };
  const send = (name, more) => post(`v1/${name}`, { ...subject, ...more });
  const isOwn = (event) =>
    event.data?.memory_id === subject.memory_id || event.data?.memory_id === null;
  return attempt(async () => {
    const seen = head(subject.user_id).seq;
    await send(verb, fields);
    update({ draft: null });
    const reverse = async () => {
      for (const [name, more] of opposites) await send(name, more);
      return { text: "Undone." };
    };
    if (opposites) return { text, undo: reverse };
    const own = (await deedsAfter(subject.user_id, seen)).findLast(isOwn);
    return { text, undo: own && (() => takeBack(subject.user_id, own.seq)) };
  });
}

const isPlain = ({ status, linked_to }) => status === "active" && !linked_to.length;

export const correct = (memory, text) =>
  edit("correct", { text }, "Corrected.", isPlain(memory) && [["correct", { text: memory.text }]]);

export function forget(memory) {
  const opposites = [["restore"], ...(memory.pinned ? [["pin"]] : [])];
  return edit("forget", {}, "Forgotten.", isPlain(memory) && !memory.sources.length && opposites);
}

export function pin({ pinned, status }) {
  const text = pinned ? "Unpinned." : "Pinned.";
  return edit("pin", { pinned: !pinned }, text, status === "active" && [["pin", { pinned }]]);
}

export const restore = (memory) =>
  edit(
    "restore",
    {},
    "Restored.",
    memory.status === "forgotten" && !memory.merged_into && [["forget"]],
  );

export const undo = () => attempt(state.outcome.undo);

export const flush = () =>
  attempt(async () => {
    const { formed } = await post("v1/flush", { user_id: state.view.user });
    return { text: `${count(formed, "memory", "memories")} formed.` };
  });

export const exportUser = (format = "json") =>
  attempt(async () => {
    const { user } = state.view;
    await save("v1/export", { user_id: user, format }, `${user}.${format}`);
    const more = format === "json" && ["Also as a page", () => exportUser("html")];
    return { text: `Exported ${user}.${format}.`, more };
  });

const deedsAfter = async (user_id, seq) =>
  (await get("v1/events", { user_id, start: seq, types: DEEDS, limit: 1000 })).items.filter(
    (event) => event.seq > seq,
  );

/** Rewinds to just before an event. If more has been done since, it asks first. */
async function takeBack(user_id, seq) {
  const order = { user_id, to: seq - 1 };
  if (!(await deedsAfter(user_id, seq)).length) {
    const { before } = await post("v1/rewind", order);
    const [first] = await deedsAfter(user_id, seq);
    if (first.seq > before) return { text: "Undone." };
    await post("v1/rewind", { user_id, to: before }); // a turn slipped in between
  }
  update({ asking: { verb: "rewind", order, isUndo: true } });
  return undefined;
}

export const askToRewind = (to) =>
  update({ asking: { verb: "rewind", order: { user_id: state.view.user, to } }, playing: false });

/** Without a turn, the whole user. */
export const askToErase = (user_id, turn_id) =>
  update({ asking: { verb: "erase", order: { user_id, turn_id } }, playing: false });

export const confirm = () =>
  attempt(async () => {
    const { verb, order } = state.asking;
    const done = await post(`v1/${verb}`, order).finally(() => update({ asking: null }));
    if (verb === "erase") {
      if (!order.turn_id) go({ open: null, message: "", q: "", recall: null });
      return { text: `Erased ${count(done.turns, "turn")}, for good.` };
    }
    goToNow();
    return {
      text: `Rewound to event ${order.to}.`,
      undo: () => takeBack(order.user_id, done.before + 1),
    };
  });
