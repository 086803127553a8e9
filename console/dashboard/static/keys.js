// The view of a run that makes keys. It draws a KeySnapshot.

import { Chart, HISTORY_S, Series, timeRange } from "./charts.js";
import { attackSwitch, powerSlider } from "./controls.js";
import { add, capitalized, colour, panel, signed, swatch, tableRow, update } from "./dom.js";
import { alarmList, banner, ledger, nodeList } from "./keys-text.js";
import { roomMap } from "./room.js";

const CHANNEL_S = 1;
const LEVELS_DB = [-25, 12];
const MARGINS_DB = [-15, 35];
const DETECTOR_COLOURS = ["#5cc4ff", "#ffd84d", "#3ddc97", "#b9a3ff", "#ff9f5a", "#c9d3e0", "#4fe0e0", "#c4e860"];

const isEve = (name) => name.startsWith("eve");
const paintOf = (name) => colour(isEve(name) ? "eve" : name === "alice" || name === "bob" ? name : "muted");

export default function mount(root, send) {
  const lists = add(root, "div", { class: "lists" });
  const parts = [
    channels(root),
    detectors(root),
    blocks(root),
    attacker(root, send),
    ledger(root),
    nodeList(lists, paintOf),
    alarmList(lists),
  ];
  return {
    clear: () => parts.forEach((part) => part.memory?.clear()),
    take: (snapshot) => parts.forEach((part) => part.take?.(snapshot)),
    draw(snapshot) {
      for (const part of parts) part.draw(snapshot);
      return banner(snapshot);
    },
  };
}

function remembered(memory, name, ...spans) {
  if (!memory.has(name)) memory.set(name, new Series(...spans));
  return memory.get(name);
}

function channels(root) {
  const box = panel(root, "channel", "Channel", "dB, on one subcarrier");
  const overTime = new Chart(box, { xUnit: "s" });
  const overBand = new Chart(panel(root, "spectrum", "Band", "dB, by subcarrier"));
  const memory = new Map();
  // Bob's line is drawn within Alice's, so that both show where they agree.
  const styleOf = (name) => ({ width: name === "alice" ? 0.34 : 0.13 });
  return {
    memory,
    take({ channels }) {
      for (const [name, { times_s, level_db }] of Object.entries(channels)) {
        remembered(memory, name, CHANNEL_S).extend(times_s, level_db);
      }
    },
    draw({ channels, air_s }) {
      const half = Math.max(1, ...Object.values(channels).map(({ spectrum_db }) => (spectrum_db.length - 1) / 2));
      overTime.ranges([-CHANNEL_S, 0], LEVELS_DB);
      overBand.ranges([-half, half], LEVELS_DB);
      for (const name of Object.keys(channels).sort((a, b) => isEve(b) - isEve(a))) {
        const [times, levels] = remembered(memory, name, CHANNEL_S).points(LEVELS_DB);
        const spectrum = channels[name].spectrum_db;
        overTime.line(name, times.map((time) => time - air_s), levels, paintOf(name), styleOf(name));
        overBand.line(name, spectrum.map((_, n) => n - half), spectrum, paintOf(name), styleOf(name));
      }
      update(box.legend, ...Object.keys(channels).map((name) => swatch(paintOf(name), capitalized(name))));
    },
  };
}

function shadeAlarms(chart, { alarms, air_s }) {
  for (const [kind, tone] of [["attack", "alarm"], ["interference", "warning"]]) {
    chart.stretches(kind, alarms.filter((alarm) => alarm.kind === kind), air_s, colour(tone));
  }
}

