// The stored drawings, as reel.py writes them.

import { unpack } from "./blocks.js";
import { Columns, startsOf } from "./columns.js";
import { clamp, lastUpTo } from "./dom.js";
import { FlippedPictures, patchedPicture } from "./pictures.js";

const JUMP_TOLERANCES = 280;

export class Reel {
  /** @param {ReelHead} head @param {Streams} streams */
  constructor(head, streams) {
    this.head = head;
    this.columns = new Columns(streams);
    this.pictures = new FlippedPictures(head.flips, streams);
    /** The moment of the run, counted from the reel's start, at which each stored one comes on show. */
    this.holdStarts = startsOf(streams.holds);
  }

  /** @param {number} layer @param {number} moment */
  script(layer, moment) {
    const { column, scripts } = this.head.layers[layer];
    return scripts[this.columns.at(column, moment)];
  }

  /** Between two moments, a shape that does not jump moves straight from one to the next.
   * @param {number} index @param {number} moment @param {number} share @returns {Promise<Part>} */
  async part(index, moment, share) {
    const slot = this.head.slots[index];
    const { points, sizes, colors, axes } = slot.fields;
    const part = {
      style: slot.style,
      text: this.head.texts[this.columns.at(slot.text, moment)],
      points: this.rows(points, moment),
      sizes: this.rows(sizes, moment),
      colors: this.rows(colors, moment),
      axes: this.rows(axes, moment),
      unit: points?.unit ?? 0,
      picture: await this.picture(slot, moment),
    };
    const later = share ? this.rows(points, moment + 1) : [];
    if (!later.length || later.length !== part.points.length || later[0].length !== part.points[0].length) return part;
    const laterAxes = this.rows(axes, moment + 1);
    /** @param {Vector} from @param {Vector} to */
    const between = (from, to) => from.map((value, at) => value + share * (to[at] - value));
    for (const [row, now] of part.points.entries()) {
      if (now.some((value, at) => Math.abs(later[row][at] - value) > JUMP_TOLERANCES * part.unit)) continue;
      part.points[row] = between(now, later[row]);
      // A fast wheel would shrink on the straight way.
      if (axes && part.axes[row].every((value, at) => Math.abs(laterAxes[row][at] - value) < 0.7)) {
        part.axes[row] = between(part.axes[row], laterAxes[row]);
      }
    }
    return part;
  }

  /** @param {Field | undefined} field @param {number} moment @returns {Vector[]} */
  rows(field, moment) {
    if (!field) return [];
    const { columns } = this;
    const length = columns.at(field.width, moment);
    return Array.from({ length: columns.at(field.count, moment) }, (_, row) =>
      Array.from({ length }, (_, at) => field.unit * columns.at(field.first + row * field.stride + at, moment)),
    );
  }

  /** A slot's picture, if it has one. @param {Slot} slot @param {number} moment */
  async picture(slot, moment) {
    const { pixels, patches } = slot;
    if (pixels) return this.pictures.at(slot, pixels.first, this.columns.at(pixels.count, moment));
    return patches && patchedPicture(patches.map((column) => this.columns.at(column, moment)));
  }
}

const KEPT_REELS = 12;
/** The one used last comes last. @type {Map<number, Promise<Reel>>} */
const reels = new Map();

/** The reel that shows a frame, or the nearest one that the run has, with the moment in it and the way to the next.
 * @param {Run} run @param {number} frame @returns {Promise<[Reel, number, number]>} */
export async function reelAt(run, frame) {
  const moment = clamp(frame, run.first, run.last) * run.perFrame;
  const [index, start, stop] = run.cuts.find((cut) => moment < cut[2]) ?? run.cuts[0];
  const loading =
    reels.get(index) ?? unpack(index).then(([head, streams]) => new Reel(/** @type {ReelHead} */ (head), streams));
  reels.delete(index);
  reels.set(index, loading);
  if (reels.size > KEPT_REELS) reels.delete([...reels.keys()][0]);
  const reel = await loading;
  const inReel = Math.floor(moment) - start;
  const stored = lastUpTo(reel.holdStarts, inReel, 0, reel.holdStarts.length - 1);
  const isMoving = moment + 1 < stop && reel.holdStarts[stored + 1] === inReel + 1;
  return [reel, stored, isMoving ? moment % 1 : 0];
}
