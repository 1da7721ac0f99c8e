// 3D drawings, in WebGL 2 with the window's own shaders. Their rows are as in renderers/gl/solids.py and flat.py.

import { allOf, oneOf } from "./compose.js";
import { element } from "./dom.js";
import { cross, plus, REFERENCE_HEIGHT_PX, unit } from "./projection.js";

const SHAPES = ["box", "cylinder", "sphere", "capsule"];
const UPRIGHT = [1, 0, 0, 0, 1, 0, 0, 0, 1];
const ROW_TEXELS = 1024;
const OPAQUE = 0.99;

/** @typedef {{ row: number[], mesh: string, alpha: number, distance: number, style: Style }} Solid */

export class SolidPainter {
  /** @param {Replay} replay */
  constructor(replay) {
    this.canvas = element("canvas");
    const gl = this.canvas.getContext("webgl2", { antialias: true });
    if (!gl) throw new Error("This browser has no WebGL 2, which 3D scenes need. Turn on its graphics acceleration.");
    this.gl = gl;
    this.shaders = replay.shaders;
    /** @type {Record<string, import("twgl.js").ProgramInfo>} */
    this.programs = {};
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) {
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    }
    const program = this.program("solid", "PLAIN");
    /** @type {Record<string, import("twgl.js").VertexArrayInfo>} */
    this.meshes = {};
    for (const [name, { vertices, indices }] of Object.entries(replay.meshes)) {
      const buffers = twgl.createBufferInfoFromArrays(gl, {
        vertex: { numComponents: 4, data: vertices.filter((_, at) => at % 7 < 4) },
        normal_local: { numComponents: 3, data: vertices.filter((_, at) => at % 7 >= 4) },
        indices,
      });
      this.meshes[name] = twgl.createVertexArrayInfo(gl, program, buffers);
    }
  }

  /** @param {Part[]} parts @param {import("./projection.js").Projection} projection @param {Vector} backdrop */
  paint(parts, projection, backdrop) {
    const { gl, canvas } = this;
    const { width, height, eye, axes, clipFromWorld } = projection;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    const constants = new Float32Array(64); // The block `Frame` of common.glsl.
    constants.set([0, 1, 2, 3].flatMap((column) => clipFromWorld.map((row) => row[column])));
    constants.set([width, height, height / REFERENCE_HEIGHT_PX, projection.worldPerPx, ...eye, 1], 16);
    constants.set(
      axes.flatMap((axis) => [...axis, 0]),
      24,
    );
    gl.bufferData(gl.UNIFORM_BUFFER, constants, gl.STREAM_DRAW);
    const background = oneOf(parts, "background")?.colors[0] ?? backdrop;
    gl.clearColor(background[0], background[1], background[2], 1);
    gl.depthMask(true);
    gl.depthFunc(gl.LEQUAL);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    const solids = allOf(parts, "solids").flatMap((part) => solidsOf(part, eye));
    const opaque = solids.filter((solid) => solid.alpha >= OPAQUE).sort((a, b) => a.mesh.localeCompare(b.mesh));
    for (const floor of eye[2] > 0 ? allOf(parts, "floor") : []) this.paintFloor(floor, background, opaque);
    gl.enable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
    this.paintSolids(opaque);
    gl.depthMask(false);
    gl.enable(gl.BLEND);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);
    const lines = allOf(parts, "lines");
    this.paintLines(lines.filter((part) => !part.style.onTop));
    // Markings on the floor lie under everything else, wherever their centres are.
    /** @param {Solid} solid */
    const stands = ({ row }) => Number(row[2] + row[6] > 0.25 * row[4]);
    const glass = solids.filter((solid) => solid.alpha < OPAQUE && solid.alpha > 1 - OPAQUE);
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(-0.5, -4);
    this.paintSolids(glass.sort((a, b) => stands(a) - stands(b) || b.distance - a.distance));
    gl.disable(gl.POLYGON_OFFSET_FILL);
    gl.disable(gl.DEPTH_TEST);
    this.paintLines(lines.filter((part) => part.style.onTop));
    return canvas;
  }

  /** @param {Part} floor @param {Vector} background @param {Solid[]} opaque */
  paintFloor(floor, background, opaque) {
    const { gl } = this;
    const square = [...floor.points[0], floor.sizes[0][0], floor.sizes[0][0]];
    gl.disable(gl.BLEND);
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(1, 4);
    this.triangles("floor", "PLAIN", [...square, 0, floor.style.squareM, 0, 0, ...floor.colors[0], ...background], 6);
    gl.disable(gl.POLYGON_OFFSET_FILL);
    // The first pass keeps the least light in the alpha channel. The second multiplies the colour by it.
    const casters = opaque.filter((solid) => solid.style.castsShadow);
    const rows = casters.flatMap(({ row }) => [...row.slice(0, 8), ...square, ...row.slice(12)]);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.MIN);
    this.triangles("shadow", "MEASURE", rows, 6 * casters.length);
    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFuncSeparate(gl.ZERO, gl.DST_ALPHA, gl.ONE, gl.ZERO);
    this.triangles("shadow", "PLAIN", rows, 6 * casters.length);
  }

  /** One call for each stretch of solids that share a mesh. @param {Solid[]} solids */
  paintSolids(solids) {
    const { gl } = this;
    gl.enable(gl.CULL_FACE);
    for (let [start, stop] = [0, 0]; start < solids.length; start = stop) {
      const { mesh } = solids[start];
      while (solids[stop]?.mesh === mesh) stop++;
      const rows = solids.slice(start, stop).flatMap((solid) => solid.row);
      this.load("solid", mesh === "edged" ? "EDGES" : "PLAIN", rows);
      const vertices = this.meshes[mesh] ?? this.meshes.box;
      gl.bindVertexArray(vertices.vertexArrayObject ?? null);
      twgl.drawBufferInfo(gl, vertices, gl.TRIANGLES, vertices.numElements, 0, stop - start);
    }
    gl.disable(gl.CULL_FACE);
  }

  /** @param {Part[]} parts */
  paintLines(parts) {
    const margin = Array(8).fill(0); // The shader looks at each segment's neighbours.
    const rows = [...margin];
    for (const { style, points, colors } of parts) {
      for (const [index, line] of points.entries()) {
        const count = line.length / style.dimensions;
        for (let point = 0; point < count; point++) {
          const [at, colorAt] = [point * style.dimensions, style.isShaded ? 4 * point : 0];
          rows.push(line[at], line[at + 1], style.dimensions > 2 ? line[at + 2] : 0);
          rows.push(point + 1 < count ? style.widthPx : 0, ...colors[index].slice(colorAt, colorAt + 4));
        }
      }
    }
    rows.push(...margin);
    this.triangles("line", "PLAIN", rows, 6 * (rows.length / 8 - 3));
  }

  /** @param {string} name @param {string} define @param {number[]} rows @param {number} vertexCount */
  triangles(name, define, rows, vertexCount) {
    if (vertexCount <= 0) return;
    this.load(name, define, rows);
    this.gl.bindVertexArray(null);
    this.gl.drawArrays(this.gl.TRIANGLES, 0, vertexCount);
  }

  /** @param {string} name @param {string} define @param {number[]} rows */
  load(name, define, rows) {
    const { gl } = this;
    gl.useProgram(this.program(name, define).program);
    const height = Math.ceil(rows.length / (4 * ROW_TEXELS));
    const texels = new Float32Array(4 * ROW_TEXELS * height);
    texels.set(rows);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, ROW_TEXELS, height, 0, gl.RGBA, gl.FLOAT, texels);
  }

  /** @param {string} name @param {string} define */
  program(name, define) {
    const source = `#define ${define}\nprecision highp float;\nprecision highp int;\n${this.shaders.common}`;
    const body = this.shaders.material + (name === "solid" ? this.shaders.place : "") + this.shaders[name];
    this.programs[name + define] ??= twgl.createProgramInfo(
      this.gl,
      ["VERTEX", "FRAGMENT"].map((stage) => `#version 300 es\n#define ${stage}\n${source}${body}`),
    );
    return this.programs[name + define];
  }
}

