// The view of a roadside unit. It draws the snapshots of experiments/roadside/show.py.

import { Chart, HISTORY_S, Series, timeRange } from "./charts.js";
import { attackSwitch } from "./controls.js";
import { add, capitalized, colour, element, panel, swatch, tableRow, update } from "./dom.js";
import { road } from "./roadside-map.js";

const SPECTRUM_DB = [-5, 50];
const FULL_LOAD = 2; // a test's bar is full at twice the way from the usual score to the threshold

export default function mount(root, send) {
  const parts = [road(root), tests(root), spectrum(root), speed(root), spoofer(root, send), log(root)];
  return {
    clear: () => parts.forEach((part) => part.clear?.()),
    take: (snapshot) => parts.forEach((part) => part.take?.(snapshot)),
    draw(snapshot) {
      for (const part of parts) part.draw(snapshot);
      return banner(snapshot);
    },
  };
}

function banner({ state, is_array, is_whole, is_lost, loads, reasons, pass_count, alarm_count }) {
  const figures = is_array ? [[pass_count, "tracked"], [alarm_count, "with an alarm"]] : [[alarm_count, "raised"]];
  const say = (tone, headline, detail) => ({ tone, headline, detail, figures });
  if (reasons.length) return say("alarm", "Spoofing alarm", `${capitalized(reasons[0].test)}: ${reasons[0].reason}`);
  if (state === "starting") return say("idle", "Starting", "The unit is opening its radio.");
  if (is_lost) return say("warning", "Not sensing", "Pulses are missing from the slot.");
  if (!is_array) return say("good", "No replica", "No echo shows the steps of a surface.");
  if (!Object.keys(loads).length) return say("idle", "Waiting", "The beam watches the entry for a vehicle.");
  return is_whole
    ? say("good", "No alarm", "The last track passed every test.")
    : say("good", "Tracking", "So far the echoes fit a real vehicle.");
}

function tests(root) {
  const box = panel(root, "tests", "Tests", "the mark is the threshold");
  const list = add(add(box, "div", { class: "fill" }), "table", { class: "tests" });
  const bar = (load, paint) => {
    const share = Math.min(Math.max(load / FULL_LOAD, 0.02), 1);
    const filled = element("i", { style: `width: ${(100 * share).toFixed(0)}%; background: var(--${paint})` });
    return element("div", { class: "bar" }, filled, element("i", { class: "mark", style: `left: ${100 / FULL_LOAD}%` }));
  };
  return {
    draw({ tests, loads, reasons }) {
      const row = (test) => {
        const tone = reasons.some((reason) => reason.test === test) ? "alarm" : test in loads ? "good" : "idle";
        const absent = test === "STL" && Object.keys(loads).length ? "when the track ends" : "";
        return tableRow([[capitalized(test), tone], [test in loads ? bar(loads[test], tone) : absent, "rest idle"]]);
      };
      update(list, ...tests.map(row));
    },
  };
}

function spectrum(root) {
  const chart = new Chart(panel(root, "spectrum", "Doppler", "dB over the noise"), { xUnit: "kHz" });
  return {
    draw({ spectrum_db, doppler_span_hz }) {
      const spanKhz = doppler_span_hz / 1000;
      const levels = spectrum_db.map((level) => Math.max(level, SPECTRUM_DB[0]));
      chart.ranges([-spanKhz, spanKhz], [SPECTRUM_DB[0], Math.max(SPECTRUM_DB[1], ...levels)]);
      chart.line("power", levels.map((_, n) => spanKhz * ((2 * n) / levels.length - 1)), levels, colour("alice"));
    },
  };
}

function speed(root) {
  const box = panel(root, "speed", "Radial speed", "m/s");
  const chart = new Chart(box, { xUnit: "s" });
  let truth, sensed, alarms;
  const clear = () => ([truth, sensed, alarms] = [new Series(HISTORY_S), new Series(HISTORY_S), []]);
  clear();
  return {
    clear,
    take({ slots, period_s, air_s }) {
      const times = slots.map((slot) => slot.time_s);
      truth.extend(times, slots.map((slot) => slot.true_m_s));
      sensed.extend(times, slots.map((slot) => slot.sensed_m_s));
      for (const { time_s } of slots.filter((slot) => slot.is_alarm)) {
        if (!(alarms.at(-1)?.end_s > time_s - period_s / 2)) alarms.push({ start_s: time_s });
        alarms.at(-1).end_s = time_s + period_s;
      }
      alarms = alarms.filter(({ end_s }) => end_s > air_s - HISTORY_S);
    },
    draw(snapshot) {
      const fastest = Math.max(3, ...[...truth.values, ...sensed.values].filter(Number.isFinite).map(Math.abs));
      chart.ranges(timeRange(snapshot), [-1.1 * fastest, 1.1 * fastest]);
      chart.stretches("alarms", alarms, snapshot.air_s, colour("alarm"));
      chart.line("true", ...truth.points(), colour("bob"), { width: 0.1 });
      chart.line("sensed", ...sensed.points(), colour("alice"), { width: 0.2 });
      const known = snapshot.attacker ? [swatch(colour("bob"), "true")] : [];
      update(box.legend, ...known, swatch(colour("alice"), "sensed"), swatch(`${colour("alarm")}66`, "alarm", "area"));
    },
  };
}

function spoofer(root, send) {
  const box = panel(root, "spoofer", "Spoofer");
  const status = add(box, "p", { class: "fill status" });
  const setSwitch = attackSwitch(add(box, "div", { class: "controls" }), send);
  let latest = {};
  return {
    take: ({ slots }) => (latest = slots.at(-1) ?? latest),
    draw({ attacker, controls }) {
      const doing = latest.is_spoofing ? "Her surface is reflecting." : "She waits for a chance to outdo the vehicle.";
      update(box.note, attacker ?? "");
      update(status, !attacker ? "On a real radio, no spoofer is simulated." : latest.is_attacker_on ? doing : "Her surface is at rest.");
      setSwitch(Boolean(latest.is_attacker_on), controls.includes("attack"));
    },
  };
}

function log(root) {
  const list = add(add(panel(root, "log", "Verdicts", "newest first"), "div", { class: "fill" }), "table", { class: "log" });
  const when = (timeS) => [`${timeS.toFixed(1)} s`, "number"];
  const why = (alarm) => [alarm ? `${capitalized(alarm.test)}: ${alarm.reason}` : "No alarm", `rest clipped ${alarm ? "alarm" : "good"}`];
  const passRow = (pass) =>
    tableRow([
      when(pass.start_s),
      pass.vehicle,
      pass.attacked ? "attacked" : "honest",
      [`off by ${pass.peak_error_deg.toFixed(1)}° and ${pass.peak_error_m_s.toFixed(1)} m/s`, "idle"],
      why(pass.alarms[0]),
    ]);
  return {
    draw({ is_array, passes, alarms }) {
      const rows = is_array ? passes.map(passRow) : alarms.map((alarm) => tableRow([when(alarm.time_s), why(alarm)]));
      update(list, ...rows.reverse());
    },
  };
}
