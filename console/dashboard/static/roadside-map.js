// The road from above, in metres, with the unit at the origin: the beam, and the true and sensed tracks.

import { add, colour, panel, shape, swatch, update } from "./dom.js";

const REACH_M = 80;
const TRAIL_POINTS = 1000;

const rounded = (value) => value.toFixed(2);
const points = (places) => places.map(([x, y]) => `${rounded(x)},${rounded(-y)}`).join(" ");

function ray(cosine) {
  const along = Math.min(Math.max(cosine, -1), 1);
  return [REACH_M * along, REACH_M * Math.sqrt(1 - along ** 2)];
}

export function road(root) {
  const box = panel(root, "road", "Road");
  const map = add(box, "div", { class: "chart" }).appendChild(
    shape("svg", { class: "room", role: "img", "aria-label": "The road from above" }),
  );
  let truth, sensed, latest;
  const clear = () => ([truth, sensed, latest] = [[], [], {}]);
  clear();
  return {
    clear,
    take({ slots }) {
      for (latest of slots) {
        const isNewVehicle = latest.true_m && latest.true_m[0] < truth.at(-1)?.[0] - 1;
        if (isNewVehicle || latest.track_slots === 1) sensed = [];
        if (isNewVehicle) truth = [];
        if (latest.true_m) truth = [...truth.slice(-TRAIL_POINTS), latest.true_m];
        if (latest.sensed_m) sensed.push(latest.sensed_m);
      }
    },
    draw({ lanes_m, surface_m, beam, antennas, reasons }) {
      const farM = Math.max(lanes_m.at(-1) ?? 24, surface_m?.[1] ?? 0) + 6;
      const sensedPaint = colour(reasons.length ? "alarm" : "alice");
      // A Doppler radar has no beam, but with two antennas it has a bearing.
      const [cosine, width] = beam === null ? [latest.cosine, 0.01] : [beam, 0.886 / antennas];
      const parts = lanes(lanes_m);
      if (Number.isFinite(cosine)) {
        const wedge = points([[0, 0], ray(cosine - width), ray(cosine + width)]);
        parts.push(shape("polygon", { class: "beam", points: wedge, fill: colour("alice"), opacity: 0.3 }));
      }
      if (truth.length) {
        const [x, y] = truth.at(-1);
        parts.push(
          shape("polyline", { class: "true", points: points(truth), fill: "none", stroke: colour("bob"), "stroke-width": 0.15 }),
          shape("rect", { x: rounded(x - 2.2), y: rounded(-y - 0.9), width: 4.4, height: 1.8, rx: 0.5, fill: colour("bob") }),
        );
      }
      parts.push(...sensed.map(([x, y]) => shape("circle", { class: "sensed", cx: rounded(x), cy: rounded(-y), r: 0.25, fill: sensedPaint })));
      if (surface_m) parts.push(...marker(surface_m, "surface", colour(latest.is_spoofing ? "eve" : "idle")));
      map.setAttribute("viewBox", `${-0.9 * farM} ${-farM} ${2.3 * farM} ${farM + 1.5}`);
      update(map, ...parts, ...marker([0, 0], "unit", colour("alice")));
      const known = surface_m ? [swatch(colour("bob"), "true")] : [];
      const shown = beam === null ? [] : [swatch(sensedPaint, "sensed")];
      update(box.legend, ...known, ...shown, swatch(`${colour("alice")}55`, beam === null ? "bearing" : "beam", "area"));
    },
  };
}

function lanes(middlesM) {
  if (!middlesM.length) return [];
  const halfM = (middlesM[1] - middlesM[0]) / 2;
  const [nearM, farM] = [middlesM[0] - halfM, middlesM.at(-1) + halfM];
  const stripe = (y) =>
    shape("line", { x1: -500, x2: 500, y1: -y, y2: -y, stroke: colour("idle"), "stroke-width": 0.1, "stroke-dasharray": "2 2" });
  return [
    shape("rect", { x: -500, y: -farM, width: 1000, height: farM - nearM, fill: colour("line"), opacity: 0.6 }),
    ...middlesM.slice(1).map((middleM, n) => stripe((middleM + middlesM[n]) / 2)),
  ];
}

const marker = ([x, y], name, paint) => [
  shape("rect", { x: x - 1, y: -y - 0.3, width: 2, height: 0.6, fill: paint }),
  shape("text", { x: x + 1.6, y: -y + 0.8, fill: paint, "font-size": 1.7, style: "text-anchor: start; stroke-width: 0" }, name),
];
