// Markers, findings, words and plots on one time axis, which also scrubs.

import { byId, clamp, element, lastUpTo, momentRow, penOf, setText, showScene } from "./dom.js";

const RULER_PX = 20;
const TICKS_PX = 18;
const PLOT_PX = 34;
const EDGE_PX = 8;
const [MOUSE_REACH_PX, FINGER_REACH_PX] = [6, 14];
const MOST_IN_TOOLTIP = 8;
const MOST_VALUE_LETTERS = 9;

/** @typedef {{ frames: number[], values: (number | null)[] }} Curve */
/** @typedef {{ name: string, heightPx: number, markers?: Marker[], curves?: Curve[] }} Lane */

export class Timeline {
  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    this.track = byId("track");
    this.canvas = /** @type {HTMLCanvasElement} */ (this.track.firstElementChild);
    /** The first and last frame in sight. */
    this.range = [0, 1];
    /** @type {Lane[]} */
    this.lanes = [];
    this.key = "";
    new ResizeObserver(player.onChange).observe(this.track);
    /** Those that were under the last click. They are listed until the playhead leaves them. @type {Marker[]} */
    this.picked = [];
    let start = [0, 0];
    let isScrubbing = false;
    this.track.onpointerdown = (event) => {
      this.track.setPointerCapture(event.pointerId);
      start = [event.clientX, event.clientY];
      isScrubbing = event.pointerType !== "touch"; // A finger may be about to scroll the page.
      if (isScrubbing) this.scrub(event);
    };
    this.track.onpointerup = (event) => {
      this.scrub(event);
      this.pick(this.markersAt(event));
    };
    this.track.onpointermove = (event) => {
      if (this.track.hasPointerCapture(event.pointerId)) {
        isScrubbing ||= Math.abs(event.clientX - start[0]) > Math.abs(event.clientY - start[1]) + MOUSE_REACH_PX;
        if (isScrubbing) this.scrub(event);
      } else {
        const markers = this.markersAt(event).slice(0, MOST_IN_TOOLTIP);
        this.track.title = markers.map(({ text }) => text).join("\n");
      }
    };
    this.track.onselectstart = () => false; // Safari starts a selection even from what cannot be selected.
  }

  /** @param {Marker[]} markers */
  pick(markers) {
    this.picked = markers;
    const rows = [...markers]
      .sort((a, b) => a.frame - b.frame)
      .map((marker) =>
        momentRow(marker, () => {
          this.player.seek(marker.frame);
          showScene();
        }),
      );
    byId("picked").replaceChildren(...rows);
    // It floats over the scene, since the timeline must not move from under the pointer.
    byId("picked").style.bottom = `${byId("timeline").offsetHeight + byId("transport").offsetHeight}px`;
    if (rows.length) byId("picked").scrollIntoView({ block: "nearest" });
  }

  /** @param {number} frame */
  xOf(frame) {
    const [first, last] = this.range;
    return EDGE_PX + ((frame - first) / (last - first)) * (this.track.clientWidth - 2 * EDGE_PX);
  }

  /** @param {PointerEvent} event */
  scrub(event) {
    const [first, last] = this.range;
    const share = (event.clientX - this.track.getBoundingClientRect().left - EDGE_PX) / (this.xOf(last) - EDGE_PX);
    this.player.seek(this.markersAt(event)[0]?.frame ?? first + clamp(share, 0, 1) * (last - first));
  }

  /** Those under the pointer, the nearest first. @param {PointerEvent} event */
  markersAt(event) {
    const reachPx = event.pointerType === "touch" ? FINGER_REACH_PX : MOUSE_REACH_PX;
    const { left, top } = this.track.getBoundingClientRect();
    let y = event.clientY - top - RULER_PX;
    for (const { heightPx, markers = [] } of this.lanes) {
      /** @param {Marker} marker */
      const gap = (marker) => Math.abs(this.xOf(marker.frame) - (event.clientX - left));
      if (y >= 0 && y < heightPx) return markers.filter((each) => gap(each) < reachPx).sort((a, b) => gap(a) - gap(b));
      y -= heightPx;
    }
    return [];
  }

  /** @param {Theme} theme */
  update(theme) {
    const { player, track } = this;
    const { run, other, position, frame, last } = player;
    const length = Math.max((last - run.first) / player.timeZoom, 1);
    const [from, to] = this.range;
    const stays = Math.abs(to - from - length) < 1e-6 && from <= position && position <= to;
    const start = Math.max(Math.min(stays ? from : position - length / 2, last - length), run.first);
    this.range = [start, start + length];
    const plots = player.plots.map(({ name }) => name);
    const shown = [run.id, other?.id, player.answer?.frame, plots];
    const key = JSON.stringify([shown, this.range, player.span, theme, track.clientWidth]);
    const hasLeft = !this.picked.some((marker) => Math.round(marker.frame) === frame);
    if (this.picked.length && (hasLeft || key !== this.key)) this.pick([]);
    if (key !== this.key) {
      this.key = key;
      this.layOut();
      this.paint();
    }
    byId("playhead").style.left = `${this.xOf(position)}px`;
    const texts = { min: run.first, max: last, now: frame, text: `Frame ${frame} of ${last}` };
    for (const [name, value] of Object.entries(texts)) track.setAttribute(`aria-value${name}`, String(value));
    for (const [index, { curves = [] }] of this.lanes.entries()) {
      const outputs = byId("lanes").children[index].querySelectorAll("b");
      for (const [at, { frames, values }] of curves.entries()) {
        setText(outputs[at], valueText(values[lastUpTo(frames, frame)]));
      }
    }
  }

  layOut() {
    const { run, other, pace, plots, answerMarkers } = this.player;
    const words = run.words.flatMap(({ frames, texts }) =>
      frames.map((frame, at) => /** @type {Marker} */ ({ frame, last: frame, text: texts[at], tone: "neutral" })),
    );
    const otherMarkers = other?.markers.map((each) => ({ ...each, frame: each.frame / pace, last: each.last / pace }));
    const rows = {
      Answer: answerMarkers,
      Markers: run.markers,
      "Other run": otherMarkers,
      Findings: run.findings,
      Words: words,
    };
    this.lanes = Object.entries(rows).flatMap(([name, markers]) =>
      markers?.length ? [{ name, markers, heightPx: TICKS_PX }] : [],
    );
    for (const series of plots) {
      const twin = other?.series.find(({ name }) => name === series.name);
      const curves = [curveOf(series, 1), ...(twin ? [curveOf(twin, pace)] : [])];
      this.lanes.push({ name: series.name, heightPx: PLOT_PX, curves });
    }
    byId("lanes").replaceChildren(
      ...this.lanes.map(({ name, heightPx, curves = [] }) => {
        const values = element("div", {}, ...curves.map(() => element("b", {}, "–")));
        const row = element("div", { title: name }, element("div", {}, name), values);
        row.style.minHeight = `${heightPx}px`;
        return row;
      }),
    );
    // A long name wraps, and its lane grows with it.
    for (const [index, lane] of this.lanes.entries()) {
      lane.heightPx = byId("lanes").children[index].getBoundingClientRect().height;
    }
  }

  paint() {
    const { canvas, lanes, range, player } = this;
    const [width, height] = [this.track.clientWidth, lanes.reduce((sum, lane) => sum + lane.heightPx, RULER_PX)];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.height = `${height}px`;
    const pen = penOf(canvas);
    const style = getComputedStyle(canvas);
    /** @param {string} name */
    const color = (name) => style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const leastStep = Math.max(((range[1] - range[0]) * 56) / width, 1);
    const power = 10 ** Math.floor(Math.log10(leastStep));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= leastStep) ?? 10);
    for (let frame = Math.ceil(range[0] / step) * step; frame <= range[1]; frame += step) {
      const x = Math.round(this.xOf(frame));
      pen.fillStyle = color("line");
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = color("faint");
      if (x + 4 + pen.measureText(String(frame)).width < width) pen.fillText(String(frame), x + 4, 14);
    }
    let top = RULER_PX;
    for (const { heightPx, markers = [], curves = [] } of lanes) {
      pen.fillStyle = color("line");
      pen.fillRect(0, top, width, 1);
      /** Markers that share a frame share its tick, a slice for each tone. @type {Map<number, Tone[]>} */
      const tonesByFrame = new Map();
      for (const { frame, last, tone } of markers) {
        tonesByFrame.set(frame, [...new Set([...(tonesByFrame.get(frame) ?? []), tone])]);
        pen.fillStyle = color(tone);
        pen.fillRect(this.xOf(frame), top + heightPx / 2 - 2, this.xOf(last) - this.xOf(frame), 5);
      }
      for (const [frame, tones] of tonesByFrame) {
        const slicePx = (heightPx - 5) / tones.length;
        for (const [index, tone] of tones.entries()) {
          pen.fillStyle = color(tone);
          pen.fillRect(this.xOf(frame) - 1.5, top + 3 + index * slicePx, 3, slicePx);
        }
      }
      const numbers = curves.flatMap(({ values }) => values.filter((value) => value !== null));
      const [low, high] = [Math.min, Math.max].map((pick) => numbers.reduce((a, b) => pick(a, b), numbers[0]));
      for (const [index, { frames, values }] of [...curves.entries()].reverse()) {
        pen.beginPath();
        for (const [at, value] of values.entries()) {
          if (value === null) continue;
          const y = top + heightPx - 4 - ((value - low) / (high - low || 1)) * (heightPx - 9);
          if (values[at - 1] === null) pen.moveTo(this.xOf(frames[at]), y);
          pen.lineTo(this.xOf(frames[at]), y);
          pen.lineTo(this.xOf(frames[at + 1] ?? frames[at]), y);
        }
        Object.assign(pen, { strokeStyle: color(index ? "second" : "accent"), lineWidth: 1.5 }).stroke();
      }
      top += heightPx;
    }
    const [first, last] = player.span;
    Object.assign(pen, { fillStyle: color("faint"), globalAlpha: 0.25 });
    if (first > player.run.first) pen.fillRect(0, 0, this.xOf(first), height);
    if (last < player.last) pen.fillRect(this.xOf(last), 0, width, height);
  }
}

/** @param {number | null | undefined} value */
function valueText(value) {
  const text = String(value ?? "–");
  return value && text.length > MOST_VALUE_LETTERS ? value.toExponential(2) : text;
}

/** @param {Series} series @param {number} pace @returns {Curve} */
function curveOf({ gaps, values }, pace) {
  const frames = [...gaps];
  for (let at = 1; at < frames.length; at++) frames[at] += frames[at - 1];
  return { frames: frames.map((frame) => frame / pace), values };
}
