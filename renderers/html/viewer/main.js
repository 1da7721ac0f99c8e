// Starts the player, and paints once after each change.

import { Answers } from "./answers.js";
import { HEAD_BLOCK, unpack } from "./blocks.js";
import { byId, setText } from "./dom.js";
import { bindCommands, explainOnTouch } from "./keys.js";
import { followLink, keepLink } from "./link.js";
import { Panels } from "./panels.js";
import { Player } from "./player.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const LONGEST_STEP_S = 0.25; // A tab that was hidden goes on where it stopped.

/** @param {unknown} error */
function showFault(error) {
  setText(byId("fault"), `This replay cannot be shown. ${error instanceof Error ? error.message : error}`);
  console.error(error);
}

async function start() {
  const replay = /** @type {Replay} */ ((await unpack(HEAD_BLOCK))[0]);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  if (!replay.runs.length) {
    document.documentElement.dataset.theme = prefersDark.matches ? "dark" : "light";
    document.body.classList.add("unplayed");
    document.body.setAttribute("aria-busy", "false");
    return;
  }
  let [isDue, isPainting, paintedAtMs] = [false, false, 0];

  function onChange() {
    isDue = true;
    if (isPainting) return;
    isPainting = true;
    document.body.setAttribute("aria-busy", "true");
    paintedAtMs = performance.now();
    requestAnimationFrame(paint);
  }

  async function paint() {
    const nowMs = performance.now();
    if (player.isPlaying) player.advance(Math.min((nowMs - paintedAtMs) / 1000, LONGEST_STEP_S));
    [isDue, paintedAtMs] = [player.isPlaying, nowMs];
    const theme = player.theme ?? (prefersDark.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    answers.update();
    panels.update();
    timeline.update(theme);
    keepLink(player);
    await stage.paint(theme).then(() => setText(byId("fault"), ""), showFault);
    isPainting = isDue;
    if (isDue) requestAnimationFrame(paint);
    else document.body.setAttribute("aria-busy", "false");
  }

  const player = new Player(replay, onChange);
  const [panels, timeline, stage] = [new Panels(replay, player), new Timeline(player), new Stage(replay, player)];
  const answers = new Answers(player);
  bindCommands(player, stage);
  explainOnTouch();
  prefersDark.onchange = onChange;
  addEventListener("hashchange", ({ newURL }) => followLink(player, newURL));
  followLink(player, location.href);
}

document.documentElement.dataset.whole = "yes";
start().catch(showFault);
