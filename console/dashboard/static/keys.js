// The view of a run that makes keys. It draws a KeySnapshot.

import { Chart, HISTORY_S, remembered, timeRange } from "./charts.js";
import { attackSwitch, powerSlider } from "./controls.js";
import { add, capitalized, colour, panel, swatch, update, whole } from "./dom.js";
import { detectors, shadeAlarms } from "./keys-detectors.js";
import { alarmList, banner, ledger, nodeList } from "./keys-text.js";
import { roomMap } from "./room.js";

const CHANNEL_S = 1;
const LEVELS_DB = [-25, 12];

const isEve = (name) => name.startsWith("eve");
const paintOf = (name) => colour(isEve(name) ? "eve" : name === "alice" || name === "bob" ? name : "muted");

export default function mount(root, send) {
  const parts = [
    channels(root),
    detectors(root, paintOf),
    blocks(root),
    attacker(root, send),
    ledger(root),
    nodeList(root, paintOf),
    alarmList(root),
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

function channels(root) {
  const box = panel(root, "channel", "Channel", "dB, on one subcarrier");
  const overTime = new Chart(box, { xUnit: "s" });
  const overBand = new Chart(panel(root, "spectrum", "Band", "dB, by subcarrier"));
  const [memory, spectra] = [new Map(), new Map()];
  // Bob's line is drawn within Alice's, so that both show where they agree.
  const styleOf = (name) => ({ width: name === "alice" ? 0.34 : 0.13 });
  return {
    memory,
    take({ channels }) {
      for (const [name, { times_s, level_db, spectrum_db }] of Object.entries(channels)) {
        remembered(memory, name, CHANNEL_S).extend(times_s, level_db);
        if (times_s.length) spectra.set(name, spectrum_db.map((level) => level ?? NaN));
      }
    },
    draw({ channels, air_s }) {
      const half = Math.max(1, ...[...spectra.values()].map((spectrum) => (spectrum.length - 1) / 2));
      overTime.ranges([-CHANNEL_S, 0], LEVELS_DB);
      // Where the shown subcarrier rests in a fade, the others stand far above it.
      const peakDb = Math.max(LEVELS_DB[1], ...[...spectra.values()].flat().filter(Number.isFinite));
      overBand.ranges([-half, half], [LEVELS_DB[0], LEVELS_DB[1] + 10 * Math.ceil((peakDb - LEVELS_DB[1]) / 10)]);
      for (const name of Object.keys(channels).sort((a, b) => isEve(b) - isEve(a))) {
        const [times, levels] = remembered(memory, name, CHANNEL_S).points(LEVELS_DB);
        const spectrum = spectra.get(name) ?? [];
        overTime.line(name, times.map((time) => time - air_s), levels, paintOf(name), styleOf(name));
        overBand.line(name, spectrum.map((_, n) => n - half), spectrum, paintOf(name), styleOf(name));
      }
      update(box.legend, ...Object.keys(channels).map((name) => swatch(paintOf(name), capitalized(name))));
    },
  };
}

function blocks(root) {
  const box = panel(root, "blocks", "Key rate");
  const chart = new Chart(box, { xUnit: "s", yTicks: 2 });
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
      const outcome = last && (last.secret_bits ? `${whole(last.secret_bits)} bits` : `no key: ${last.reason}`);
      box.note.title = last ? `bit/s. The latest block gave ${outcome}` : "bit/s, block by block";
      update(box.note, box.note.title);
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
    draw({ nodes, attacker, has_surface, controls: heeded, state }) {
      const heeds = (control) => state !== "finished" && heeded.includes(control);
      const placed = Object.entries(nodes).filter(([, node]) => node.position_m);
      const places = Object.fromEntries(placed.map(([name, node]) => [name, node.position_m]));
      const isMovable = heeds("eve_position_m");
      if (placed.length) {
        const eve = attacker?.node in places ? attacker.node : Object.keys(places).find(isEve);
        const gridM = drawMap(places, eve, { isSending: attacker?.is_on && !attacker.is_software, isMovable });
        update(caption, `${gridM} m squares.${isMovable ? " Click to move her." : ""}`);
      } else {
        update(caption, "The places of real radios are not known.");
      }
      controls.hidden = !attacker;
      box.note.classList.toggle("warning", Boolean(attacker?.is_software));
      const attack = attacker && attacker.kind + (attacker.is_software ? ", only in software" : "");
      const presence = Object.keys(nodes).some(isEve) ? "only listens" : "none is recorded";
      update(box.note, attack ?? (has_surface ? "owns the surface" : presence));
      if (attacker) {
        drawSwitch(attacker.is_on, heeds("attack"));
        drawPower(attacker.power_db, heeds("eve_power_db"));
      }
    },
  };
}
