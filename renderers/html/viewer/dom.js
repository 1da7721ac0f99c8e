// The page's elements. Text only ever enters as text nodes, so names and notes cannot become markup.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** Leaves an unchanged text alone, so that it can be selected while the run plays.
 * @param {Element} target @param {string} text */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** A section with nothing in it is hidden. @param {string} id @param {Node[]} children */
export function fill(id, children) {
  byId(id).replaceChildren(...children);
  /** @type {HTMLElement} */ (byId(id).parentElement).hidden = !children.length;
}

/** On a phone, the lists lie below the scene. */
export function showScene() {
  byId("stage").scrollIntoView({ block: "nearest" });
}

/** A row that stands for a marker. @param {Marker} marker @param {() => void} onclick */
export function momentRow({ frame, last, text, tone }, onclick) {
  const texts = [element("b", {}, String(Math.round(frame))), element("span", {}, text)];
  const row = element("button", { className: `moment ${tone}`, onclick }, ...texts);
  Object.assign(row.dataset, { first: frame, last });
  return row;
}

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/** @param {Vector} color Red, green, blue and alpha in 0..1. @param {number} at Where they start. */
export function cssColor(color, at = 0) {
  return `rgb(${255 * color[at]} ${255 * color[at + 1]} ${255 * color[at + 2]} / ${color[at + 3]})`;
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** The index of the last of some rising values that is at most `value`, or `start - 1`.
 * @param {ArrayLike<number>} values @param {number} value */
export function lastUpTo(values, value, start = 0, stop = values.length) {
  let [low, high] = [start, stop];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
