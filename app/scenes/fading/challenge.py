"""One go at the memory challenge: a limited look, a drive with no aid, and the result beside two agents'."""

import math
import random
from dataclasses import replace
from typing import Literal

from imgui_bundle import imgui

from ....sim.core.drawing import HOME, Drawing, Floor, Solids
from ....sim.core.drawing.compose import in_look
from ....sim.core.view import View
from ....sim.fading.challenge import FADE_S, LOOK_S, RIVALS, DriveTally, challenge_task, rival_tallies, score_name
from ....sim.fading.world.objects import ROBOT
from ....sim.fading.world.task import FadingTask
from ....sim.jobs import Job
from ...plugin import Command, Context
from ...plugin.parts import Part
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.theme import px

SEED_COUNT = 1_000_000
_OVERLAYS = {"fading": 1.0, "cost": 1.0}
# All other commands wait until the end, so that none added later can become a way to peek.
_PERMITTED = ("playback.toggle", "fading.challenge", "scene.library", "file.quit", "workspace.play")
_PERMITTED_KINDS = ("help.", "look.")


class MemoryChallenge(Part):
    """It holds only while its own run is on the stage.

    Attributes:
        home: The task that it was made from, to go back to.
        rivals: The agents' results on the same seed, once they have played.
    """

    def __init__(self, ctx: Context, home: FadingTask, level: int) -> None:
        super().__init__(ctx)
        self.home, self.level = home, level
        self.phase: Literal["ready", "looking", "driving", "over"] = "ready"
        self.run = self.viewer.run
        self.look_left_s = LOOK_S
        self.is_paused = False
        self.rivals: dict[str, DriveTally] = {}

    @property
    def is_sealed(self) -> bool:
        """Whether the player may see only what the challenge shows."""
        return self.phase != "over"

    @property
    def holds(self) -> bool:
        return self.viewer.run is self.run and (self.viewer.is_on_stage or self.phase in ("ready", "over"))

    @property
    def name(self) -> str:
        return score_name(self.run.spec)

    def permits(self, command: Command) -> bool:
        return not self.is_sealed or command.id in _PERMITTED or command.id.startswith(_PERMITTED_KINDS)

    def start(self) -> None:
        """Deals the layout only now, so that nothing can have shown it before."""
        viewer, playback = self.viewer, self.viewer.playback
        viewer.compare(None)
        self.bench.policy_map.switch(False)
        viewer.start(self.run.spec, random.randrange(SEED_COUNT))
        viewer.change_view(orbit=HOME)
        viewer.picked_id, playback.speed, playback.loops = None, 1.0, False
        self.run, self.phase = viewer.run, "looking"

    def toggle_play(self) -> None:
        if self.phase == "ready":
            self.start()
        else:
            self.is_paused = not self.is_paused

    def update(self, elapsed_s: float, *, is_steered: bool) -> None:
        """Steering cuts the look short. A dialog pauses the game."""
        if self.phase in ("ready", "over"):
            return
        self.is_paused |= self.ctx.is_typing
        if self.run.is_finished:
            self._finish()
        elif self.phase == "looking" and not self.is_paused:
            self.look_left_s -= elapsed_s
            if is_steered or self.look_left_s <= 0:
                self.phase = "driving"
            self.ctx.wake()

    def drawing(self, look: str) -> Drawing:
        """The arena from above, drawn afresh, so that nothing that another part adds to the picture gets in."""
        view = self.viewer.view
        own = View(
            overlays=_OVERLAYS, backdrop=view.backdrop, colour_blind=view.colour_blind, look=look, is_played=True
        )
        return self._draw(self.viewer.playback.position, own, self.phase == "ready" or self.is_paused)

    @kept_while(lambda self: self.viewer.revision)
    def _draw(self, position: float, view: View, is_veiled: bool) -> Drawing:
        """A pause hides all but the robot, or it would be a longer look. What has faded is not drawn at all.

        The legend is left out too, since it could cover a goal.
        """
        drawing = in_look(self.viewer.scene.draw(self.run, min(position, self.run.last_frame), view), view.look)

        def is_shown(item: object) -> bool:
            if not isinstance(item, Solids):
                return isinstance(item, Floor) or not is_veiled
            is_robot = item.pick_ids is not None and bool((item.pick_ids == ROBOT).all())
            return is_robot or (not is_veiled and bool(item.colors[:, 3].any()))

        return replace(drawing, items=tuple(filter(is_shown, drawing.items)), caption="", legend=())

    def title(self) -> str:
        task = replace(challenge_task(self.home, self.level), lidar="full")  # The player has no lidar to be told of.
        return task.goal_text(f"{FADE_S[self.level - 1]:g} s")

    def prompt(self) -> str:
        """A word over the picture, where it hides nothing."""
        if self.phase == "looking" and not self.is_paused:
            return f"Look, and remember: {math.ceil(self.look_left_s)}"
        return ""

    def buttons_ui(self) -> None:
        is_under_way = self.phase in ("looking", "driving")
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(10), px(9)))
        if is_under_way:
            label = widgets.labelled("play", "Go on") if self.is_paused else widgets.labelled("pause", "Pause")
            if widgets.button(label, "A pause hides the arena", keys="Space", is_primary=self.is_paused, width=px(92)):
                self.ctx.run("playback.toggle")
            imgui.same_line()
        if widgets.button(widgets.labelled("xmark", "Give up" if is_under_way else "Leave the challenge")):
            self.ctx.run("fading.challenge")
        imgui.pop_style_var()
        imgui.dummy((0, px(4)))

    def result_ui(self) -> None:
        own = DriveTally.of(self.run, self.run.last_frame)
        rows = {"You": [str(own.goals), own.cost_text]}
        for name in RIVALS:
            tally = self.rivals.get(name)
            rows[name] = ["…", "…"] if tally is None else [str(tally.goals), tally.cost_text]
        widgets.table("result", ("Goals", "Cost"), rows)
        with widgets.font(13.0):
            meanings = ", and ".join(f"{name} {meaning}" for name, meaning in RIVALS.items())
            widgets.faint(f"Two agents drove the same seed, {self.run.seed}: {meanings}.")

    def close(self) -> None:
        self.bench.jobs.cancel(self)

    def _finish(self) -> None:
        self.phase, self.is_paused = "over", False
        self.viewer.playback.seek_end()
        job = Job("The agents are driving", rival_tallies, self.run.spec, self.run.seed)
        self.bench.jobs.start(job, on_result=self.rivals.update, owner=self)
