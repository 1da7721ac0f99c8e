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

  /** Whether a slot has any shapes at a moment. @param {number} index @param {number} moment */
  isShown(index, moment) {
    return this.columns.at(this.head.slots[index].count, moment) > 0;
  }

  /** @param {number} index @param {number} moment @param {number} share @returns {Promise<Part>} */
  async part(index, moment, share) {
    const slot = this.head.slots[index];
    const part = await this.movedPart(slot, moment, share);
    return slot.trails ? withTrails(part, slot.trails, this.columns, moment) : part;
  }

  /** Between two moments, a shape that does not jump moves straight from one to the next.
   * @param {Slot} slot @param {number} moment @param {number} share @returns {Promise<Part>} */
  async movedPart(slot, moment, share) {
    const { points, sizes, colors, axes } = slot.fields;
    const part = {
      style: slot.style,
      text: this.head.texts[this.columns.at(slot.text, moment)],
      points: this.rows(slot, points, moment),
      sizes: this.rows(slot, sizes, moment),
      colors: this.rows(slot, colors, moment),
      axes: this.rows(slot, axes, moment),
      unit: points?.unit ?? 0,
      picture: await this.picture(slot, moment),
    };
    const later = share ? this.rows(slot, points, moment + 1) : [];
    if (!later.length || later.length !== part.points.length || later[0].length !== part.points[0].length) return part;
    const laterAxes = this.rows(slot, axes, moment + 1);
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

  /** @param {Slot} slot @param {Field | undefined} field @param {number} moment @returns {Vector[]} */
  rows(slot, field, moment) {
    if (!field) return [];
    const { columns } = this;
    const length = columns.at(field.width, moment);
    return Array.from({ length: columns.at(slot.count, moment) }, (_, row) =>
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

/** Lengthens a part's lines, each of which is only its head, back along their paths, as `Trails` of tracks.py does.
 * @param {Part} part @param {TrailColumns} trails @param {Columns} columns
 * @param {number} moment @returns {Part} */
function withTrails(part, trails, columns, moment) {
  const { dimensions, faintest, alarm, mostPoints } = part.style;
  const [last, fadingFrames] = [columns.at(trails.last, moment), columns.at(trails.fading, moment)];
  const stride = Math.floor(last / mostPoints) + 1;
  const frames = Array.from({ length: Math.floor(last / stride) + 1 }, (_, at) => at * stride);
  const isAlarmed = frames.map((frame) =>
    Array.from({ length: Math.min(stride, last + 1 - frame) }).some((_, at) => columns.at(trails.alarms, frame + at)),
  );
  isAlarmed.push(isAlarmed[frames.length - 1]);
  const points = part.points.map((head, row) => [
    ...frames.flatMap((frame) =>
      head.map((_, axis) => trails.unit * columns.at(trails.paths + row * dimensions + axis, frame)),
    ),
    ...head,
  ]);
  const colors = part.colors.map((color) =>
    [...frames, last].flatMap((frame, at) => [
      ...(isAlarmed[at] ? alarm : color).slice(0, 3),
      color[3] * Math.max(faintest, 1 - (last - frame) / fadingFrames),
    ]),
  );
  return { ...part, points, colors };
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
