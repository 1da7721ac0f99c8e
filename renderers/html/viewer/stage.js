// The scene: one view or two side by side, and the gestures that move the camera.

import { allOf, drawingOf, oneOf, withGhost } from "./compose.js";
import { byId, clamp, cssColor, element, lastUpTo, penOf, setText } from "./dom.js";
import { paintFlat } from "./flat.js";
import { paintLabels } from "./labels.js";
import { HOME, Projection, plus } from "./projection.js";
import { SolidPainter } from "./solids.js";

const DEGREES_PER_PX = 0.35;
const MOST_DENSITY = 2;
const LEAST_SWIPE_PX = 8;

/** What to say of a run that stands still while another goes on. @param {Run} run @param {number} frame @param {string} name */
function endOf(run, frame, name) {
  if (Math.floor(frame) <= run.last) return "";
  return run.isCut ? `${name} is shown only up to frame ${run.last}` : `${name} ended at frame ${run.last}`;
}

export class Stage {
  /** @param {Replay} replay @param {import("./player.js").Player} player */
  constructor(replay, player) {
    this.replay = replay;
    this.player = player;
    this.root = byId("stage");
    this.figures = [...this.root.querySelectorAll("figure")];
    /** @type {SolidPainter | undefined} */
    this.painter = undefined;
    this.projection = new Projection([], 1, 1, HOME);
    this.density = 1;
    this.legendKey = "";
    new ResizeObserver(player.onChange).observe(this.root);
    this.listen();
  }

  /** @param {Theme} theme */
  async paint(theme) {
    const { player, figures } = this;
    const { run, other, position, camera, showsGhost } = player;
    const [parts, otherParts] = await Promise.all([
      drawingOf(run, position, camera, theme, player.overlaysOf(run)),
      other && drawingOf(other, position * player.pace, camera, theme, player.overlaysOf(other)),
    ]);
    await this.prepare([...parts, ...(otherParts ?? [])]);
    const isPair = Boolean(other && !showsGhost);
    figures[1].hidden = !isPair;
    this.root.classList.toggle("pair", isPair);
    this.root.classList.toggle("tall", this.root.clientHeight > 0.9 * this.root.clientWidth);
    if (other && otherParts && isPair) this.paintFigure(figures[1], other.title, otherParts, theme);
    const title = other && showsGhost ? `Ghost of ${other.title}` : isPair ? run.title : "";
    this.paintFigure(figures[0], title, otherParts && showsGhost ? withGhost(parts, otherParts) : parts, theme);
    this.showLegend(allOf(parts, "legend"));
    this.showCause();
    const ownEnd = other ? endOf(run, position, "This run") : "";
    const otherEnd = other ? endOf(other, position * player.pace, isPair ? "This run" : "The ghost") : "";
    const notices = this.root.querySelectorAll(".ended");
    setText(notices[0], isPair ? ownEnd : ownEnd || otherEnd);
    setText(notices[1], otherEnd);
  }

  /** Rings the object that the answer blames, in the figure that was painted last. */
  showCause() {
    const { causeMark: mark, frame } = this.player;
    const { projection, density } = this;
    const pin = byId("pin");
    const place = mark?.places[lastUpTo(mark.frames, frame)];
    const isOwnWorld = place?.length === (projection.isFlat ? 2 : 3);
    const [x, y] = place && isOwnWorld ? projection.toPixel([...place, 0]) : [NaN, NaN];
    pin.hidden = !(x >= 0 && x <= projection.width && y >= 0 && y <= projection.height);
    if (!mark || pin.hidden) return;
    Object.assign(pin.style, { left: `${x / density}px`, top: `${y / density}px` });
    const label = /** @type {HTMLElement} */ (pin.firstElementChild);
    setText(label, `Cause: ${mark.text}`);
    const left = clamp(x / density - label.offsetWidth / 2, 2, projection.width / density - label.offsetWidth - 2);
    label.style.left = `${left - x / density}px`;
    pin.classList.toggle("high", y / density < label.offsetHeight + 34);
  }

  /** Readies the 3D painter, with the meshes and textures that the parts need. @param {Part[]} parts */
  async prepare(parts) {
    if (!oneOf(parts, "camera")) return;
    // A browser takes the context back when a notebook shows many players.
    if (!this.painter || this.painter.gl.isContextLost()) this.painter = new SolidPainter(this.replay);
    await this.painter.surfaces.load(parts);
  }

