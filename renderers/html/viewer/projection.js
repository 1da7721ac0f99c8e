// Between the world and a picture's pixels, as in sim/core/drawing/projection.py.

import { oneOf } from "./compose.js";
import { clamp } from "./dom.js";

export const REFERENCE_HEIGHT_PX = 720;
/** @type {Orbit} */
export const HOME = { yawDeg: 0, pitchDeg: 0, zoom: 1, pan: [0, 0, 0] };
const DEGREE = Math.PI / 180;

/** @param {Vector} a @param {Vector} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {Vector} a @param {Vector} b */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @param {Vector} a @param {number} factor */
const scaled = (a, factor) => a.map((value) => value * factor);
/** @param {Vector} a */
export const unit = (a) => scaled(a, 1 / (Math.hypot(...a) || 1));
/** @param {Vector} a @param {Vector} b @param {number} factor */
export const plus = (a, b, factor = 1) => a.map((value, at) => value + factor * b[at]);

export class Projection {
  /** @param {Part[]} parts @param {number} width @param {number} height @param {Orbit} orbit */
  constructor(parts, width, height, orbit) {
    this.width = width;
    this.height = height;
    const camera = oneOf(parts, "camera");
    this.isFlat = !camera;
    this.isFixed = Boolean(camera && !camera.style.canOrbit);
    /** Left, bottom, right and top, in 2D. */
    this.bounds = oneOf(parts, "bounds")?.points[0] ?? [0, 0, 1, 1];
    const [left, bottom, right, top] = this.bounds;
    this.worldPerPx = Math.max((right - left) / width, (top - bottom) / height) / orbit.zoom;
    this.eye = [(left + right) / 2 + orbit.pan[0], (bottom + top) / 2 + orbit.pan[1], 1];
    /** The right, up and forward directions. */
    this.axes = [
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, -1],
    ];
    let [halfHeight, distance] = [(this.worldPerPx * height) / 2, 1];
    if (camera) {
      [this.eye, this.axes, distance] = place(camera, this.isFixed ? HOME : orbit);
      const widening = Math.max(1, (camera.style.minAspect * height) / width);
      halfHeight = Math.tan((camera.style.fovyDeg * DEGREE) / 2) * widening;
      this.worldPerPx = (2 * halfHeight * distance) / height;
    }
    const aspect = camera ? camera.style.minAspect : (right - left) / (top - bottom);
    /** Text follows the scene, which does not fill the height of a narrow picture. */
    this.textScale = Math.min(height, width / aspect) / REFERENCE_HEIGHT_PX;
    const [x, y, z] = this.axes.map((axis) => [...axis, -dot(axis, this.eye)]);
    const isParallel = !camera || camera.style.isOrthographic;
    const depths = isParallel ? [scaled(z, 1 / 50), [0, 0, 0, distance]] : [plus(z, [0, 0, 0, -0.04 * distance]), z];
    /** Four rows. Clip y points up. */
    this.clipFromWorld = [scaled(x, height / width / halfHeight), scaled(y, 1 / halfHeight), ...depths];
  }

  /** From the top left, or NaN behind the camera. @param {Vector} point In 3D. */
  toPixel(point) {
    const [x, y, , w] = this.clipFromWorld.map((row) => dot(row, point) + row[3]);
    return w > 1e-9 ? [((1 + x / w) * this.width) / 2, ((1 - y / w) * this.height) / 2] : [NaN, NaN];
  }
}

/** The eye, the axes and the distance to the target.
 * @param {Part} camera @param {Orbit} orbit @returns {[Vector, Vector[], number]} */
function place(camera, orbit) {
  const target = camera.points[0].slice(3);
  const gaze = plus(target, camera.points[0], -1);
  const distance = Math.hypot(...gaze) || 1;
  const forward = unit(gaze);
  let right = cross(forward, camera.axes[0]);
  if (Math.hypot(...right) < 1e-6) right = cross(forward, [0, 1, 0]);
  right = unit(right);
  const up = cross(right, forward);
  const elevation = Math.asin(clamp(-forward[2], -1, 1));
  const pitch = clamp(elevation + orbit.pitchDeg * DEGREE, Math.min(2 * DEGREE, elevation), 90 * DEGREE) - elevation;
  const [cos, sin] = [Math.cos(orbit.yawDeg * DEGREE), Math.sin(orbit.yawDeg * DEGREE)];
  const axes = [
    right,
    plus(scaled(up, Math.cos(pitch)), forward, Math.sin(pitch)),
    plus(scaled(forward, Math.cos(pitch)), up, -Math.sin(pitch)),
  ].map(([x, y, z]) => [x * cos - y * sin, x * sin + y * cos, z]);
  return [plus(plus(target, orbit.pan), axes[2], -distance / orbit.zoom), axes, distance / orbit.zoom];
}
