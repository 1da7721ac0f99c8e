// Pictures through time, as pictures.py writes them.

import { imageOf } from "./blocks.js";
import { startsOf } from "./columns.js";
import { element, penOf } from "./dom.js";

const KEPT_IMAGES = 8;
/** In levels of 255. A photograph's pixels are stored only this exactly. */
const SAME_COLOR = 24;

/** A reel's grids, which are stored as the bits that flip from each to the next. */
export class FlippedPictures {
  /** @param {number[]} flips @param {Streams} streams */
  constructor(flips, streams) {
    this.flips = flips;
    this.streams = streams;
    this.starts = startsOf(streams.pixelCounts);
    /** @type {Map<Slot, { image: ImageData, count: number }>} */
    this.latest = new Map();
  }

  /** A slot's picture after `count` of its changes. Applying a change again takes it back.
   * @param {Slot} slot @param {number} first The index of its first change. @param {number} count */
  at(slot, first, count) {
    const { width, height } = slot.style;
    const picture = this.latest.get(slot) ?? { image: new ImageData(width, height), count: 0 };
    this.latest.set(slot, picture);
    const pixels = new Uint32Array(picture.image.data.buffer);
    for (let change = Math.min(count, picture.count); change < Math.max(count, picture.count); change++) {
      let place = 0;
      for (let at = this.starts[first + change]; at < this.starts[first + change + 1]; at++) {
        place += this.streams.pixelGaps[at];
        pixels[place] ^= this.flips[this.streams.pixelFlips[at]];
      }
    }
    picture.count = count;
    const canvas = element("canvas", { width, height });
    penOf(canvas).putImageData(picture.image, 0, 0);
    return canvas;
  }
}

/** The one used last comes last. @type {Map<number, Promise<ImageBitmap>>} */
const images = new Map();

/** @param {number} block */
function keptImage(block) {
  const image = images.get(block) ?? imageOf(block);
  images.delete(block);
  images.set(block, image);
  if (images.size > KEPT_IMAGES) images.delete([...images.keys()][0]);
  return image;
}

/** A key image with a patch over it. A patch's block below 0 means none. @param {number[]} row */
export async function patchedPicture([keyBlock, patchBlock, x, y]) {
  const [key, patch] = await Promise.all([keptImage(keyBlock), patchBlock >= 0 && keptImage(patchBlock)]);
  const canvas = element("canvas", { width: key.width, height: key.height });
  const pen = penOf(canvas);
  pen.drawImage(key, 0, 0);
  if (patch) {
    pen.clearRect(x, y, patch.width, patch.height);
    pen.drawImage(patch, x, y);
  }
  return canvas;
}

/** A tinted copy of a picture, without the pixels that the one on show has too.
 * @param {HTMLCanvasElement} picture @param {HTMLCanvasElement | undefined} shown
 * @param {Vector} tint @param {number} tintShare */
export function ghostPicture(picture, shown, tint, tintShare) {
  const { width, height } = picture;
  const image = penOf(picture).getImageData(0, 0, width, height);
  const [own, others] = [image.data, shown && penOf(shown).getImageData(0, 0, width, height).data];
  for (let at = 0; at < own.length; at += 4) {
    let isSame = Boolean(others);
    for (let channel = 0; channel < 3; channel++) {
      if (others && Math.abs(own[at + channel] - others[at + channel]) > SAME_COLOR) isSame = false;
      own[at + channel] += (255 * tint[channel] - own[at + channel]) * tintShare;
    }
    if (isSame) own[at + 3] = 0;
  }
  const canvas = element("canvas", { width, height });
  penOf(canvas).putImageData(image, 0, 0);
  return canvas;
}
