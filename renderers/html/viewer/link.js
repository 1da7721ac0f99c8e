// The address's fragment, as in #run=0&frame=120, so that a link points at a moment.

import { byId } from "./dom.js";
import { HOME } from "./projection.js";

/** What the fragment leaves out stays as it is. @param {import("./player.js").Player} player */
export function followLink(player) {
  const link = new URLSearchParams(location.hash.slice(1));
  player.show(player.runOf(link.get("run")));
  for (const key of ["ghost", "beside"].filter((key) => link.has(key))) {
    const other = player.runOf(link.get(key));
    player.set({ other: other === player.run ? undefined : other, isGhost: key === "ghost" });
  }
  if (link.has("camera")) player.set({ camera: link.get("camera") ?? "", orbit: HOME });
  const orbit = link.get("orbit")?.split(",").map(Number) ?? [];
  const [yawDeg, pitchDeg, zoom, ...pan] = orbit;
  if (orbit.length === 6 && orbit.every(Number.isFinite) && zoom > 0) {
    player.set({ orbit: { yawDeg, pitchDeg, zoom, pan } });
  }
  for (const key of ["on", "off"]) {
    for (const name of link.getAll(key)) player.overlayChoices.set(name, key === "on");
  }
  const theme = link.get("theme");
  player.set(theme === "dark" || theme === "light" ? { theme } : {});
  const frame = Number.parseInt(link.get("frame") ?? "", 10);
  if (Number.isFinite(frame)) player.seek(frame);
  if (link.has("play") && !player.isPlaying) {
    player.toggle();
    byId("stage").scrollIntoView({ block: "nearest" });
  }
}

let linkTimer = 0;

/** A few times a second at most, as Safari demands. A notebook's player has no address.
 * @param {import("./player.js").Player} player @param {Opening} opening */
export function keepLink(player, opening) {
  if (linkTimer || !/^(file|https?):$/.test(location.protocol)) return;
  linkTimer = setTimeout(() => {
    linkTimer = 0;
    const { run, other, orbit, camera } = player;
    const link = new URLSearchParams({ run: run.id, frame: String(player.frame) });
    if (player.runs.length > 1) link.set(player.isGhost ? "ghost" : "beside", other?.id ?? "none");
    if (camera !== opening.camera) link.set("camera", camera);
    if (JSON.stringify(orbit) !== JSON.stringify(link.has("camera") ? HOME : opening.orbit)) {
      const numbers = [orbit.yawDeg, orbit.pitchDeg, orbit.zoom, ...orbit.pan];
      link.set("orbit", numbers.map((value) => Number(value.toPrecision(4))).join());
    }
    for (const [name, isOn] of player.overlayChoices) link.append(isOn ? "on" : "off", name);
    history.replaceState(null, "", `${location.href.split("#")[0]}#${link.toString().replaceAll("%2C", ",")}`);
  }, 320);
}
