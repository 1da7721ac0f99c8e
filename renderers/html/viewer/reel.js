// The stored drawings, as reel.py writes them.

import { Columns, startsOf } from "./columns.js";
import { clamp, element, penOf } from "./dom.js";

const JUMP_TOLERANCES = 280;

/** Block 0 is the replay's head, and the reels follow.
 * @param {number} index @returns {Promise<[unknown, Streams]>} */
export async function unpack(index) {
  const text = atob(document.querySelectorAll('script[type="text/plain"]')[index].textContent);
  const packed = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const [buffer] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(),
    writer.write(packed),
    writer.close(),
  ]);
  const bytes = new Uint8Array(buffer);
  let at = 4 + new DataView(buffer).getUint32(0, true);
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
  /** @type {Streams} */
  const streams = {};
  for (const [name, length] of /** @type {[string, number][]} */ (Object.entries(head.streams))) {
    streams[name] = new Int32Array(length).map((_, place) => {
      const low = at + place;
      const zigzag =
        bytes[low] | (bytes[low + length] << 8) | (bytes[low + 2 * length] << 16) | (bytes[low + 3 * length] << 24);
      return (zigzag >>> 1) ^ -(zigzag & 1);
    });
    at += 4 * length;
  }
  return [head, streams];
}

export class Reel {
  /** @param {ReelHead} head @param {Streams} streams */
  constructor(head, streams) {
    this.head = head;
    this.streams = streams;
    this.columns = new Columns(streams);
    this.pixelStarts = startsOf(streams.pixelCounts);
    /** @type {Map<Slot, { canvas: HTMLCanvasElement, image: ImageData, count: number }>} */
    this.pictures = new Map();
  }

  /** @param {number} layer @param {number} moment */
  script(layer, moment) {
    const { column, scripts } = this.head.layers[layer];
    return scripts[this.columns.at(column, moment)];
  }

  /** Between two moments, a shape that does not jump moves straight from one to the next.
   * @param {number} index @param {number} moment @param {number} share @returns {Part} */
  part(index, moment, share) {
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
      picture: slot.pixels && this.picture(slot, slot.pixels.first, this.columns.at(slot.pixels.count, moment)),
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

  /** A change flips bits, so applying it again takes it back.
   * @param {Slot} slot @param {number} first @param {number} count The changes to be in effect. */
  picture(slot, first, count) {
    const { width, height } = slot.style;
    const picture = this.pictures.get(slot) ?? {
      canvas: element("canvas", { width, height }),
      image: new ImageData(width, height),
      count: 0,
    };
    this.pictures.set(slot, picture);
    const pixels = new Uint32Array(picture.image.data.buffer);
    for (let change = Math.min(count, picture.count); change < Math.max(count, picture.count); change++) {
      let place = 0;
      for (let at = this.pixelStarts[first + change]; at < this.pixelStarts[first + change + 1]; at++) {
        place += this.streams.pixelGaps[at];
        pixels[place] ^= this.head.flips[this.streams.pixelFlips[at]];
      }
    }
    picture.count = count;
    penOf(picture.canvas).putImageData(picture.image, 0, 0);
    return picture.canvas;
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
  const reel =
    reels.get(index) ?? unpack(index + 1).then(([head, streams]) => new Reel(/** @type {ReelHead} */ (head), streams));
  reels.delete(index);
  reels.set(index, reel);
  if (reels.size > KEPT_REELS) reels.delete([...reels.keys()][0]);
  return [await reel, Math.floor(moment) - start, moment + 1 < stop ? moment % 1 : 0];
}
