// The slider, the chart behind it, and the words above it.

import * as format from "./format.js";
import { loaded } from "./loads.js";
import { momentAt, moments, moveTo, stops } from "./moments.js";
import { awaited, button, chip, html } from "./parts.js";
import { askToRewind } from "./repairs.js";
import { go, goToNow, head, mayWrite, state, update } from "./state.js";

const { count, number } = format;

const LAYERS = ["active", "replaced", "gone"];
const OUTLINE = "A long history is drawn in outline: the colours say how its memories stand today.";
const LABEL_PIXELS = 64;
const PLAY_STEP_MS = 550;

const share = (index) => (stops().length > 1 ? index / (stops().length - 1) : 1);

export function timeline() {
  const shown = moments();
  return html`
    <section id="timeline" aria-label="Time">
      ${shown && readout(shown)}
      ${awaited(loaded("timeline"), ({ is_outline }) => shown && track(shown, is_outline))}
    </section>`;
}

function readout(shown) {
  const [first, last] = [shown[0], shown.at(-1)];
  const isOne = shown.length === 1;
  const stop = isOne && (last.isNow ? stops().at(-1) : last.stop);
  const heading = last.isNow ? "Now" : format.longDate(last.at);
  const [from, to] = [first, last].map(({ seq }) => number(seq ?? head().seq));
  const outOf = last.isNow ? "" : ` of ${number(head().seq)}`;
  const newer = head().seq - state.seen;
  const rewinds = isOne && !last.isNow && mayWrite();
  return html`
    <div class="readout">
      <h2 id="date">${isOne ? heading : shown.map(format.momentName).join(" → ")}</h2>
      <p id="position">${isOne ? `event ${to}${outOf}` : `events ${from} to ${to}`}</p>
      <p id="happened">
        ${Object.entries(stop?.happened ?? {}).map(([verb, n]) => chip(verb, `${number(n)} ${verb}`))}
      </p>
      <div class="controls">
        <span role="status">${newer > 0 && chip("active", count(newer, "newer event"))}</span>
        ${state.view.at !== null && button("Back to now", goToNow)}
        ${rewinds && button("Rewind…", () => askToRewind(last.seq))}
        ${button("Play", () => play(!state.playing), { "aria-pressed": state.playing })}
        ${state.view.tab !== "agent" && button("Compare", toggleComparison, { "aria-pressed": !isOne })}
      </div>
    </div>`;
}

function track(shown, isOutline) {
  const { at, since } = state.view;
  const isOne = shown.length === 1;
  const veils = { "--from": isOne ? 0 : share(shown[0].index), "--to": share(shown.at(-1).index) };
  const moveOther = (index) => go({ since: String(stops()[index].seq) });
  const move = (index) => {
    play(false);
    moveTo(index);
  };
  return html`
    <div class="track" style=${veils}>
      <svg id="chart" viewBox="0 0 1000 100" preserveAspectRatio="none" aria-hidden="true">
        ${areas()}
      </svg>
      <div class="veil before" /><div class="veil after" />
      ${!isOne && slider("since", "Compare with this moment", since, moveOther)}
      ${slider("moment", "Moment", at, move)}
    </div>
    <div id="axis" aria-hidden="true">${labels()}</div>
    ${isOutline && html`<p class="outline">${OUTLINE}</p>`}`;
}

function slider(id, label, point, move) {
  const { index, isNow, at, seq } = momentAt(point);
  return html`
    <input key=${id} id=${id} type="range" min="0" max=${stops().length - 1} value=${index}
           aria-label=${label} aria-valuetext=${isNow ? "Now" : `${format.longDate(at)}, event ${seq}`}
           onInput=${({ target }) => move(target.valueAsNumber)} />`;
}

function areas() {
  const height = (stop, layers) => layers.reduce((sum, name) => sum + (stop.sizes[name] ?? 0), 0);
  const peak = Math.max(1, ...stops().map((stop) => height(stop, LAYERS)));
  return LAYERS.map((layer, n) => {
    const ys = stops().map((stop) => 100 - (96 * height(stop, LAYERS.slice(0, n + 1))) / peak);
    const edge = ys.map((y, index) => `${1000 * share(index)},${y}`).join(" ");
    return html`<polygon data-tone=${layer} points=${`0,100 0,${ys[0]} ${edge} 1000,100`} />`;
  }).reverse();
}

/** Stops are evenly spaced, so a label goes wherever a new month, day or minute begins. */
function labels() {
  const distinct = (unit) => new Set(stops().map((stop) => unit(stop.at))).size;
  const unit = [format.monthAndYear, format.day].find((each) => distinct(each) > 2) ?? format.clock;
  const gap = LABEL_PIXELS / (0.75 * Math.min(innerWidth, 1100));
  const found = [];
  let last = { x: -Infinity };
  stops().forEach(({ at }, index) => {
    const x = stops().length > 1 ? share(index) : 0;
    const begins = index === 0 || unit(at) !== unit(stops()[index - 1].at);
    if (!begins || x - last.x < gap || x > 1 - 1.4 * gap) return;
    const year = at.slice(0, 4);
    const spell = unit === format.monthAndYear && year === last.year ? format.month : unit;
    found.push(html`<span style=${{ "--x": x }}>${spell(at)}</span>`);
    last = { x, year };
  });
  return [...found, html`<span class="now">Now</span>`];
}

let player = null;

function play(playing) {
  clearInterval(player);
  update({ playing });
  if (!playing) return;
  if (state.view.at === null) moveTo(0);
  player = setInterval(() => {
    if (state.playing && state.view.at !== null) moveTo(momentAt(state.view.at).index + 1);
    else play(false);
  }, PLAY_STEP_MS);
}

function toggleComparison() {
  const { index } = momentAt(state.view.at);
  const elsewhere = stops().at(index > 0 ? Math.floor(index / 2) : -1);
  if (elsewhere) go({ since: state.view.since === null ? String(elsewhere.seq) : null });
}
