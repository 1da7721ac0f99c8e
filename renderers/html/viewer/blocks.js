// The page's blocks of data, as blocks.py writes them.

/** The replay's own head comes before block 0. */
export const HEAD_BLOCK = -1;
const blockElements = document.querySelectorAll('script[type="text/plain"]');

/** @param {number} block */
function bytesOf(block) {
  const text = atob(blockElements[block - HEAD_BLOCK].textContent);
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}

/** The image that a block holds. @param {number} block */
export function imageOf(block) {
  return createImageBitmap(new Blob([bytesOf(block)]), { colorSpaceConversion: "none" });
}

/** The head and the streams that a block holds. @param {number} block @returns {Promise<[unknown, Streams]>} */
export async function unpack(block) {
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const [buffer] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(),
    writer.write(bytesOf(block)),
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
