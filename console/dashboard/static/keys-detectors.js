// The detectors of a key run. Each has a lane of its own, with its threshold along the middle.

import { Chart, HISTORY_S, remembered, timeRange } from "./charts.js";
import { add, capitalized, colour, element, panel, signed, swatch, update } from "./dom.js";

const REACH_DB = 15;
const PEAK_S = 0.1;

export function shadeAlarms(chart, { alarms, air_s }) {
  for (const [kind, tone] of [["attack", "alarm"], ["interference", "warning"]]) {
    chart.stretches(kind, alarms.filter((alarm) => alarm.kind === kind), air_s, colour(tone));
  }
}

/** The nodes that run one detector share a lane. Those that raise alarms come first. */
function inLanes(detectors) {
  const names = new Set(detectors.map(({ name }) => name));
  const lanes = [...names].map((name) => detectors.filter((detector) => detector.name === name));
  return lanes.sort(([a], [b]) => b.raises_alarms - a.raises_alarms || a.name.localeCompare(b.name));
}

function reading({ name, raises_alarms }, marginDb) {
  const tone = marginDb > 0 ? (raises_alarms ? "alarm" : "warning") : "idle";
  const label = element("span", { class: "clipped", title: name }, capitalized(name));
  const role = raises_alarms ? "" : element("small", { class: "idle" }, "compared");
  const value = element("b", { class: tone }, Number.isFinite(marginDb) ? `${signed(marginDb)} dB` : "–");
  return element("div", { class: "row" }, label, role, value);
}

export function detectors(root, paintOf) {
  const box = panel(root, "detectors", "Detectors", `±${REACH_DB} dB`);
  const row = add(box, "div", { class: "row fill" });
  const chart = new Chart(row, { xUnit: "s", yTicks: 0 });
  const readings = add(row, "div", { class: "lanes" });
  const memory = new Map();
  const keyOf = ({ name, node }) => `${name} at ${node}`;
  const seriesOf = (detector) => remembered(memory, keyOf(detector), HISTORY_S, PEAK_S);
  update(
    box.legend,
    swatch(colour("text"), "Threshold", "dashed"),
    swatch(colour("alarm"), "Over it"),
    swatch(colour("eve"), "Eve transmits"),
    swatch(`${colour("alarm")}80`, "Alarm", "area"),
  );
  let drawn = [];

  /** Lane `n` reaches from -n down to -n - 1. */
  function drawLane(lane, n, span) {
    const height = (marginDb) => -n - 0.5 + (0.48 * marginDb) / REACH_DB;
    chart.line(`threshold ${n}`, span, [height(0), height(0)], colour("muted"), { dash: "dashed", width: 0.07 });
    return lane.flatMap((detector) => {
      const [key, [times, margins]] = [keyOf(detector), seriesOf(detector).points([-REACH_DB, REACH_DB])];
      const over = times.flatMap((_, at) => (margins[at] > 0 ? [at] : []));
      chart.line(key, times, margins.map(height), paintOf(detector.node), { width: 0.11 });
      chart.dots(`${key}, over`, over.map((at) => times[at]), over.map((at) => height(margins[at])), colour("alarm"), { size: 0.3 });
      return [key, `${key}, over`];
    });
  }

  return {
    memory,
    take({ detectors }) {
      for (const detector of detectors) seriesOf(detector).extend(detector.times_s, detector.margin_db);
    },
    draw(snapshot) {
      const [span, lanes] = [timeRange(snapshot), inLanes(snapshot.detectors)];
      const count = Math.max(lanes.length, 1);
      chart.ranges(span, [-1.04 * count, 0]);
      shadeAlarms(chart, snapshot);
      chart.stretches("attacks", snapshot.attacks, snapshot.air_s, colour("eve"), { alpha: 1, heights: [0, 0.03] });
      const marks = lanes.flatMap((lane, n) => [`threshold ${n}`, ...drawLane(lane, n, span)]);
      drawn.filter((mark) => !marks.includes(mark)).forEach((mark) => chart.erase(mark));
      drawn = marks;
      const highest = (lane) => Math.max(...lane.map((detector) => seriesOf(detector).values.at(-1) ?? -Infinity));
      const rows = lanes.map((lane) => reading(lane[0], highest(lane)));
      update(readings, ...(rows.length ? rows : [element("div", { class: "row idle" }, "No detector has reported.")]));
    },
  };
}
