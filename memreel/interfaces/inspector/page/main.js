// After every change of the state: ask for what is missing, draw the page, and write the address.

import * as address from "./address.js";
import { app } from "./app.js";
import { keepingPlace, onClick, onKey } from "./focus.js";
import { fetchMissing } from "./loads.js";
import { settle } from "./moments.js";
import { beat, watch } from "./pulse.js";
import { go, onChange, state, update } from "./state.js";
import { render } from "./vendor/preact.js";
import { wanted } from "./wants.js";

onChange(() => {
  const firstUser = state.loads.users?.data?.items[0];
  if (state.view.user === null && firstUser) go({ user: firstUser });
  settle();
  watch();
  fetchMissing(wanted());
  keepingPlace(() => render(app(), document.getElementById("app")));
  address.write();
});

addEventListener("popstate", address.read);
addEventListener("keydown", onKey);
addEventListener("click", onClick, { capture: true });
addEventListener("resize", () => update({}));
// A hidden tab's timers are slowed, so it may have missed an erasure.
addEventListener("visibilitychange", () => document.hidden || beat());

address.read();
