// All that the reader has chosen. It knows nothing of the page, and calls `onChange` after each change.

import { clamp } from "./dom.js";
import { HOME } from "./projection.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
export const MOST_TIME_ZOOM = 256;

/** The line that a branch backs. @param {Answer} answer @param {Run | undefined} run */
function lineOf(answer, run) {
  return run && answer.lines.find((line) => line.run === run.id);
}

export class Player {
  /** @param {Pick<Replay, "runs" | "opening">} replay @param {() => void} onChange */
  constructor({ runs, opening }, onChange) {
    /** @type {Run[]} */
    this.runs = runs;
    this.onChange = onChange;
    /** @type {Opening} */
    this.opening = opening;
    this.run = this.runOf(opening.run) ?? runs[0];
    /** The run that it is compared with. @type {Run | undefined} */
    this.other = this.runOf(opening.other);
    this.isGhost = opening.isGhost;
    /** The failure that was last on show. @type {Answer | undefined} */
    this.chosen = undefined;
    /** Between two frames only while it plays. */
    this.position = 0;
    this.isPlaying = false;
    /** Where the line of an answer that is playing ends. */
    this.pausesAt = Infinity;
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
    this.position = opening.frame ?? this.answer?.frame ?? 0;
  }

  /** Forgets all that the reader has chosen. */
  reset() {
    this.set(new Player(this, this.onChange));
  }

  /** @param {Partial<Player>} changes */
  set(changes) {
    Object.assign(this, changes);
    this.chosen = this.answer;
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

  /** The run whose failures the page tells of: the one on show, or the parent whose answer it backs. */
  get failed() {
    const parent = this.runOf(this.run.parent);
    return parent?.answers.some((answer) => lineOf(answer, this.run)) ? parent : this.run;
  }

  /** The one that a run on show backs, or else the chosen one, or else the first. @returns {Answer | undefined} */
  get answer() {
    const { answers } = this.failed;
    const backed = [this.run, this.other].flatMap((run) => answers.filter((answer) => lineOf(answer, run)));
    return backed[0] ?? answers.find((answer) => answer === this.chosen) ?? answers[0];
  }

  /** The one that a run on show backs. */
  get line() {
    const { answer } = this;
    return answer && (lineOf(answer, this.run) ?? lineOf(answer, this.other));
  }

  /** Of the cause on show, or else of the first that names an object. A branch may have that elsewhere. */
  get causeMark() {
    if (this.failed !== this.run) return undefined;
    const { line, answer } = this;
    return line?.title === "Cause" ? line.mark : answer?.lines.find(({ mark }) => mark)?.mark;
  }

  /** The frames that the answer names. @returns {Marker[]} */
  get answerMarkers() {
    const { answer } = this;
    if (!answer?.lines.length) return [];
    /** @param {number} frame @param {string} text @param {Tone} tone @returns {Marker} */
    const marker = (frame, text, tone) => ({ frame, last: frame, text, tone });
    const ways = answer.lines.filter(({ run, title }) => run !== null && title !== "Cause");
    const markers = ways.map(({ first, title, text }) => marker(first, `${title}: ${text}`, "good"));
    return [...markers, marker(answer.frame, answer.text, "bad")];
  }

  /** Stops at a failure, with its fix to compare. @param {Answer} answer */
  showFailure(answer) {
    const other = this.runOf(answer.best);
    this.set({ run: this.failed, other, chosen: answer, position: answer.frame, isPlaying: false });
  }

  /** Plays the failing run with the branch that backs a line, from where they part. @param {Line} line */
  playLine({ run, first, last }) {
    const points = [-Infinity, Infinity];
    this.set({ run: this.failed, other: this.runOf(run), position: first, pausesAt: last, isPlaying: true, points });
  }

  /** The names of those that are on. @param {Run} run */
  overlaysOf(run) {
    return run.overlays.filter(({ name, isOn }) => this.overlayChoices.get(name) ?? isOn).map(({ name }) => name);
  }

  get plots() {
    return this.run.series.filter(({ name, isDefault }) => this.plotChoices.get(name) ?? isDefault);
  }

  /** Within a family of branches the playhead stays. Any other run opens at its failure. @param {Run | undefined} run */
  show(run) {
    if (!run || run === this.run) return;
    const isKin =
      run.parent === this.run.id || run.id === this.run.parent || (run.parent && run.parent === this.run.parent);
    const isSwap = run === this.other;
    const other = isSwap ? this.run : isKin ? this.other : undefined;
    const orbit = run.simulator === this.run.simulator ? this.orbit : HOME;
    const { position } = this;
    this.set({ run, other, orbit, pausesAt: Infinity, points: [-Infinity, Infinity] });
    this.set({ position: isKin || isSwap ? position : (this.answer?.frame ?? 0) });
  }

  /** @param {number} frame */
  seek(frame) {
    this.set({ position: Math.round(frame), isPlaying: false });
  }

  toggle() {
    const [first, last] = this.span;
    if (this.isPlaying) this.seek(this.frame);
    else this.set({ isPlaying: true, pausesAt: Infinity, position: this.position >= last ? first : this.position });
  }

  /** @param {number} elapsedS */
  advance(elapsedS) {
    const [first, last] = this.span;
    const position = this.position + (elapsedS * this.speed) / this.run.frameS;
    if (position >= this.pausesAt) this.seek(this.pausesAt);
    else if (position < last) this.set({ position });
    else if (this.loops && last > first) this.set({ position: this.position >= last ? first : last });
    else this.seek(last);
  }

  /** @param {number} direction */
  changeSpeed(direction) {
    const beyond = SPEEDS.filter((speed) => (speed - this.speed) * direction > 0);
    this.set({ speed: beyond.at(direction > 0 ? 0 : -1) ?? this.speed });
  }

  /** Findings, and the frames that the answer names, count as markers. @param {number} direction */
  goToMarker(direction) {
    const markers = [...this.run.markers, ...this.run.findings, ...this.answerMarkers];
    const frames = markers.map(({ frame }) => (frame - this.frame) * direction);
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
