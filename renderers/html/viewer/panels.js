// The buttons, lists and toggles around the scene.

import { byId, element, fill, lastUpTo, momentRow, setText, showScene } from "./dom.js";
import { SPEEDS } from "./player.js";
import { HOME } from "./projection.js";

const MOST_LISTED = 300;

/** @param {string} id */
const selectById = (id) => /** @type {HTMLSelectElement} */ (byId(id));

/** @param {string} id @param {string[][]} choices Values and their texts. */
function offer(id, choices) {
  selectById(id).replaceChildren(...choices.map(([value, text]) => element("option", { value }, text)));
}

export class Panels {
  /** @param {Replay} replay @param {import("./player.js").Player} player */
  constructor(replay, player) {
    this.player = player;
    this.caption = replay.caption;
    this.key = "";
    setText(byId("title"), replay.title);
    const runs = replay.runs.map(({ id, title }) => [id, title]);
    offer("run", runs);
    offer("other", [["", "Nothing"], ...runs]);
    byId("runs").hidden = runs.length < 2;
    /** @type {Record<string, (value: string) => void>} */
    const choices = {
      run: (id) => player.show(player.runOf(id)),
      other: (id) => player.set({ other: player.runOf(id) }),
      as: (value) => player.set({ isGhost: value === "ghost" }),
      speed: (value) => player.set({ speed: Number(value) }),
      camera: (camera) => player.set({ camera, orbit: HOME }),
    };
    for (const [id, choose] of Object.entries(choices)) byId(id).onchange = () => choose(selectById(id).value);
  }

  update() {
    const { player } = this;
    const { run, other, frame } = player;
    const key = JSON.stringify([run.id, other?.id]);
    if (key !== this.key) this.showRun();
    this.key = key;
    if (selectById("speed").value !== String(player.speed)) {
      const speeds = [...new Set([...SPEEDS, player.opening.speed, player.speed])].sort((a, b) => a - b);
      offer(
        "speed",
        speeds.map((speed) => [String(speed), `${speed}×`]),
      );
    }
    const camera = run.cameras.includes(player.camera) ? player.camera : run.cameras[0];
    const as = player.showsGhost ? "ghost" : "side";
    const values = { run: run.id, other: other?.id ?? "", as, speed: String(player.speed), camera };
    for (const [id, value] of Object.entries(values)) {
      if (selectById(id).value !== value) selectById(id).value = value;
    }
    // A list cuts a long name short, so its choice is written out beneath it, where it can wrap.
    for (const [index, output] of [...byId("runs").querySelectorAll("output")].entries()) {
      setText(output, [run, other][index]?.title ?? "Nothing");
    }
    const plotted = player.plots.map(({ name }) => name);
    for (const box of byId("plots").querySelectorAll("input")) box.checked = plotted.includes(box.name);
    byId("as").hidden = other?.simulator !== run.simulator;
    byId("play").classList.toggle("playing", player.isPlaying);
    byId("play").setAttribute("aria-label", player.isPlaying ? "Pause" : "Play");
    byId("loop").setAttribute("aria-pressed", String(player.loops));
    setText(byId("clock"), `${frame} / ${player.last} · ${(frame * run.frameS).toFixed(1)} s`);
    const shown = [run, other].flatMap((each) => (each ? player.overlaysOf(each) : []));
    for (const box of byId("overlays").querySelectorAll("input")) box.checked = shown.includes(box.name);
    for (const [index, { frames, texts }] of run.words.entries()) {
      setText(byId("words").children[2 * index + 1], texts[lastUpTo(frames, frame)] ?? "");
    }
    for (const link of document.querySelectorAll("#report a")) {
      link.classList.toggle("now", link.getAttribute("data-run") === run.id);
    }
    for (const row of document.querySelectorAll("button.moment")) {
      const { first, last } = /** @type {HTMLElement} */ (row).dataset;
      row.classList.toggle("now", Number(first) <= frame && frame <= Number(last));
    }
  }

  showRun() {
    const { player } = this;
    const { run, other } = player;
    offer(
      "camera",
      run.cameras.map((name) => [name, name]),
    );
    byId("camera").hidden = run.cameras.length < 2;
    for (const option of selectById("other").options) option.disabled = option.value === run.id;
    // The notes of the branches that back an answer are its lines, and are not said twice.
    const lines = player.failed.answers.flatMap((answer) => answer.lines);
    const noted = player.runs.filter(
      (each) => each.note && !lines.some((line) => line.run === each.id && line.text.includes(each.note)),
    );
    const kin = noted.filter((each) => each === other || each.parent === run.id);
    const notes = [this.caption, noted.includes(run) && run.note, ...kin.map((each) => `${each.title}: ${each.note}`)];
    fill(
      "notes",
      notes.flatMap((note) => (note ? [element("p", {}, note)] : [])),
    );
    /** @param {string[][]} rows */
    const terms = (rows) => rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
    fill("facts", terms(run.facts));
    fill("words", terms(run.words.map(({ name }) => [name, ""])));
    fill("findings", this.moments(run.findings));
    fill("markers", this.moments(run.markers));
    const overlays = new Map([...run.overlays, ...(other?.overlays ?? [])].map((each) => [each.name, each]));
    fill(
      "overlays",
      [...overlays.values()].map((each) => this.toggle("overlayChoices", each.name, each.title, each.description)),
    );
    fill(
      "plots",
      run.series.map((series) => this.toggle("plotChoices", series.name, series.name, "")),
    );
  }

  /** @param {Marker[]} markers */
  moments(markers) {
    const rows = markers.slice(0, MOST_LISTED).map((marker) =>
      momentRow(marker, () => {
        this.player.seek(marker.frame);
        showScene();
      }),
    );
    const more = markers.length - rows.length;
    return more ? [...rows, element("p", {}, `${more} more are on the timeline.`)] : rows;
  }

  /** @param {"overlayChoices" | "plotChoices"} choices
   * @param {string} name @param {string} text @param {string} title */
  toggle(choices, name, text, title) {
    const box = element("input", { type: "checkbox", name });
    box.onchange = () => {
      this.player[choices].set(name, box.checked);
      this.player.onChange();
    };
    return element("label", { title }, box, text);
  }
}
