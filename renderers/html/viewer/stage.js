// The scene: one view or two side by side, and the gestures that move the camera.

import { allOf, drawingOf, oneOf, withGhost } from "./compose.js";
import { byId, clamp, cssColor, element, penOf, setText } from "./dom.js";
import { paintFlat } from "./flat.js";
import { paintLabels } from "./labels.js";
import { HOME, Projection, plus } from "./projection.js";
import { SolidPainter } from "./solids.js";

const DEGREES_PER_PX = 0.35;
const MOST_DENSITY = 2;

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
    root.onpointerdown = (event) => {
      if (!(event.target instanceof HTMLCanvasElement)) return;
      root.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
    };
    root.onpointerup = root.onpointercancel = (event) => pointers.delete(event.pointerId);
    root.onpointermove = (event) => {
      const [before, now] = [pointers.get(event.pointerId), [event.clientX, event.clientY]];
      if (!before) return;
      pointers.set(event.pointerId, now);
      const [right, down] = plus(now, before, -1);
      const second = [...pointers.values()].find((place) => place !== now);
      if (second) {
        this.zoom(Math.hypot(...plus(now, second, -1)) / (Math.hypot(...plus(before, second, -1)) || 1));
        this.drag(right / 2, down / 2, true);
      } else {
        this.drag(right, down, event.shiftKey || Boolean(event.buttons & 4));
      }
    };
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
