// Building the page. Strings only ever become text nodes, so nothing in a snapshot is read as markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

/** Replace the children only if they differ, which spares a layout and keeps a selection or a tooltip. */
export function update(node, ...children) {
  const fresh = fill(node.cloneNode(), {}, children);
  if (!fresh.isEqualNode(node)) node.replaceChildren(...fresh.childNodes);
}

/** One of the style sheet's colours, such as "alice" or "alarm". */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const remPx = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** A titled box in the grid's `area`. It has a `note` and a `legend` to `update`. */
export function panel(parent, area, title, noteText = "") {
  const note = element("span", { class: "note clipped" }, noteText);
  const legend = element("span", { class: "legend" });
  const heading = element("div", { class: "heading" }, element("h2", {}, title), note, legend);
  const box = element("section", { class: "panel", "aria-label": title }, heading);
  box.style.gridArea = area;
  parent.append(box);
  return Object.assign(box, { note, legend });
}

export const add = (parent, tag, attributes) => parent.appendChild(element(tag, attributes));

export const swatch = (paint, label, kind = "line") =>
  element("span", {}, element("i", { class: `swatch ${kind}`, style: `background: ${paint}` }), label);

/** A cell is its content, or [content, classes]. Text that may be cut short is whole in a tooltip. */
export function tableRow(cells, tag = "td") {
  const cell = (content, classes = "") =>
    element(tag, { class: classes, ...(classes.includes("clipped") && { title: content }) }, content);
  return element("tr", {}, ...cells.map((entry) => cell(...[entry].flat())));
}

export const whole = (value) => Math.round(value).toLocaleString("en-US").replace("-", "−");

export function signed(value) {
  const rounded = Math.round(value);
  return rounded > 0 ? `+${whole(rounded)}` : whole(rounded || 0);
}

export const capitalized = (name) => name.charAt(0).toUpperCase() + name.slice(1);
