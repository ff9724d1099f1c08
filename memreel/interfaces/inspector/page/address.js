// The view in the address, so that Back, a reload and a shared link all give what was seen.

import { parameters } from "./api.js";
import { go, head, HOME, state } from "./state.js";

const STEPS = ["user", "tab", "open", "recall"]; // Back undoes a change of these

let written = HOME;

export function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  const view = { ...HOME };
  for (const [name, usual] of Object.entries(HOME)) {
    const text = given.get(name);
    if (Array.isArray(usual)) view[name] = given.getAll(name).filter(Boolean);
    else if (text) view[name] = typeof usual === "boolean" ? text !== "false" : text;
  }
  // The address of the present names its seq. Only this tab knows that it was following the log.
  if (history.state?.isNow) view.at = null;
  go((written = view));
}

export function write() {
  const { view } = state;
  const fields = Object.entries({ ...view, at: view.at ?? (head()?.seq || null) });
  const chosen = fields.filter(([name, value]) => value !== HOME[name]);
  const hash = `#${parameters(Object.fromEntries(chosen))}`;
  const isNow = view.at === null;
  const entry = [{ isNow }, "", hash];
  const isStep = written.user !== null && STEPS.some((name) => view[name] !== written[name]);
  written = view;
  try {
    if (isStep) history.pushState(...entry);
    else if (hash !== location.hash || history.state?.isNow !== isNow)
      history.replaceState(...entry);
  } catch {
    // Browsers ration these calls, and a long drag runs out. The next pulse writes it again.
  }
}
