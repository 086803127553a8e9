// What the view of a key run says in words and tables.

import { add, capitalized, colour, element, panel, swatch, tableRow, update, whole } from "./dom.js";

const SHARES = [
  ["Eve's share", "eve", ["eve_share"]],
  ["Disclosed", "warning", ["syndromes", "checks", "feedback", "parameters"]],
  ["Margins", "alice", ["finite_length_margin", "hashing_margin"]],
];

export function banner({ state, alarms, alarm_count, attacker, blocks, secret_bits, air_s }) {
  const open = alarms.filter((alarm) => alarm.end_s === null);
  const alarm = open.find(({ kind }) => kind === "attack") ?? open[0];
  const block = blocks.at(-1);
  const isCurrent = block && alarms.every(({ start_s }) => start_s < block.start_s);
  const blockRate = isCurrent && !alarm ? block.secret_bits / (block.end_s - block.start_s) || 0 : 0;
  const figures = [
    [whole(secret_bits), "secret bits"],
    state === "finished" ? [whole(secret_bits / air_s || 0), "bit/s overall"] : [whole(blockRate), "bit/s now"],
    [whole(alarm_count), alarm_count === 1 ? "alarm" : "alarms"],
  ];
  const say = (tone, headline, detail) => ({ tone, headline, detail, figures });
  if (state === "starting") return say("idle", "Starting", "The nodes are opening their radios.");
  if (state === "finished") {
    const outcome = secret_bits ? `Alice and Bob agreed on ${whole(secret_bits)} secret bits.` : noKey(block);
    return say("idle", secret_bits ? "Finished" : "Finished, with no key", outcome);
  }
  if (alarm) {
    const detail = `Key generation stopped at ${alarm.start_s.toFixed(2)} s: ${alarm.evidence}`;
    return alarm.kind === "attack" ? say("alarm", "Attack detected", detail) : say("warning", "Interference", detail);
  }
  if (attacker?.is_on) return say("warning", "Eve is transmitting", "No detector has raised an alarm.");
  if (!isCurrent) {
    return alarms.length
      ? say("good", "All clear", "Key generation has resumed, from fresh probes.")
      : say("idle", "Probing the channel", "The first key comes when its block of probes is full.");
  }
  return block.secret_bits
    ? say("good", "Keys are flowing", "No alarm is raised, and Alice and Bob confirmed the latest block.")
    : say("idle", "No key", noKey(block));
}

const noKey = (block) => (block?.reason ? `${capitalized(block.reason)}.` : "No block gave a key.");

export function ledger(root) {
  const box = panel(root, "ledger", "Key ledger", "bits");
  const bar = add(box, "div", { class: "bar" });
  const table = add(add(box, "div", { class: "fill" }), "table", { class: "ledger" });
  return {
    draw({ ledger, secret_bits, spent_bits }) {
      const entropy = ledger.entropy ?? 0;
      const sum = (names) => names.reduce((bits, name) => bits + (ledger[name] ?? 0), 0);
      const costs = [
        ...SHARES.map(([label, paint, names]) => [label, colour(paint), sum(names)]),
        ["Spent on pilot keys", colour("text"), spent_bits],
      ];
      const unused = entropy - secret_bits - costs.reduce((bits, cost) => bits + cost[2], 0);
      costs.push([unused < 0 ? "Shortfall" : "Unused", colour("idle"), unused]);
      const key = ["Secret key", colour("good"), secret_bits];
      const slice = ([, paint, bits]) => element("i", { style: `flex: ${Math.max(bits, 0)}; background: ${paint}` });
      const line = (label, paint, bits) => tableRow([swatch(paint, label, "area"), [whole(bits || 0), "number"]]);
      update(bar, ...[...costs, key].map(slice));
      update(
        table,
        tableRow(["Entropy", [whole(entropy), "number"]]),
        ...costs.map(([label, paint, bits]) => line(label, paint, -bits)),
        line(...key),
      );
    },
  };
}

export function nodeList(root, paintOf) {
  const table = add(add(panel(root, "nodes", "Nodes"), "div", { class: "fill" }), "table");
  const header = ["", ["Heard", "number"], ["SNR", "number"], ["Faults", "number"]];
  return {
    draw({ nodes }) {
      const rows = Object.entries(nodes).map(([name, { radio, heard, snr_db, faults }]) =>
        tableRow([
          element("b", { style: `color: ${paintOf(name)}`, title: radio }, capitalized(name)),
          [`${Math.round(100 * heard)}%`, `number ${heard >= 0.9 ? "good" : heard >= 0.5 ? "warning" : "alarm"}`],
          [snr_db === null ? "–" : `${whole(snr_db)} dB`, "number"],
          [faults === null ? "–" : whole(faults), faults ? "number warning" : "number idle"],
        ]),
      );
      update(table, tableRow(header, "th"), ...rows);
    },
  };
}

export function alarmList(root) {
  const table = add(add(panel(root, "alarms", "Alarms", "latest first"), "div", { class: "fill" }), "table");
  return {
    draw({ alarms }) {
      const rows = alarms.map(({ start_s, end_s, kind, evidence }) =>
        tableRow([
          [element("b", {}, capitalized(kind)), kind === "attack" ? "alarm" : "warning"],
          end_s === null ? `since ${start_s.toFixed(2)} s` : `${start_s.toFixed(2)} to ${end_s.toFixed(2)} s`,
          [evidence, "evidence idle"],
        ]),
      );
      update(table, ...(rows.length ? rows.reverse() : [tableRow([["None so far.", "idle"]])]));
    },
  };
}