  /** @param {HTMLElement} figure @param {string} title @param {Part[]} parts @param {Theme} theme */
  paintFigure(figure, title, parts, theme) {
    const [heading, holder, caption] = figure.children;
    const canvas = /** @type {HTMLCanvasElement} */ (holder.firstElementChild);
    setText(heading, title);
    setText(caption, oneOf(parts, "caption")?.text ?? "");
    this.density = Math.min(devicePixelRatio, MOST_DENSITY);
    const [width, height] = [holder.clientWidth, holder.clientHeight].map((px) => Math.round(px * this.density) || 1);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const [pen, backdrop] = [penOf(canvas), this.replay.backdrops[theme]];
    this.projection = new Projection(parts, width, height, this.player.orbit);
    if (this.projection.isFlat) {
      paintFlat(pen, parts, this.projection, backdrop);
    } else if (this.painter) {
      pen.drawImage(this.painter.paint(parts, this.projection, backdrop), 0, 0);
    }
    paintLabels(pen, parts, this.projection, this.density);
  }

  /** @param {Part[]} entries */
  showLegend(entries) {
    const key = JSON.stringify(entries.map(({ text, colors }) => [text, colors]));
    if (key === this.legendKey) return;
    this.legendKey = key;
    byId("legend").replaceChildren(
      ...entries.map(({ text, colors }) => {
        const swatch = element("i");
        swatch.style.background = cssColor(colors[0]);
        return element("li", {}, swatch, text);
      }),
    );
  }

  /** Turns a 3D scene, and pans a flat one. @param {number} rightPx @param {number} downPx @param {boolean} pans */
  drag(rightPx, downPx, pans) {
    const { orbit } = this.player;
    const { isFlat, axes, worldPerPx } = this.projection;
    if (pans || isFlat) {
      const scale = worldPerPx * this.density;
      this.move({ pan: plus(plus(orbit.pan, axes[0], -rightPx * scale), axes[1], downPx * scale) });
    } else {
      const pitchDeg = clamp(orbit.pitchDeg + downPx * DEGREES_PER_PX, -90, 90);
      this.move({ yawDeg: (orbit.yawDeg - rightPx * DEGREES_PER_PX) % 360, pitchDeg });
    }
  }

  /** @param {number} factor */
  zoom(factor) {
    this.move({ zoom: clamp(this.player.orbit.zoom * factor, 0.2, 20) });
  }

  /** @param {Partial<Orbit>} changes */
  move(changes) {
    if (!this.projection.isFixed) this.player.set({ orbit: { ...this.player.orbit, ...changes } });
  }

  listen() {
    const { root } = this;
    /** @type {Map<number, Vector>} */
    const pointers = new Map();
    let isTurning = false;
    root.onpointerdown = (event) => {
      if (!(event.target instanceof HTMLCanvasElement)) return;
      isTurning = event.pointerType !== "touch" || pointers.size > 0;
      root.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
    };
    root.onpointerup = root.onpointercancel = (event) => pointers.delete(event.pointerId);
    root.onpointermove = (event) => {
      const [before, now] = [pointers.get(event.pointerId), [event.clientX, event.clientY]];
      if (!before) return;
      const [right, down] = plus(now, before, -1);
      // A finger that starts up or down is about to scroll the page.
      isTurning ||= Math.abs(right) > Math.max(Math.abs(down), LEAST_SWIPE_PX);
      if (!isTurning) return;
      pointers.set(event.pointerId, now);
      const second = [...pointers.values()].find((place) => place !== now);
      if (second) {
        this.zoom(Math.hypot(...plus(now, second, -1)) / (Math.hypot(...plus(before, second, -1)) || 1));
        this.drag(right / 2, down / 2, true);
      } else {
        this.drag(right, down, event.shiftKey || Boolean(event.buttons & 4));
      }
    };
    // Safari starts a selection even from what cannot be selected.
    root.onselectstart = () => pointers.size === 0;
    root.oncontextmenu = (event) => event.preventDefault();
    root.ondblclick = () => this.player.set({ orbit: HOME });
    /** In another page, the wheel scrolls that page until the player has been clicked. @param {WheelEvent} event */
    const onWheel = (event) => {
      if (window.parent !== window && !document.hasFocus()) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.04 : 0.0015)));
    };
    root.addEventListener("wheel", onWheel, { passive: false });
  }
}
