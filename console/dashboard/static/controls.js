// The attacker's controls. They show what the run says is so, which may lag a request.

import { add, element, signed, update } from "./dom.js";

const HOLD_MS = 1000; // how long a slider stays where it was put, while the run catches up

/** Returns a function of whether the attack is on, and whether the run heeds the switch. */
export function attackSwitch(parent, send) {
  const button = add(parent, "button", { role: "switch", "aria-label": "Attack" });
  button.onclick = () => send({ attack: button.ariaChecked !== "true" });
  return (isOn, isHeeded) => {
    button.ariaChecked = String(isOn);
    button.disabled = !isHeeded;
    update(button, isOn ? "Attack is on" : "Attack is off");
  };
}

/** Returns a function that sets the slider, unless a hand is on it. */
export function follow(slider, onInput) {
  let heldUntil = 0;
  slider.oninput = () => {
    heldUntil = performance.now() + HOLD_MS;
    onInput(slider.valueAsNumber);
  };
  return (value) => {
    if (performance.now() > heldUntil && !slider.matches(":active")) slider.value = value;
  };
}

export function powerSlider(parent, send) {
  const slider = element("input", { type: "range", min: -40, max: 20, step: 1, "aria-label": "Eve's power" });
  const readout = element("output");
  parent.append(element("div", { class: "row" }, "Power", slider, readout));
  const set = follow(slider, (powerDb) => send({ eve_power_db: powerDb }));
  return (powerDb, isHeeded) => {
    set(powerDb);
    slider.disabled = !isHeeded;
    update(readout, `${signed(powerDb)} dB`);
  };
}
