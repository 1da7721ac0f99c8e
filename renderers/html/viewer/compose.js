// From layers to a drawing, and from two drawings to one with a ghost.

import { ghostPicture } from "./pictures.js";
import { reelAt } from "./reel.js";

const GHOST_TINT = [1, 0.62, 0.2];
const GHOST_TINT_SHARE = 0.45;
const GHOST_OPACITY = 0.5;

/** The parts of a frame, in the order of painting.
 * @param {Run} run @param {number} frame @param {string} camera @param {Theme} theme @param {string[]} overlays */
export async function drawingOf(run, frame, camera, theme, overlays) {
  const [reel, moment, share] = await reelAt(run, frame);
  const layers = reel.head.views[`${run.cameras.includes(camera) ? camera : run.cameras[0]}/${theme}`];
  const scripts = [0, layers[""], ...overlays.map((name) => layers[name])].map((layer) => reel.script(layer, moment));
  const removed = new Set(scripts.flatMap((script) => script.removed.map(String)));
  const parts = scripts
    .flatMap((script, layer) => script.added.filter((_, index) => !removed.has(`${layer},${index}`)))
    .filter(([slot]) => reel.isShown(slot, moment))
    .sort((a, b) => a[1] - b[1])
    .map(([slot]) => reel.part(slot, moment, share));
  return Promise.all(parts);
}

/** @param {Part[]} parts @param {Style["kind"]} kind */
export function allOf(parts, kind) {
  return parts.filter((part) => part.style.kind === kind);
}

/** Of a kind that a drawing has once. A later layer's wins. @param {Part[]} parts @param {Style["kind"]} kind */
export function oneOf(parts, kind) {
  return allOf(parts, kind).pop();
}

/** Adds the bodies of `other` that are not where `parts` has them. @param {Part[]} parts @param {Part[]} other */
export function withGhost(parts, other) {
  const bodies = parts.filter((part) => part.style.isBody);
  const ghosts = other
    .filter((part) => part.style.isBody)
    .map((part) => {
      if (part.picture) {
        const shown = bodies.find((body) => body.picture)?.picture;
        const picture = ghostPicture(part.picture, shown, GHOST_TINT, GHOST_TINT_SHARE);
        return { ...part, picture, colors: [[part.colors[0][0] * GHOST_OPACITY]] };
      }
      const isApart = part.points.map(
        (_, row) => !bodies.some((body) => body.points.some((_, at) => coincide(part, row, body, at))),
      );
      /** @param {Vector[]} rows */
      const apart = (rows) => rows.filter((_, row) => isApart[row]);
      const colors = apart(part.colors).map((color) => [
        ...GHOST_TINT.map((tint, at) => color[at] + (tint - color[at]) * GHOST_TINT_SHARE),
        color[3] * GHOST_OPACITY,
      ]);
      return { ...part, points: apart(part.points), sizes: apart(part.sizes), axes: apart(part.axes), colors };
    });
  return [...parts, ...ghosts];
}

/** To within what storing two runs can put between equal shapes.
 * @param {Part} a @param {number} aRow @param {Part} b @param {number} bRow */
function coincide(a, aRow, b, bRow) {
  /** @param {"points" | "sizes" | "axes"} name @param {number} reach */
  const isNear = (name, reach) =>
    a[name][aRow]?.length === b[name][bRow]?.length &&
    (a[name][aRow] ?? []).every((value, at) => Math.abs(value - b[name][bRow][at]) <= reach);
  return isNear("points", a.unit + b.unit) && isNear("sizes", a.unit + b.unit) && isNear("axes", 0.02);
}