function detectors(root) {
  const box = panel(root, "detectors", "Detectors", "dB over the threshold");
  const row = add(box, "div", { class: "row fill" });
  const chart = new Chart(row, { xUnit: "s", yTicks: 5 });
  const readings = add(add(row, "div", { class: "aside" }), "table");
  const memory = new Map();
  const labelOf = ({ name, node }) => `${capitalized(name)}, ${capitalized(node)}`;
  const seriesOf = (detector) => remembered(memory, labelOf(detector), HISTORY_S, 0.1);
  update(
    box.legend,
    swatch(colour("text"), "Threshold", "dashed"),
    swatch(colour("eve"), "Eve transmits"),
    swatch(`${colour("alarm")}80`, "Alarm", "area"),
    swatch(`${colour("warning")}80`, "Interference", "area"),
  );
  return {
    memory,
    take({ detectors }) {
      for (const detector of detectors) seriesOf(detector).extend(detector.times_s, detector.margin_db);
    },
    draw(snapshot) {
      const span = timeRange(snapshot);
      chart.ranges(span, MARGINS_DB);
      shadeAlarms(chart, snapshot);
      chart.stretches("attacks", snapshot.attacks, snapshot.air_s, colour("eve"), { alpha: 1, heights: [0, 0.045] });
      chart.line("threshold", span, [0, 0], colour("text"), { dash: "dashed" });
      const rows = snapshot.detectors.map((detector, n) => {
        const [label, series] = [labelOf(detector), seriesOf(detector)];
        const [paint, margin] = [DETECTOR_COLOURS[n % DETECTOR_COLOURS.length], series.values.at(-1)];
        chart.line(label, ...series.points(MARGINS_DB), paint, { width: 0.12 });
        const reading = Number.isFinite(margin) ? signed(margin) : "–";
        return tableRow([[swatch(paint, ""), "tight"], [label, "rest clipped"], [reading, margin > 0 ? "number alarm" : "number"]]);
      });
      update(readings, ...rows);
    },
  };
}

function blocks(root) {
  const box = panel(root, "blocks", "Key rate", "bit/s, block by block");
  const row = add(box, "div", { class: "row fill" });
  const chart = new Chart(row, { xUnit: "s", yTicks: 2 });
  const verdict = add(row, "div", { class: "aside note" });
  const memory = new Map();
  return {
    memory,
    take({ blocks, air_s }) {
      for (const block of blocks) memory.set(block.start_s, block);
      for (const [start, { end_s }] of memory) if (end_s < air_s - HISTORY_S) memory.delete(start);
    },
    draw(snapshot) {
      const keyed = [...memory.values()].filter((block) => block.secret_bits && block.end_s > block.start_s);
      const bars = keyed.map(({ start_s, end_s, secret_bits }) => [start_s, end_s, 0, secret_bits / (end_s - start_s)]);
      chart.ranges(timeRange(snapshot), [0, 1.15 * Math.max(100, ...bars.map((bar) => bar[3]))]);
      shadeAlarms(chart, snapshot);
      chart.boxes("blocks", bars, colour("good"), { outline: colour("panel") });
      const last = snapshot.blocks.at(-1);
      const outcome = last && (last.secret_bits ? `${last.secret_bits.toLocaleString("en-US")} bits` : `no key: ${last.reason}`);
      update(verdict, last ? `The block that ended at ${last.end_s.toFixed(1)} s gave ${outcome}.` : "No block has ended yet.");
    },
  };
}

function attacker(root, send) {
  const box = panel(root, "eve", "Eve");
  const drawMap = roomMap(box, paintOf, send);
  const caption = add(box, "div", { class: "note" });
  const controls = add(box, "div", { class: "controls" });
  const [drawSwitch, drawPower] = [attackSwitch(controls, send), powerSlider(controls, send)];
  return {
    draw({ nodes, attacker, controls: heeded, state }) {
      const heeds = (control) => state !== "finished" && heeded.includes(control);
      const placed = Object.entries(nodes).filter(([, node]) => node.position_m);
      const places = Object.fromEntries(placed.map(([name, node]) => [name, node.position_m]));
      const isMovable = heeds("eve_position_m");
      if (placed.length) {
        const eve = attacker?.node in places ? attacker.node : Object.keys(places).find(isEve);
        const gridM = drawMap(places, eve, { isSending: attacker?.is_on, isMovable });
        update(caption, `${gridM} m squares.${isMovable ? " Click to move her." : ""}`);
      } else {
        update(caption, "The places of real radios are not known.");
      }
      controls.hidden = !attacker;
      box.note.classList.toggle("warning", Boolean(attacker?.is_software));
      update(box.note, !attacker ? "only listens" : attacker.is_software ? `${attacker.kind}, in software: not on the air` : attacker.kind);
      if (attacker) {
        drawSwitch(attacker.is_on, heeds("attack"));
        drawPower(attacker.power_db, heeds("eve_power_db"));
      }
    },
  };
}
