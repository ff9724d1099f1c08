// From what an address says to a place on the timeline.

import { longDate, number } from "./format.js";
import { head, leaveRecall, state } from "./state.js";

const DAY_MS = 86_400_000;

export const stops = () => state.loads.timeline?.data?.stops ?? [];

/** The seq that a seq or a date stands for. It is undefined until known; `missing` says why not. */
function find(point) {
  const last = head().seq;
  if (/^\d+$/.test(point)) {
    if (point >= 1 && point <= last) return { seq: Number(point) };
    return { missing: `There is no event ${point}. The events are 1 to ${number(last)}.` };
  }
  const isDay = /^\d{4}-\d\d-\d\d$/.test(point);
  const zone = /T[\d:.]+$/.test(point) ? "Z" : "";
  const time = /^\d{4}-\d\d-\d\d/.test(point) ? Date.parse(point + zone) : NaN;
  if (Number.isNaN(time)) {
    return { missing: `“${point}” is neither an event's number nor a date such as 2025-06-01.` };
  }
  if (!stops().length) return {};
  const isBy = ({ at }) => Date.parse(at) <= time + (isDay ? DAY_MS - 1 : 0);
  // Turns may come out of order, so the first later stop ends the search.
  const stop = stops().find((each, n, all) => isBy(each) && !(all[n + 1] && isBy(all[n + 1])));
  if (stop) return { seq: stop.seq };
  return {
    missing: `Nothing had been said by ${longDate(time)}. The history begins on ${longDate(stops()[0].at)}.`,
  };
}

const points = () => ["at", "since"].filter((name) => state.view[name] !== null && head()?.seq);

/** Why the address names no moment, if it does not. */
export const missing = () =>
  points()
    .map((name) => find(state.view[name]).missing)
    .find(Boolean);

/** A date becomes its seq, and the last seq becomes the present. */
export function settle() {
  for (const name of points()) {
    const { seq } = find(state.view[name]);
    const point = name === "at" && seq === head().seq ? null : String(seq);
    if (seq && point !== state.view[name]) state.view = { ...state.view, [name]: point };
  }
  if (head() && (state.view.at === null || !state.seen)) state.seen = head().seq;
}

/** Undefined while the timeline is needed and has not come. The present's `seq` is undefined. */
export function momentAt(point) {
  const last = stops().length - 1;
  if (point === null) return { isNow: true, index: last };
  if (last < 0 || !/^\d+$/.test(point)) return undefined;
  const seq = Number(point);
  const reached = stops().findIndex((stop) => stop.seq >= seq);
  const stop = stops().at(reached);
  const index = Math.max(0, Math.min(reached < 0 ? last : reached, last - 1));
  return { seq, index, at: stop.at, stop: stop.seq === seq ? stop : undefined };
}

/** The moment shown, or the two that are compared, the earlier first. */
export function moments() {
  const { at, since, tab } = state.view;
  const found = [at, ...(since !== null && tab !== "agent" ? [since] : [])].map(momentAt);
  if (found.includes(undefined) || missing()) return undefined;
  return found.sort((a, b) => (a.seq ?? Infinity) - (b.seq ?? Infinity));
}

export function moveTo(index) {
  const at = index < stops().length - 1 ? String(stops()[index].seq) : null;
  leaveRecall({ at });
}
