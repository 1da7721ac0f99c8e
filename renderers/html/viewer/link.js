// The address's fragment, as in #run=0&frame=120, so that a link gives the sender's view.

import { clamp, showScene } from "./dom.js";
import { MOST_TIME_ZOOM } from "./player.js";
import { HOME } from "./projection.js";

/** A link looks the same in a tab that is open as in a new one. Only a report's, which plays, keeps the reader's choices.
 * @param {import("./player.js").Player} player @param {string} address */
export function followLink(player, address) {
  const link = new URLSearchParams(address.split("#")[1] ?? "");
  if (!link.has("play")) player.reset();
  player.show(player.runOf(link.get("run")));
  for (const key of ["ghost", "beside"].filter((key) => link.has(key))) {
    const other = player.runOf(link.get(key));
    player.set({ other: other === player.run ? undefined : other, isGhost: key === "ghost" });
  }
  /** None at all, if one is no number. @param {string} key */
  const numbers = (key) => {
    const values = link.get(key)?.split(",").map(Number.parseFloat) ?? [];
    return values.every(Number.isFinite) ? values : [];
  };
  if (link.has("camera")) player.set({ camera: link.get("camera") ?? "", orbit: HOME });
  const [yawDeg, pitchDeg, zoom, ...pan] = numbers("orbit");
  if (pan.length === 3 && zoom > 0) player.set({ orbit: { yawDeg, pitchDeg, zoom, pan } });
  for (const key of ["on", "off"]) {
    for (const name of link.getAll(key)) player.overlayChoices.set(name, key === "on");
  }
  for (const key of ["plot", "unplot"]) {
    for (const name of link.getAll(key)) player.plotChoices.set(name, key === "plot");
  }
  const theme = link.get("theme");
  if (theme === "dark" || theme === "light") player.set({ theme });
  const [[speed], [timeZoom], [failure], points] = ["speed", "zoom", "failure", "span"].map(numbers);
  if (speed > 0) player.set({ speed });
  if (timeZoom) player.set({ timeZoom: clamp(timeZoom, 1, MOST_TIME_ZOOM) });
  if (points[0] < points[1]) player.set({ points });
  if (link.has("failure")) player.set({ chosen: player.failed.answers.find(({ frame }) => frame === failure) });
  if (link.has("loop")) player.set({ loops: true });
  const frame = Number.parseInt(link.get("frame") ?? "", 10);
  if (Number.isFinite(frame)) player.seek(frame);
  if (link.has("play") && !player.isPlaying) {
    player.toggle();
    showScene();
  }
}

let linkTimer = 0;

/** A few times a second at most, as Safari demands. A notebook's player has no address.
 * @param {import("./player.js").Player} player */
export function keepLink(player) {
  if (linkTimer || !/^(file|https?):$/.test(location.protocol)) return;
  linkTimer = setTimeout(() => {
    linkTimer = 0;
    history.replaceState(null, "", `${location.href.split("#")[0]}#${fragmentOf(player)}`);
  }, 320);
}

/** @param {import("./player.js").Player} player */
function fragmentOf(player) {
  const { run, other, orbit, camera, opening, answer } = player;
  const link = new URLSearchParams({ run: run.id, frame: String(player.frame) });
  if (player.runs.length > 1) link.set(player.isGhost ? "ghost" : "beside", other?.id ?? "none");
  if (answer && player.failed.answers.length > 1) link.set("failure", String(answer.frame));
  if (camera !== opening.camera) link.set("camera", camera);
  if (JSON.stringify(orbit) !== JSON.stringify(HOME) || JSON.stringify(opening.orbit) !== JSON.stringify(HOME)) {
    const numbers = [orbit.yawDeg, orbit.pitchDeg, orbit.zoom, ...orbit.pan];
    link.set("orbit", numbers.map((value) => Number(value.toPrecision(4))).join());
  }
  for (const [name, isOn] of player.overlayChoices) link.append(isOn ? "on" : "off", name);
  for (const [name, isOn] of player.plotChoices) link.append(isOn ? "plot" : "unplot", name);
  if (player.speed !== opening.speed) link.set("speed", String(player.speed));
  if (player.timeZoom > 1) link.set("zoom", String(player.timeZoom));
  if (player.points.some(Number.isFinite)) link.set("span", player.span.join());
  if (player.loops) link.set("loop", "1");
  // Even the system's theme is named, since the receiver's system may have the other.
  link.set("theme", document.documentElement.dataset.theme ?? "dark");
  return link.toString().replaceAll("%2C", ",");
}
