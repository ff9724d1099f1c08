// The slider, the chart behind it, and the words above it.

import * as dom from "./dom.js";

const { byId, chip, html, svg } = dom;

const LAYERS = ["active", "replaced", "gone"];
const LABEL_PIXELS = 64;

const share = (stops, index) => (stops.length > 1 ? index / (stops.length - 1) : 1);

/** Once for each user. */
export function drawHistory(stops) {
  for (const slider of [byId("moment"), byId("since")]) slider.max = stops.length - 1;
  const height = (stop, layers) => layers.reduce((sum, name) => sum + (stop.sizes[name] ?? 0), 0);
  const peak = Math.max(1, ...stops.map((stop) => height(stop, LAYERS)));
  const areas = LAYERS.map((layer, n) => {
    const ys = stops.map((stop) => 100 - (96 * height(stop, LAYERS.slice(0, n + 1))) / peak);
    const edge = ys.map((y, index) => `${1000 * share(stops, index)},${y}`).join(" ");
    return svg("polygon", { "data-tone": layer, points: `0,100 0,${ys[0]} ${edge} 1000,100` });
  });
  byId("chart").replaceChildren(...areas.reverse());
  drawAxis(stops);
}

/** Stops are evenly spaced, so a label goes wherever a new month, day or minute begins. */
export function drawAxis(stops) {
  const distinct = (format) => new Set(stops.map((stop) => format(stop.at))).size;
  const unit = [dom.monthAndYear, dom.day].find((format) => distinct(format) > 2) ?? dom.clock;
  const gap = LABEL_PIXELS / byId("axis").clientWidth;
  const labels = [];
  let last = { x: -Infinity };
  stops.forEach(({ at }, index) => {
    const x = stops.length > 1 ? share(stops, index) : 0;
    const begins = index === 0 || unit(at) !== unit(stops[index - 1].at);
    if (!begins || x - last.x < gap || x > 1 - gap / 2) return;
    const year = at.slice(0, 4);
    const format = unit === dom.monthAndYear && year === last.year ? dom.month : unit;
    labels.push(html("span", { "--x": x }, format(at)));
    last = { x, year };
  });
  byId("axis").replaceChildren(...labels);
}

/** `since` is the other moment of a comparison, or null. */
export function drawMoment(stops, index, since) {
  const stop = stops[index];
  const comparing = since !== null;
  const [first, last] = comparing ? [since, index].sort((a, b) => a - b) : [null, index];
  place(byId("moment"), stops, index);
  byId("since").hidden = !comparing;
  if (comparing) place(byId("since"), stops, since);
  byId("compare").ariaPressed = String(comparing);

  const { style } = byId("timeline");
  style.setProperty("--from", comparing ? share(stops, first) : 0);
  style.setProperty("--to", share(stops, last));

  byId("date").textContent = comparing
    ? `${dom.date(stops[first].at)} → ${dom.date(stops[last].at)}`
    : dom.longDate(stop.at);
  byId("position").textContent = comparing
    ? `events ${dom.number(stops[first].seq)} to ${dom.number(stops[last].seq)}`
    : `${dom.clock(stop.at)} UTC · event ${dom.number(stop.seq)} of ${dom.number(stops.at(-1).seq)}`;
  const happened = comparing ? [] : Object.entries(stop.happened);
  byId("happened").replaceChildren(
    ...happened.map(([verb, count]) => chip(verb, `${dom.number(count)} ${verb}`)),
  );
}

function place(slider, stops, index) {
  slider.value = index;
  slider.ariaValueText = `${dom.longDate(stops[index].at)}, event ${stops[index].seq}`;
}
