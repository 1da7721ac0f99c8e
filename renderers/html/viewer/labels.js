// Labels over a drawing. They stay inside the picture and clear of each other, as in renderers/labels.py.

import { allOf } from "./compose.js";
import { clamp, cssColor } from "./dom.js";

/** Later labels choose their places first. @param {CanvasRenderingContext2D} pen @param {Part[]} parts
 * @param {import("./projection.js").Projection} projection @param {number} density Pixels in a CSS pixel. */
export function paintLabels(pen, parts, projection, density) {
  /** Centres and half sizes. @type {Vector[]} */
  const taken = [];
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const { style, text, points, colors } of allOf(parts, "label").reverse()) {
    const smallestPx = (style.hasPlate ? 10 : 8) * density;
    const fontPx = Math.max(style.sizePx * projection.textScale, smallestPx);
    pen.font = `${fontPx}px system-ui, sans-serif`;
    const halfWidth = Math.min(
      pen.measureText(text).width / 2 + (style.hasPlate ? 0.4 * fontPx : 0),
      projection.width / 2,
    );
    const halfHeight = (style.hasPlate ? 0.74 : 0.5) * fontPx;
    const [wantedX, wantedY] = projection.toPixel(points[0]);
    const x = clamp(wantedX, halfWidth, projection.width - halfWidth);
    const y = (style.hasPlate ? [0, -1, 1, -2, 2] : [0])
      .map((lines) => clamp(wantedY + lines * (2 * halfHeight + 2), halfHeight, projection.height - halfHeight))
      .find((y) =>
        taken.every((box) => Math.abs(box[0] - x) >= box[2] + halfWidth || Math.abs(box[1] - y) >= box[3] + halfHeight),
      );
    const isInView = Math.abs(wantedX - x) <= halfWidth + 3 * fontPx && Math.abs(wantedY - (y ?? NaN)) <= 5 * fontPx;
    if (!text || y === undefined || !isInView) continue;
    taken.push([x, y, halfWidth, halfHeight]);
    if (style.hasPlate) {
      pen.fillStyle = cssColor(colors[0], 4);
      pen.beginPath();
      pen.roundRect(x - halfWidth, y - halfHeight, 2 * halfWidth, 2 * halfHeight, 0.4 * fontPx);
      pen.fill();
    }
    pen.fillStyle = cssColor(colors[0]);
    pen.fillText(text, x, y + 0.05 * fontPx, 2 * halfWidth);
  }
}
