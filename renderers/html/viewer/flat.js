// 2D drawings, on a canvas.

import { oneOf } from "./compose.js";
import { cssColor } from "./dom.js";
import { REFERENCE_HEIGHT_PX } from "./projection.js";

/** @param {CanvasRenderingContext2D} pen @param {Part[]} parts
 * @param {import("./projection.js").Projection} projection @param {Vector} backdrop */
export function paintFlat(pen, parts, projection, backdrop) {
  const { width, height, worldPerPx, bounds } = projection;
  pen.save();
  pen.fillStyle = cssColor(oneOf(parts, "surround")?.colors[0] ?? backdrop);
  pen.fillRect(0, 0, width, height);
  const cornersPx = [0, 2].flatMap((at) => projection.toPixel([bounds[at], bounds[at + 1], 0]));
  pen.beginPath();
  pen.rect(...rectangle(cornersPx.map(Math.round)));
  pen.clip();
  pen.fillStyle = cssColor(oneOf(parts, "background")?.colors[0] ?? backdrop);
  pen.fill();
  const [x, y] = projection.toPixel([0, 0, 0]);
  pen.setTransform(1 / worldPerPx, 0, 0, -1 / worldPerPx, x, y);
  pen.lineJoin = "round";
  for (const { style, points, sizes, colors, picture } of parts) {
    for (const [row, shape] of points.entries()) {
      pen.beginPath();
      if (style.kind === "discs") {
        pen.arc(shape[0], shape[1], Math.max(sizes[row][0], 0), 0, 2 * Math.PI);
        pen.fillStyle = cssColor(colors[row]);
        pen.fill();
      } else if (style.kind === "polygons") {
        for (let at = 0; at < shape.length; at += 2) pen.lineTo(shape[at], shape[at + 1]);
        pen.closePath();
        pen.fillStyle = pen.strokeStyle = cssColor(colors[row]);
        pen.fill();
        pen.lineWidth = 0.6 * worldPerPx; // A fringe, so that polygons that touch show no seam.
        if (colors[row][3] > 0.99) pen.stroke();
      } else if (style.kind === "lines") {
        pen.lineWidth = Math.max((style.widthPx * height) / REFERENCE_HEIGHT_PX, 1) * worldPerPx;
        strokeLine(pen, shape, colors[row], style);
      } else if (picture) {
        pen.globalAlpha = Math.min(colors[row][0], 1);
        pen.imageSmoothingEnabled = style.isSmooth;
        pen.drawImage(picture, ...rectangle(shape));
        pen.globalAlpha = 1;
      }
    }
  }
  pen.restore();
}

/** @param {Vector} sides @returns {[number, number, number, number]} */
function rectangle([left, bottom, right, top]) {
  return [left, bottom, right - left, top - bottom];
}

/** A line with a colour per point is stroked in stretches of about one colour.
 * @param {CanvasRenderingContext2D} pen @param {Vector} points @param {Vector} colors @param {Style} style */
function strokeLine(pen, points, colors, { dimensions, isShaded }) {
  const count = points.length / dimensions;
  pen.lineCap = isShaded ? "butt" : "round";
  for (let [index, start] = [0, 0]; index < count; index++) {
    const [x, y] = [points[index * dimensions], points[index * dimensions + 1]];
    pen.lineTo(x, y);
    const differs = isShaded && [0, 1, 2, 3].some((at) => Math.abs(colors[4 * index + at] - colors[start + at]) > 0.03);
    if (differs || index === count - 1) {
      pen.strokeStyle = cssColor(colors, start);
      pen.stroke();
      pen.beginPath();
      pen.moveTo(x, y);
      start = 4 * index;
    }
  }
}
