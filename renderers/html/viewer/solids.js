// 3D drawings, in WebGL 2 with the window's own shaders. Their rows are as in renderers/gl/solid_table.py and flat.py.

import { allOf, oneOf } from "./compose.js";
import { element } from "./dom.js";
import { cross, plus, REFERENCE_HEIGHT_PX, unit } from "./projection.js";
import { SKIN_UNIT, Surfaces } from "./surfaces.js";

const SHAPE_CODES = { box: 0, plane: 0, cylinder: 1, sphere: 2, capsule: 3, mesh: 4 };
/** The shaders that each one follows, after common.glsl. @type {Record<string, string[]>} */
const INCLUDES = { solid: ["material", "place"], silhouette: ["material", "place"], floor: ["material"] };
const UPRIGHT = [1, 0, 0, 0, 1, 0, 0, 0, 1];
const ROW_TEXELS = 1024;
const OPAQUE = 0.99;

/** Solids with one `key` are drawn in one call.
 * @typedef {{ row: number[], key: string, alpha: number, distance: number, style: Style }} Solid */

export class SolidPainter {
  /** @param {Replay} replay */
  constructor(replay) {
    this.canvas = element("canvas");
    const gl = this.canvas.getContext("webgl2", { antialias: true });
    if (!gl) throw new Error("This browser has no WebGL 2, which 3D scenes need. Turn on its graphics acceleration.");
    this.gl = gl;
    this.shaders = replay.shaders;
    /** @type {Record<string, WebGLProgram>} */
    this.programs = {};
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) {
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    }
    this.surfaces = new Surfaces(gl, replay.meshes);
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
    const opaque = solids.filter((solid) => solid.alpha >= OPAQUE).sort((a, b) => a.key.localeCompare(b.key));
    const floors = allOf(parts, "floor");
    const sky = oneOf(parts, "sky");
    for (const floor of floors) {
      if (eye[2] > floor.style.heightM) this.paintFloor(floor, background, opaque, Boolean(sky));
    }
    gl.enable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
    if (sky) this.triangles("sky", this.surfaces.bindTexture(sky.style), [0], 6);
    this.paintSolids(opaque);
    gl.depthMask(false);
    gl.enable(gl.BLEND);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);
    const lines = allOf(parts, "lines");
    this.paintLines(lines.filter((part) => !part.style.onTop));
    // Markings on the floor lie under everything else, wherever their centres are.
    /** @param {Solid} solid */
    const stands = ({ row }) => Number(row[2] + row[6] - (floors[0]?.style.heightM ?? 0) > 0.25 * row[4]);
    const glass = solids.filter((solid) => solid.alpha < OPAQUE && solid.alpha > 1 - OPAQUE);
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(-0.5, -4);
    this.paintSolids(glass.sort((a, b) => stands(a) - stands(b) || b.distance - a.distance));
    gl.disable(gl.POLYGON_OFFSET_FILL);
    gl.disable(gl.DEPTH_TEST);
    this.paintLines(lines.filter((part) => part.style.onTop));
    return canvas;
  }

  /** @param {Part} floor @param {Vector} background @param {Solid[]} opaque @param {boolean} hasSky */
  paintFloor(floor, background, opaque, hasSky) {
    const { gl } = this;
    const { heightM, squareM, material = [] } = floor.style;
    const rectangle = [...floor.points[0], ...floor.sizes[0]];
    gl.disable(gl.BLEND);
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(1, 4);
    const floorRows = [...material, ...rectangle, heightM, squareM, 0, 0, ...floor.colors[0], ...background];
    const defines = [...this.surfaces.bindTexture(floor.style), ...(hasSky ? ["BEFORE_SKY"] : [])];
    this.triangles("floor", defines, floorRows, 6);
    gl.disable(gl.POLYGON_OFFSET_FILL);
    // The first pass keeps the least light in the alpha channel. The second multiplies the colour by it.
    const casters = opaque
      .filter((solid) => solid.style.castsShadow)
      .map((solid) => ({ ...solid, row: [...solid.row.slice(0, 7), heightM, ...rectangle, ...solid.row.slice(12)] }));
    const meshes = casters.filter((solid) => solid.style.shape === "mesh");
    const primitives = casters.filter((solid) => solid.style.shape !== "mesh");
    const rows = primitives.flatMap((solid) => solid.row);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.MIN);
    this.triangles("shadow", ["MEASURE"], rows, 6 * primitives.length);
    this.paintSolids(meshes, "silhouette");
    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFuncSeparate(gl.ZERO, gl.DST_ALPHA, gl.ONE, gl.ZERO);
    const meshBoxes = meshes.flatMap(({ row }) => [...row.slice(0, 3), SHAPE_CODES.box, ...row.slice(4)]);
    this.triangles("shadow", [], [...rows, ...meshBoxes], 6 * casters.length);
  }

  /** One call for each stretch of solids that share a key.
   * @param {Solid[]} solids @param {"solid" | "silhouette"} shader */
  paintSolids(solids, shader = "solid") {
    const { gl } = this;
    gl.enable(gl.CULL_FACE);
    for (let [start, stop] = [0, 0]; start < solids.length; start = stop) {
      const { key, style } = solids[start];
      while (solids[stop]?.key === key) stop++;
      const rows = solids.slice(start, stop).flatMap((solid) => solid.row);
      if (shader === "solid") {
        const edges = style.shape === "box" && style.hasEdges ? ["EDGES"] : [];
        this.load(shader, [...edges, ...this.surfaces.bindTexture(style)], [...(style.material ?? []), ...rows]);
      } else {
        this.load(shader, [], rows);
      }
      gl.drawElementsInstanced(gl.TRIANGLES, this.surfaces.bindMesh(style), gl.UNSIGNED_INT, 0, stop - start);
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
    this.triangles("line", [], rows, 6 * (rows.length / 8 - 3));
  }

  /** @param {string} name @param {string[]} defines @param {number[]} rows @param {number} vertexCount */
  triangles(name, defines, rows, vertexCount) {
    if (vertexCount <= 0) return;
    this.load(name, defines, rows);
    this.gl.bindVertexArray(null);
    this.gl.drawArrays(this.gl.TRIANGLES, 0, vertexCount);
  }

  /** @param {string} name @param {string[]} defines @param {number[]} rows */
  load(name, defines, rows) {
    const { gl } = this;
    gl.useProgram(this.program(name, defines));
    const height = Math.ceil(rows.length / (4 * ROW_TEXELS));
    const texels = new Float32Array(4 * ROW_TEXELS * height);
    texels.set(rows);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, ROW_TEXELS, height, 0, gl.RGBA, gl.FLOAT, texels);
  }

  /** @param {string} name @param {string[]} defines */
  program(name, defines) {
    const { gl } = this;
    const key = [name, ...defines].join();
    if (!this.programs[key]) {
      const source = [
        ...defines.map((define) => `#define ${define}`),
        "precision highp float;\nprecision highp int;",
        ...["common", ...(INCLUDES[name] ?? []), name].map((file) => this.shaders[file]),
      ].join("\n");
      const stages = ["VERTEX", "FRAGMENT"].map((stage) => `#version 300 es\n#define ${stage}\n${source}`);
      const program = twgl.createProgram(gl, stages);
      gl.useProgram(program);
      gl.uniform1i(gl.getUniformLocation(program, "skin"), SKIN_UNIT);
      this.programs[key] = program;
    }
    return this.programs[key];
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
  const key = [style.shape, style.hasEdges, style.mesh, style.texture, style.material].join();
  const flags = [style.isLit, style.hasEdges, style.castsShadow].map(Number);
  return points.map((point, index) => {
    const [turn, color] = [turnOf(axes[index] ?? UPRIGHT), colors[index]];
    const alpha = color[3] >= OPAQUE ? 1 : color[3];
    const columns = flags.flatMap((flag, axis) => [turn[axis], turn[3 + axis], turn[6 + axis], flag]);
    const halfSizes = style.shape === "plane" ? [sizes[index][0], sizes[index][1], 0] : sizes[index];
    const row = [...point, SHAPE_CODES[style.shape], ...halfSizes, 0, ...color.slice(0, 3), alpha, ...columns];
    return { row, key, alpha, style, distance: Math.hypot(...plus(point, eye, -1)) };
  });
}
