// All that the reader has chosen. It knows nothing of the page, and calls `onChange` after each change.

import { clamp } from "./dom.js";
import { HOME } from "./projection.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];

export class Player {
  /** @param {Replay} replay @param {() => void} onChange */
  constructor({ runs, opening }, onChange) {
    this.runs = runs;
    this.onChange = onChange;
    this.run = this.runOf(opening.run) ?? runs[0];
    /** The run that it is compared with. */
    this.other = this.runOf(opening.other);
    this.isGhost = opening.isGhost;
    /** Between two frames only while it plays. */
    this.position = opening.frame;
    this.isPlaying = false;
    this.speed = opening.speed;
    this.loops = false;
    /** The in and out points. */
    this.points = [-Infinity, Infinity];
    this.timeZoom = 1;
    this.camera = opening.camera;
    this.orbit = opening.orbit;
    /** Null follows the system. */
    this.theme = opening.theme;
    /** By name, so that they hold for the next run too. @type {Map<string, boolean>} */
    this.overlayChoices = new Map();
    /** @type {Map<string, boolean>} */
    this.plotChoices = new Map();
  }

  /** @param {Partial<Player>} changes */
  set(changes) {
    Object.assign(this, changes);
    this.position = clamp(this.position, this.run.first, this.last);
    this.onChange();
  }

  /** @param {string | null} id */
  runOf(id) {
    return this.runs.find((run) => run.id === id);
  }

  /** The other run's frames in one of this run's. */
  get pace() {
    return this.run.frameS / (this.other ?? this.run).frameS;
  }

  /** Of the longer run. */
  get last() {
    return Math.max(this.run.last, Math.round((this.other?.last ?? 0) / this.pace));
  }

  get frame() {
    return Math.floor(this.position);
  }

  /** The first and last frame to play. */
  get span() {
    return this.points.map((frame) => clamp(frame, this.run.first, this.last));
  }

  get showsGhost() {
    return this.isGhost && this.other?.simulator === this.run.simulator;
  }

  /** The parent, or else the first branch, or else the next run. */
  get relative() {
    const { run, runs } = this;
    return this.runOf(run.parent) ?? runs.find((each) => each.parent === run.id) ?? runs.find((each) => each !== run);
  }

  /** The names of those that are on. @param {Run} run */
  overlaysOf(run) {
    return run.overlays.filter(({ name, isOn }) => this.overlayChoices.get(name) ?? isOn).map(({ name }) => name);
  }

  get plots() {
    return this.run.series.filter(({ name, isDefault }) => this.plotChoices.get(name) ?? isDefault);
  }

  /** Within a family of branches the playhead stays. @param {Run | undefined} run */
  show(run) {
    if (!run || run === this.run) return;
    const isKin =
      run.parent === this.run.id || run.id === this.run.parent || (run.parent && run.parent === this.run.parent);
    const isSwap = run === this.other;
    const other = isSwap ? this.run : isKin ? this.other : undefined;
    const orbit = run.simulator === this.run.simulator ? this.orbit : HOME;
    this.set({ run, other, orbit, position: isKin || isSwap ? this.position : 0, points: [-Infinity, Infinity] });
  }

  /** @param {number} frame */
  seek(frame) {
    this.set({ position: Math.round(frame), isPlaying: false });
  }

  toggle() {
    const [first, last] = this.span;
    if (this.isPlaying) this.seek(this.frame);
    else this.set({ isPlaying: true, position: this.position >= last ? first : this.position });
  }

  /** @param {number} elapsedS */
  advance(elapsedS) {
    const [first, last] = this.span;
    const position = this.position + (elapsedS * this.speed) / this.run.frameS;
    if (position < last) this.set({ position });
    else if (this.loops && last > first) this.set({ position: this.position >= last ? first : last });
    else this.seek(last);
  }

  /** @param {number} direction */
  changeSpeed(direction) {
    const beyond = SPEEDS.filter((speed) => (speed - this.speed) * direction > 0);
    this.set({ speed: beyond.at(direction > 0 ? 0 : -1) ?? this.speed });
  }

  /** Findings count as markers. @param {number} direction */
  goToMarker(direction) {
    const frames = [...this.run.markers, ...this.run.findings].map(({ frame }) => (frame - this.frame) * direction);
    const nearest = frames.reduce((least, gap) => (gap > 0 && gap < least ? gap : least), Infinity);
    if (nearest < Infinity) this.seek(this.frame + nearest * direction);
  }

  /** @param {number} direction */
  changeCamera(direction) {
    const { cameras } = this.run;
    const index = Math.max(cameras.indexOf(this.camera), 0) + direction;
    this.set({ camera: cameras.at(index % cameras.length), orbit: HOME });
  }

  /** @param {0 | 1} end 0 for the in point, and 1 for the out point. */
  mark(end) {
    const { frame, points } = this;
    const [first, last] = [points[0] < frame ? points[0] : -Infinity, points[1] > frame ? points[1] : Infinity];
    this.set({ points: end ? [first, frame] : [frame, last] });
  }
}
