// What page.py and reel.py write, and what the viewer's modules pass to each other.

declare const twgl: typeof import("twgl.js");

type Theme = "dark" | "light";
type Tone = "good" | "bad" | "neutral";
type Vector = number[];
type Streams = Record<string, Int32Array>;

interface Replay {
  title: string;
  caption: string;
  runs: Run[];
  opening: Opening;
  backdrops: Record<Theme, Vector>;
  shaders: Record<string, string>;
  meshes: Record<string, { vertices: number[]; indices: number[] }>;
}

/** What is shown first, unless the link says otherwise. Runs are named by their `id`. */
interface Opening {
  run: string;
  /** Null is the frame of the run's failure. */
  frame: number | null;
  other: string | null;
  isGhost: boolean;
  camera: string;
  orbit: Orbit;
  speed: number;
  theme: Theme | null;
}

interface Run {
  id: string;
  title: string;
  parent: string | null;
  simulator: string;
  /** Names and values, for a table. */
  facts: [string, string][];
  note: string;
  first: number;
  last: number;
  /** Whether the run goes on after `last`, outside the replay. */
  isCut: boolean;
  frameS: number;
  perFrame: number;
  /** A reel's block, and the moments from which and up to which it is shown. */
  cuts: [number, number, number][];
  cameras: string[];
  overlays: { name: string; title: string; description: string; isOn: boolean }[];
  markers: Marker[];
  findings: Marker[];
  answers: Answer[];
  words: { name: string; frames: number[]; texts: string[] }[];
  series: Series[];
}

/** A failure, with the lines that `whatif` found about it, if it was asked. */
interface Answer {
  frame: number;
  text: string;
  lines: Line[];
  remarks: string[];
  /** The branch that shows the fix, or else the first that backs a line. */
  best: string | null;
}

/** `run` is the branch that backs it, and is worth watching from `first` to `last`. */
interface Line {
  title: string;
  text: string;
  run: string | null;
  first: number;
  last: number;
  /** What a fix does not cover. */
  scope?: string;
  /** The object that a cause names, and its place in the world from each of some frames on. */
  mark?: { text: string; frames: number[]; places: (Vector | null)[] };
}

interface Marker {
  frame: number;
  last: number;
  text: string;
  tone: Tone;
}

/** Each value holds until the next. `gaps` are the frames from one to the next. */
interface Series {
  name: string;
  isDefault: boolean;
  gaps: number[];
  values: (number | null)[];
}

interface Orbit {
  yawDeg: number;
  pitchDeg: number;
  zoom: number;
  pan: Vector;
}

/** Each kind has only some of these. parts.py says which. */
interface Style {
  kind:
    | ("camera" | "bounds" | "background" | "surround" | "sky" | "caption" | "legend")
    | ("solids" | "floor" | "lines" | "discs" | "polygons" | "picture" | "label");
  isBody: boolean;
  shape: "box" | "cylinder" | "sphere" | "capsule" | "plane" | "mesh";
  /** The blocks that hold them. */
  mesh?: number;
  texture?: number;
  isCube: boolean;
  /** The row that material.glsl reads. */
  material?: Vector;
  isLit: boolean;
  castsShadow: boolean;
  hasEdges: boolean;
  squareM: number;
  heightM: number;
  widthPx: number;
  onTop: boolean;
  dimensions: number;
  isShaded: boolean;
  faintest: number;
  alarm: Vector;
  mostPoints: number;
  width: number;
  height: number;
  isSmooth: boolean;
  sizePx: number;
  hasPlate: boolean;
  canOrbit: boolean;
  isOrthographic: boolean;
  fovyDeg: number;
  minAspect: number;
}

/** Each array has a row per shape, or is empty. `unit` is the tolerance of the points. */
interface Part {
  style: Style;
  text: string;
  points: Vector[];
  sizes: Vector[];
  colors: Vector[];
  axes: Vector[];
  unit: number;
  picture?: HTMLCanvasElement;
}

/** `width` is the column that holds the length of the array's rows, and `first` is that of its first number. */
interface Field {
  width: number;
  first: number;
  stride: number;
  unit: number;
}

/** `paths` is the first of the paths' columns. They and `alarms` go by the run's frames, and the others by moments. */
interface TrailColumns {
  paths: number;
  unit: number;
  alarms: number;
  last: number;
  fading: number;
}

interface Slot {
  style: Style;
  /** The column that holds the number of its shapes, which is 0 where it is absent. */
  count: number;
  trails?: TrailColumns;
  text: number;
  fields: Partial<Record<"points" | "sizes" | "colors" | "axes", Field>>;
  pixels?: { first: number; count: number };
  /** The columns of a picture's key block, its patch's block, and the patch's first column and row. */
  patches?: number[];
}

/** `added` has slots with their order. `removed` has 0 for the plain layer or 1 for the view's, and an index in it. */
interface Script {
  added: [number, number][];
  removed: [number, number][];
}

interface ReelHead {
  layers: { column: number; scripts: Script[] }[];
  views: Record<string, Record<string, number>>;
  slots: Slot[];
  texts: string[];
  flips: number[];
}

/** `steps` says how many of each stream's whole steps make 1. */
interface MeshHead {
  steps: Record<"vertices" | "normals" | "uvs", number>;
  halfSize: Vector;
}