/** A rotation, row by row. Of a capsule's only the z axis is stored. @param {Vector} axes */
function turnOf(axes) {
  if (axes.length > 3) return axes;
  const z = unit(axes);
  const x = unit(cross(Math.abs(z[0]) < 0.7 ? [1, 0, 0] : [0, 1, 0], z));
  const y = cross(z, x);
  return [0, 1, 2].flatMap((row) => [x[row], y[row], z[row]]);
}

/** @param {Part} part @param {Vector} eye @returns {Solid[]} */
function solidsOf({ style, points, sizes, colors, axes }, eye) {
  const shape = SHAPES.indexOf(style.shape);
  const mesh = shape > 1 ? "ball" : shape === 0 && style.hasEdges ? "edged" : style.shape;
  const flags = [style.isLit, style.hasEdges, style.castsShadow].map(Number);
  return points.map((point, index) => {
    const [turn, color] = [turnOf(axes[index] ?? UPRIGHT), colors[index]];
    const alpha = color[3] >= OPAQUE ? 1 : color[3];
    const columns = flags.flatMap((flag, axis) => [turn[axis], turn[3 + axis], turn[6 + axis], flag]);
    const row = [...point, shape, ...sizes[index], 0, ...color.slice(0, 3), alpha, ...columns];
    return { row, mesh, alpha, style, distance: Math.hypot(...plus(point, eye, -1)) };
  });
}
