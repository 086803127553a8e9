// The simulated room from above. A click, a drag or an arrow key moves Eve.

import { add, capitalized, colour, remPx, shape, update } from "./dom.js";

const KEY_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SMALLEST_SIDE_M = 4;

export function roomMap(parent, paintOf, send) {
  const map = shape("svg", { class: "room", tabindex: 0, role: "application", "aria-label": "Room" });
  add(parent, "div", { class: "chart" }).append(map);
  let centre, pxPerM, gridM, eve, size, fitted;

  const toPx = ([x, y]) => [size[0] / 2 + (x - centre[0]) * pxPerM, size[1] / 2 - (y - centre[1]) * pxPerM];
  const isInside = (place) => toPx(place).every((px, axis) => px >= 0 && px <= size[axis]);
  const move = (place) => send({ eve_position_m: place.map((metres) => Math.round(metres * 100) / 100) });

  function fit(places) {
    const bounds = [0, 1].map((axis) => [Math.min, Math.max].map((pick) => pick(...places.map((p) => p[axis]))));
    centre = bounds.map(([low, high]) => (low + high) / 2);
    pxPerM = Math.min(...bounds.map(([low, high], axis) => size[axis] / Math.max(1.45 * (high - low), SMALLEST_SIDE_M)));
    const finestM = remPx() / pxPerM;
    gridM = [1, 2, 5, 10].map((step) => step * 10 ** Math.floor(Math.log10(finestM))).find((side) => side >= finestM);
    fitted = String(size);
  }

  map.onpointerdown = map.onpointermove = (event) => {
    if (!eve || event.buttons !== 1) return;
    const { left, top } = map.getBoundingClientRect();
    const within = (px, axis) => Math.min(Math.max(px, remPx()), size[axis] - remPx()) - size[axis] / 2;
    const [right, down] = [event.clientX - left, event.clientY - top].map(within);
    move([centre[0] + right / pxPerM, centre[1] - down / pxPerM]);
  };
  map.onkeydown = ({ key }) => {
    if (eve && key in KEY_STEPS) move(eve.map((metres, axis) => metres + (KEY_STEPS[key][axis] * gridM) / 4));
  };

  function grid() {
    const origin = toPx([0, 0]);
    const step = gridM * pxPerM;
    const along = (axis) => Array.from({ length: size[axis] / step + 2 }, (_, n) => (origin[axis] % step) + n * step);
    const d = [...along(0).map((x) => `M${x} 0V${size[1]}`), ...along(1).map((y) => `M0 ${y}H${size[0]}`)].join("");
    return shape("path", { d, stroke: colour("line") });
  }

  function marker(name, place, isSending, isLabelAbove) {
    const [[x, y], rem, paint] = [toPx(place), remPx(), paintOf(name)];
    const ring = (n) =>
      shape("circle", { r: (0.6 + 0.8 * n) * rem, fill: "none", stroke: paint, "stroke-width": 0.16 * rem, opacity: 1 - n / 4 });
    const label = shape("text", { y: (isLabelAbove ? -0.85 : 1.55) * rem, fill: paint }, capitalized(name));
    const rings = isSending ? [1, 2, 3].map(ring) : [];
    return shape("g", { transform: `translate(${x} ${y})` }, ...rings, shape("circle", { r: 0.5 * rem, fill: paint }), label);
  }

  /** `places` maps each name to metres. Returns the side of the grid's squares. */
  return (places, eveName, { isSending, isMovable }) => {
    size = [map.clientWidth, map.clientHeight];
    const all = Object.values(places);
    if (fitted !== String(size) || !all.every(isInside)) fit(all);
    eve = isMovable && places[eveName];
    map.classList.toggle("movable", Boolean(eve));
    const markers = Object.entries(places).map(([name, place]) =>
      marker(name, place, isSending && name === eveName, place[1] > centre[1]),
    );
    update(map, grid(), ...markers);
    return gridM;
  };
}
