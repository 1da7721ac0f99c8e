// One table of commands makes the keys, the buttons' actions and the help. The keys are the window's.

import { byId, clamp, element, setText } from "./dom.js";
import { MOST_TIME_ZOOM } from "./player.js";
import { HOME } from "./projection.js";

const NUDGE_PX = 30;
const HINT_MS = 1500;
const HINT_MS_PER_LETTER = 50;

/** @param {import("./player.js").Player} player @param {import("./stage.js").Stage} stage */
export function bindCommands(player, stage) {
  const help = /** @type {HTMLDialogElement} */ (byId("keys"));
  /** @param {number} frames */
  const step = (frames) => () => player.seek(player.frame + frames);
  /** @param {number} direction */
  const goToRun = (direction) => () => player.show(player.runs[player.runs.indexOf(player.run) + direction]);
  /** @param {number} factor */
  const zoomTime = (factor) => () => player.set({ timeZoom: clamp(player.timeZoom * factor, 1, MOST_TIME_ZOOM) });
  const toggleGhost = () =>
    player.set({ other: player.other ?? player.relative, isGhost: !player.other || !player.isGhost });
  const toggleTheme = () => player.set({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  /** A key, a title, what it does, and perhaps the id of its button. @type {[string, string, () => void, string?][]} */
  const commands = [
    ["Space", "Play or pause", () => player.toggle(), "play"],
    ["Left", "Step back", step(-1), "back"],
    ["Right", "Step forward", step(1), "forward"],
    ["Shift+Left", "Ten frames back", step(-10)],
    ["Shift+Right", "Ten frames forward", step(10)],
    ["Home", "First frame", () => player.seek(0), "start"],
    ["End", "Last frame", () => player.seek(player.last)],
    ["-", "Slower", () => player.changeSpeed(-1)],
    ["=", "Faster", () => player.changeSpeed(1)],
    ["L", "Loop", () => player.set({ loops: !player.loops }), "loop"],
    ["I", "Set the in point", () => player.mark(0)],
    ["O", "Set the out point", () => player.mark(1)],
    ["Shift+I", "Clear the in and out points", () => player.set({ points: [-Infinity, Infinity] })],
    ["Z", "Zoom the timeline in", zoomTime(2)],
    ["Shift+Z", "Zoom the timeline out", zoomTime(0.5)],
    [",", "Previous marker", () => player.goToMarker(-1)],
    [".", "Next marker", () => player.goToMarker(1)],
    ["PageUp", "Previous run", goToRun(-1)],
    ["PageDown", "Next run", goToRun(1)],
    ["C", "Compare with the parent", () => player.set({ other: player.other ? undefined : player.relative })],
    ["Shift+C", "Show as a ghost", toggleGhost],
    ["[", "Previous camera", () => player.changeCamera(-1)],
    ["]", "Next camera", () => player.changeCamera(1)],
    ["0", "Reset the camera", () => player.set({ orbit: HOME }), "home"],
    ["A", "Move the camera left", () => stage.drag(NUDGE_PX, 0, false)],
    ["D", "Move the camera right", () => stage.drag(-NUDGE_PX, 0, false)],
    ["W", "Move the camera up", () => stage.drag(0, NUDGE_PX, false)],
    ["S", "Move the camera down", () => stage.drag(0, -NUDGE_PX, false)],
    ["E", "Zoom in", () => stage.zoom(1.25)],
    ["Q", "Zoom out", () => stage.zoom(0.8)],
    ["T", "Light or dark", toggleTheme, "theme"],
    ["F1", "Keys and mouse", () => help.showModal(), "help"],
  ];
  for (const [key, title, action, id] of commands) {
    byId("commands").append(element("div", {}, element("kbd", {}, key), title));
    if (id) Object.assign(byId(id), { onclick: action, title: `${title} (${key})` }).setAttribute("aria-label", title);
  }
  byId("close").onclick = () => help.close();
  document.onkeydown = (event) => {
    const name = chordOf(event);
    const target = /** @type {HTMLElement} */ (event.target);
    const isListKey = target.matches("select") && /Space|Left|Right|Home|End|Page/.test(name);
    const isPress = target.matches("button, input, summary") && name === "Space";
    const command = commands.find(([key]) => key === name);
    // Some layouts type a bracket with Alt, or with AltGr, which Windows reports as Ctrl and Alt.
    const isBrowsers = event.metaKey || (event.altKey ? !"[]".includes(name) : event.ctrlKey);
    if (!command || isBrowsers || isListKey || isPress || help.open) return;
    event.preventDefault();
    command[2]();
  };
  // After the mouse has used a control, Space plays again. The keyboard keeps its place.
  let isPointing = false;
  addEventListener("pointerdown", () => {
    isPointing = true;
  });
  addEventListener("keydown", () => {
    isPointing = false;
  });
  for (const type of ["click", "change"]) {
    addEventListener(type, ({ target }) => {
      const isControl = target instanceof Element && target.closest(type === "click" ? "button, summary" : "*");
      if (isPointing && isControl && !help.open) stage.root.focus({ preventScroll: true });
    });
  }
}

/** As the window names it. A symbol counts by itself, since some layouts need Shift for it.
 * @param {KeyboardEvent} event */
function chordOf({ key, shiftKey }) {
  const name = { " ": "Space", "+": "=", "?": "F1" }[key] ?? key.replace("Arrow", "");
  return `${shiftKey && /^[a-z]+$/i.test(key) ? "Shift+" : ""}${name.length === 1 ? name.toUpperCase() : name}`;
}

/** A finger cannot hover, so a tap shows what the mouse would have been told. */
export function explainOnTouch() {
  const hint = byId("hint");
  let timer = 0;
  addEventListener("pointerup", ({ target, pointerType }) => {
    const owner = target instanceof Element ? target.closest("button[title], label[title]") : null;
    if (pointerType !== "touch") return;
    // A button's title also names its key, which a phone lacks.
    const text = owner?.getAttribute("aria-label") ?? owner?.getAttribute("title") ?? "";
    setText(hint, text);
    clearTimeout(timer);
    if (!owner) return;
    const { left, right, top, bottom } = owner.getBoundingClientRect();
    const [width, height] = [hint.offsetWidth, hint.offsetHeight];
    hint.style.left = `${clamp((left + right - width) / 2, 4, innerWidth - width - 4)}px`;
    hint.style.top = `${top > height + 8 ? top - height - 4 : bottom + 4}px`;
    timer = setTimeout(() => setText(hint, ""), HINT_MS + HINT_MS_PER_LETTER * text.length);
  });
}
