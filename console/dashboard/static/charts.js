// Charts that can be read from the back of a room, drawn by BokehJS.

import { add, colour, remPx } from "./dom.js";

/** The air time that a chart of the whole run shows. The server keeps as much for a browser that comes late. */
export const HISTORY_S = 60;

const LABEL_REM = 4.5;
const MOST_LABELS = 6;

export class Chart {
  #marks = new Map();

  constructor(parent, { xUnit = "", yTicks = 4 } = {}) {
    this.plot = Bokeh.Plotting.figure({
      x_range: new Bokeh.Range1d({ start: 0, end: 1 }),
      y_range: new Bokeh.Range1d({ start: 0, end: 1 }),
      sizing_mode: "stretch_both",
      tools: [],
      toolbar_location: null,
      background_fill_color: null,
      border_fill_color: null,
      outline_line_color: null,
    });
    for (const axis of [...this.plot.xaxes, ...this.plot.yaxes]) {
      axis.setv({
        axis_line_color: null,
        major_tick_line_color: null,
        minor_tick_line_color: null,
        major_tick_out: 0,
        major_label_text_color: colour("muted"),
        major_label_text_font: getComputedStyle(document.body).fontFamily,
      });
    }
    for (const grid of this.plot.center) grid.grid_line_color = colour("line");
    if (yTicks) this.plot.yaxes[0].ticker.desired_num_ticks = yTicks;
    else this.plot.yaxes[0].visible = this.plot.center.find(({ dimension }) => dimension === 1).visible = false;
    if (xUnit) this.plot.xaxes[0].formatter = new Bokeh.PrintfTickFormatter({ format: `%.6g ${xUnit}` });
    const holder = add(parent, "div", { class: "chart" });
    new ResizeObserver(() => {
      const labels = Math.floor(holder.clientWidth / remPx() / LABEL_REM);
      this.plot.xaxes[0].ticker.desired_num_ticks = Math.min(Math.max(labels, 2), MOST_LABELS);
      this.#fit();
    }).observe(holder);
    this.#fit();
    Bokeh.Plotting.show(this.plot, add(holder, "div"));
  }

  ranges([left, right], [bottom, top]) {
    this.plot.x_range.setv({ start: left, end: right });
    this.plot.y_range.setv({ start: bottom, end: top });
  }

  /** NaN leaves a gap. `width` is in rem. A mark's style is fixed by the first call with its `name`. */
  line(name, x, y, paint, { width = 0.14, dash = "solid" } = {}) {
    const style = { line_color: paint, line_dash: dash === "dashed" ? [10, 8] : dash, line_join: "round" };
    this.#draw(name, "line", { x, y }, style, { line_width: width });
  }

  dots(name, x, y, paint, { size = 0.6, marker = "circle" } = {}) {
    this.#draw(name, "scatter", { x, y }, { color: paint, marker }, { size });
  }

  /** Each box is [left, right, bottom, top]. */
  boxes(name, boxes, paint, { alpha = 1, outline = null } = {}) {
    const sides = ["left", "right", "bottom", "top"].map((side, n) => [side, boxes.map((box) => box[n])]);
    const style = { fill_color: paint, fill_alpha: alpha, line_color: outline };
    this.#draw(name, "quad", Object.fromEntries(sides), style, { line_width: 0.1 });
  }

  /** Shade stretches of time, each with `start_s` and `end_s`, between two shares of the chart's height. */
  stretches(name, stretches, nowS, paint, { alpha = 0.25, heights = [0, 1] } = {}) {
    const { start, end } = this.plot.y_range;
    const [bottom, top] = heights.map((share) => start + share * (end - start));
    const shortestS = this.plot.x_range.span / 400; // so that a brief one still shows
    const box = ({ start_s, end_s }) => [start_s, Math.max(end_s ?? nowS, start_s + shortestS), bottom, top];
    this.boxes(name, stretches.map(box), paint, { alpha });
  }

  erase(name) {
    this.#marks.get(name).renderer.data_source.clear();
  }

  #draw(name, glyph, data, style, sizesRem) {
    if (!this.#marks.has(name)) {
      const fields = Object.fromEntries(Object.keys(data).map((field) => [field, { field }]));
      const source = new Bokeh.ColumnDataSource({ data });
      this.#marks.set(name, { renderer: this.plot[glyph]({ ...fields, ...style, source }), sizesRem });
      this.#fit();
    }
    this.#marks.get(name).renderer.data_source.data = data;
  }

  #fit() {
    const rem = remPx();
    const px = (size) => Math.round(size * rem);
    this.plot.setv({ min_border_left: px(2.8), min_border_right: px(1.5), min_border_top: px(0.5), min_border_bottom: 0 });
    for (const axis of [...this.plot.xaxes, ...this.plot.yaxes]) {
      axis.setv({ major_label_text_font_size: `${px(0.95)}px`, major_label_standoff: px(0.35) });
    }
    for (const { renderer, sizesRem } of this.#marks.values()) {
      for (const [property, size] of Object.entries(sizesRem)) renderer.glyph[property] = size * rem;
    }
  }
}

/** The latest points of a line. Of those within one `stepS`, it keeps the highest. */
export class Series {
  times = [];
  values = [];

  constructor(spanS, stepS = 0) {
    Object.assign(this, { spanS, stepS });
  }

  extend(times, values) {
    times.forEach((time, n) => {
      const value = values[n] ?? NaN;
      const isSameStep = this.stepS && Math.floor(time / this.stepS) === Math.floor(this.times.at(-1) / this.stepS);
      if (isSameStep && !(value > this.values.at(-1))) return;
      this.times.splice(this.times.length - Number(isSameStep), 1, time);
      this.values.splice(this.values.length - Number(isSameStep), 1, value);
    });
    const stale = this.times.findIndex((time) => time >= this.times.at(-1) - this.spanS);
    this.times.splice(0, stale);
    this.values.splice(0, stale);
  }

  /** As a chart takes them. What is off the scale stays in view, at its edge. */
  points([low, high] = [-Infinity, Infinity]) {
    const margin = Number.isFinite(high - low) ? (high - low) / 50 : 0;
    return [[...this.times], this.values.map((value) => Math.min(Math.max(value, low + margin), high - margin))];
  }
}

/** The series of that name in a Map, begun if need be. */
export function remembered(memory, name, ...spans) {
  if (!memory.has(name)) memory.set(name, new Series(...spans));
  return memory.get(name);
}

/** A short run is shown whole, and a long one scrolls. */
export function timeRange({ air_s, duration_s }) {
  const end = Math.max(air_s, Math.min(duration_s, HISTORY_S));
  return [Math.max(end - HISTORY_S, 0), end];
}
