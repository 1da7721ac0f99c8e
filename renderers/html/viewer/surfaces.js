// Meshes and textures in WebGL, each read from its block when it is first needed.

import { imageOf, unpack } from "./blocks.js";
import { element, penOf } from "./dom.js";

/** The texture unit of the sampler `skin`. Unit 0 holds the rows. */
export const SKIN_UNIT = 1;
const PRIMITIVE_OF = { box: "box", plane: "plane", cylinder: "cylinder", sphere: "ball", capsule: "ball", mesh: "" };
/** The sizes of a vertex's place, normal and uv, as in renderers/gl/meshes.py. */
const ATTRIBUTE_SIZES = [4, 3, 2];
const VERTEX_SIZE = 9;

/** One face of a cube's image. It is copied, since Firefox would give WebGL the whole of a cropped bitmap.
 * @param {ImageBitmap} image @param {number} face */
function faceOf(image, face) {
  const { width, height } = image;
  const canvas = element("canvas", { width, height: width });
  penOf(canvas).drawImage(image, 0, -((face * width) % height));
  return canvas;
}

export class Surfaces {
  /** @param {WebGL2RenderingContext} gl @param {Replay["meshes"]} primitives */
  constructor(gl, primitives) {
    this.gl = gl;
    /** By a primitive's name, or by block.
     * @type {Map<string | number, { vertexArray: WebGLVertexArrayObject, indexCount: number }>} */
    this.meshes = new Map();
    /** @type {Map<number, WebGLTexture>} */
    this.textures = new Map();
    for (const [name, { vertices, indices }] of Object.entries(primitives)) {
      this.addMesh(name, new Float32Array(vertices), new Uint32Array(indices));
    }
  }

  /** Makes ready whatever the parts refer to. @param {Part[]} parts */
  async load(parts) {
    for (const { mesh, texture, isCube } of parts.map((part) => part.style)) {
      if (mesh !== undefined && !this.meshes.has(mesh)) await this.loadMesh(mesh);
      if (texture !== undefined && !this.textures.has(texture)) await this.loadTexture(texture, isCube);
    }
  }

  /** Binds the vertices of a style's solids, and returns the number of their indices. @param {Style} style */
  bindMesh(style) {
    const mesh = this.meshes.get(style.mesh ?? PRIMITIVE_OF[style.shape]);
    if (!mesh) throw new Error(`It has no mesh for the shape ${style.shape}.`);
    this.gl.bindVertexArray(mesh.vertexArray);
    return mesh.indexCount;
  }

  /** Binds a style's texture, if it has one, and returns the defines that tell a shader so. @param {Style} style */
  bindTexture({ texture, isCube }) {
    if (texture === undefined) return [];
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + SKIN_UNIT);
    gl.bindTexture(isCube ? gl.TEXTURE_CUBE_MAP : gl.TEXTURE_2D, this.textures.get(texture) ?? null);
    gl.activeTexture(gl.TEXTURE0);
    return [isCube ? "CUBE_TEXTURE" : "FLAT_TEXTURE"];
  }

  /** Each stream has the differences of all x, then of all y, and so on. @param {number} block */
  async loadMesh(block) {
    const [head, streams] = await unpack(block);
    const { steps, halfSize } = /** @type {MeshHead} */ (head);
    const count = streams.vertices.length / 3;
    const vertices = new Float32Array(VERTEX_SIZE * count);
    /** @param {keyof MeshHead["steps"]} name @param {number} offset @param {Vector} scales */
    const fill = (name, offset, scales) => {
      for (const [axis, scale] of scales.entries()) {
        for (let [vertex, total] = [0, 0]; vertex < count; vertex++) {
          total += streams[name][axis * count + vertex];
          vertices[VERTEX_SIZE * vertex + offset + axis] = (total * scale) / steps[name];
        }
      }
    };
    fill("vertices", 0, [1, 1, 1]);
    fill("normals", 4, halfSize); // The shader divides normals by the half sizes.
    fill("uvs", 7, [1, 1]);
    const indices = new Uint32Array(streams.indices);
    for (let at = 1; at < indices.length; at++) indices[at] += indices[at - 1];
    this.addMesh(block, vertices, indices);
  }

  /** @param {string | number} name @param {Float32Array} vertices @param {Uint32Array} indices */
  addMesh(name, vertices, indices) {
    const { gl } = this;
    const vertexArray = gl.createVertexArray();
    gl.bindVertexArray(vertexArray);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
    let offsetBytes = 0;
    for (const [location, size] of ATTRIBUTE_SIZES.entries()) {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, gl.FLOAT, false, 4 * VERTEX_SIZE, offsetBytes);
      offsetBytes += 4 * size;
    }
    this.meshes.set(name, { vertexArray, indexCount: indices.length });
  }

  /** A cube's image has its faces below each other, or one for all six. @param {number} block @param {boolean} isCube */
  async loadTexture(block, isCube) {
    const { gl } = this;
    const image = await imageOf(block);
    const faces = isCube ? [0, 1, 2, 3, 4, 5].map((face) => faceOf(image, face)) : [image];
    const [kind, firstFace] = isCube
      ? [gl.TEXTURE_CUBE_MAP, gl.TEXTURE_CUBE_MAP_POSITIVE_X]
      : [gl.TEXTURE_2D, gl.TEXTURE_2D];
    const texture = gl.createTexture();
    gl.activeTexture(gl.TEXTURE0 + SKIN_UNIT);
    gl.bindTexture(kind, texture);
    for (const [index, face] of faces.entries()) {
      gl.texImage2D(firstFace + index, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, face);
    }
    gl.generateMipmap(kind);
    gl.texParameteri(kind, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    gl.activeTexture(gl.TEXTURE0);
    this.textures.set(block, texture);
  }
}
