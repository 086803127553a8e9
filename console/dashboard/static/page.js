// The frame around a view: the link to the run, the header, the banner and the playback controls.
//
// A view is a module whose default export is called with the page's <main> and a function that sends a request.
// It returns { clear(), take(snapshot), draw(snapshot) }. `take` sees every snapshot, `draw` only the latest of
// each frame, and `clear` comes when playback jumps. `draw` returns the banner: { tone, headline, detail,
// figures }, where tone is idle, good, warning or alarm, and each figure is [value, label].

import { follow } from "./controls.js";
import { element, update } from "./dom.js";

const SILENCE_MS = 5000;

const part = (id) => document.getElementById(id);
const socket = new WebSocket(new URL("live", location).href.replace("http", "ws"));
const isOpen = () => socket.readyState === WebSocket.OPEN;
const send = (request) => isOpen() && socket.send(JSON.stringify(request));
const setSeek = follow(part("seek"), (airS) => send({ seek_s: airS }));

let view, latest, isDue, isDrawing, silence;
let arrivals = Promise.resolve();

Bokeh.set_log_level("warn");
part("play").onclick = () => send({ paused: !latest.playback.is_paused });
socket.onmessage = ({ data }) => inTurn(() => receive(JSON.parse(data)));
socket.onclose = () => inTurn(end);
addEventListener("resize", () => redraw()); // a paused or finished run sends nothing that would

/** Messages keep their order while the view loads. */
function inTurn(step) {
  arrivals = arrivals.then(step).catch((error) => {
    update(part("notice"), `The page failed: ${error.message}`);
    reportError(error);
  });
}

async function receive({ snapshots = [], refused }) {
  if (refused) update(part("notice"), `Refused: ${refused}`);
  for (const snapshot of snapshots) {
    view ??= await mount(snapshot.view);
    if (snapshot.playback?.cut !== latest?.playback?.cut) view.clear();
    if (!snapshot.playback?.is_repeat) view.take(snapshot);
    latest = snapshot;
  }
  if (latest?.playback?.is_waiting) send({ paused: false });
  if (snapshots.length) watchForSilence();
  redraw();
}

/** A run that hangs must not look like one that is well. */
function watchForSilence() {
  const mark = (isStale) => {
    part("banner").classList.toggle("stale", isStale);
    update(part("notice"), isStale ? "Nothing new is coming from the run." : "");
  };
  clearTimeout(silence);
  if (part("banner").classList.contains("stale")) mark(false);
  if (latest.state === "running" && !latest.playback) silence = setTimeout(() => mark(true), SILENCE_MS);
}

async function mount(name) {
  const root = document.querySelector("main");
  root.className = name;
  return (await import(`./${encodeURIComponent(name)}.js`)).default(root, send);
}

function end() {
  clearTimeout(silence);
  update(part("notice"), latest?.state === "finished" ? "The run has ended." : "No longer connected to the run.");
  if (!latest) {
    update(part("headline"), "The run is over");
    update(part("detail"), "To play it back, give its folder to plsbench dashboard.");
  }
  redraw();
}

/** A hidden tab gets no frames, and a slow one draws less often. Neither falls behind. */
async function redraw() {
  isDue = Boolean(latest);
  if (isDrawing) return;
  isDrawing = true;
  try {
    while (isDue) {
      await new Promise(requestAnimationFrame);
      const began = performance.now();
      isDue = false;
      draw();
      await new Promise(requestAnimationFrame);
      // It rests for as long as it painted, so that the controls answer on a slow machine too.
      await new Promise((resume) => setTimeout(resume, performance.now() - began));
    }
  } finally {
    isDrawing = false;
  }
}

function draw() {
  const { label, source, state, air_s, duration_s, playback } = latest;
  const banner = view.draw(isOpen() ? latest : { ...latest, controls: [] });
  // A frozen green banner would claim that all is well.
  const isStale = !isOpen() && state !== "finished";
  const { tone, headline, detail } = isStale
    ? { tone: "idle", headline: "Disconnected", detail: "This is the last that the run showed." }
    : banner;
  part("banner").dataset.tone = tone;
  part("detail").title = detail;
  update(part("headline"), headline);
  update(part("detail"), detail);
  update(part("figures"), ...banner.figures.map(([value, name]) => element("div", {}, element("b", {}, value), name)));
  update(part("label"), label);
  update(part("source"), playback ? `${source}, played back` : source);
  update(part("clock"), `${air_s.toFixed(1)} of ${duration_s.toLocaleString("en-US", { maximumFractionDigits: 1 })} s`);
  part("source").hidden = false;
  part("playback").hidden = !(playback && isOpen());
  if (playback) {
    update(part("play"), playback.is_paused ? "Play" : "Pause");
    part("seek").max = Math.ceil(10 * playback.end_s) / 10;
    setSeek(air_s);
  }
}
