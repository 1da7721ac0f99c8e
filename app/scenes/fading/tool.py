"""Driving a robot by keys or clicks, and moving things in its world."""

import dataclasses
import math
import random
from collections.abc import Hashable, Mapping

from imgui_bundle import imgui

from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing
from ....sim.core.drawing.compose import with_items
from ....sim.core.run import ASSISTED, HUMAN, RECONSTRUCTED, Run
from ....sim.core.system.desktop import key_names
from ....sim.fading.agents.steering import ARRIVED_M, Steering, seen_from_robot
from ....sim.fading.layout_file import layout_at
from ....sim.fading.scene import FadingScene
from ....sim.fading.world.objects import ROBOT, move_edit, object_xy
from ...plugin import Command, Context, Pointer, Tool
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.theme import theme
from ...ui.widgets import Point
from .dragging import XY, Grip, floor_point, ring

_CHALLENGE_OVERLAYS = {"fading": 1.0, "cost": 1.0}
_TARGET = (0.95, 0.55, 0.1, 1.0)


class RobotTool(Tool):
    """In the memory challenge nothing shows a faded object. An aid, slow motion or a second try marks it assisted."""

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        scene = self.viewer.scene
        assert isinstance(scene, FadingScene)
        self.task = scene.task
        self.target_xy: XY | None = None
        self._steering: Steering | None = None
        self._keys = (0.0, 0.0)
        self._grip: Grip | None = None
        self._usual_overlays: Mapping[str, float] | None = None
        self._drawing: tuple[Hashable, Drawing] | None = None
        if self.bench.is_study:
            self.viewer.change_view(overlays=_CHALLENGE_OVERLAYS)

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "fading.challenge",
                "Memory challenge",
                cls.toggle_challenge,
                "M",
                "brain",
                is_on=lambda tool: tool.is_challenge,
            ),
            Command(
                "fading.edit", "Edit the layout", cls.edit_layout, "E", "pen-ruler", when=lambda tool: tool.has_states
            ),
        ]

    @property
    def is_challenge(self) -> bool:
        return self._usual_overlays is not None

    @property
    def hides_faded(self) -> bool:
        return self.is_challenge or self.bench.is_study

    @property
    def has_states(self) -> bool:
        return RECONSTRUCTED not in self.viewer.run.labels

    @property
    def challenge_name(self) -> str:
        address = self.viewer.run.spec.address
        return f"memory:{address}" if self.is_challenge else address

    def toggle_challenge(self) -> None:
        viewer = self.viewer
        if self._usual_overlays is not None:
            if len(viewer.run.steps) and not viewer.run.is_finished:
                self.note_assistance()
            viewer.change_view(overlays=self._usual_overlays)
            self._usual_overlays = None
            return
        self._usual_overlays = viewer.view.overlays
        viewer.change_view(overlays=_CHALLENGE_OVERLAYS)
        viewer.compare(None)
        viewer.picked_id, viewer.playback.speed = None, 1.0
        self.ctx.open_scene(viewer.run.spec, random.randrange(10_000))

    def edit_layout(self) -> None:
        from .editor import LayoutEditor

        self.ctx.open_editor(LayoutEditor(self.ctx, self.task, layout_at(self.viewer.run, self.viewer.frame)))

    def note_assistance(self) -> None:
        run = self.viewer.run
        if run.agent == HUMAN and not run.is_finished and len(run.steps):
            run.add_label(ASSISTED)

    def result(self, run: Run) -> GameResult | None:
        is_assisted = bool(ASSISTED in run.labels or run.parent_uid or run.edits)
        return GameResult(
            self.challenge_name, run.total_reward, is_assisted=is_assisted, seed=run.seed, run_uid=run.uid
        )

    def title(self) -> str:
        return (
            "Memory challenge: remember where things were, and reach every goal."
            if self.is_challenge
            else super().title()
        )

    def hint(self) -> str:
        if self.bench.is_study:
            return "Drive with W, A, S, D, or click the floor to go there." if self.bench.pilot.can_act else ""
        if not self.has_states:
            return "This path was rebuilt from observations, so it cannot be taken over."
        if not self.bench.pilot.can_act:
            return key_names(
                "The run is over. Move the playhead back to try something else, or press Backspace to start again."
            )
        if self.bench.pilot.is_driving:
            return "W, A, S, D or a click on the floor steers. Space pauses."
        return "Drive with W, A, S, D, or click the floor to go there. Drag an object to move it."

    def update(self, elapsed_s: float) -> None:
        ctx, viewer, io = self.ctx, self.viewer, imgui.get_io()
        is_typing = ctx.is_typing or io.key_ctrl or io.key_super
        w, a, s, d = (not is_typing and imgui.is_key_down(getattr(imgui.Key, name)) for name in "wasd")
        self._keys = (float(w - s), float(a - d))
        if any(self._keys) or not ctx.bench.pilot.is_driving:
            self.target_xy = None
        if any(self._keys) and ctx.bench.pilot.can_act:
            ctx.bench.pilot.drive(self._action)
        is_aided = viewer.view.overlays != _CHALLENGE_OVERLAYS or viewer.picked_id is not None
        if self.is_challenge and (is_aided or viewer.playback.speed < 1):
            self.note_assistance()

    def pointer(self, pointer: Pointer | None) -> bool:
        if pointer is None or not self.bench.pilot.can_act:
            self._grip = None
            return False
        viewer, pilot = self.viewer, self.bench.pilot
        if pointer.is_pressed:
            pick_id = None if self.hides_faded else pointer.pick()
            xy = None if pick_id is None else object_xy(viewer.run, viewer.frame, pick_id)
            self._grip = None if pick_id is None or xy is None else Grip.take(pointer, pick_id, xy)
        grip = self._grip
        if pointer.is_released:
            self._grip = None
        if grip is not None and pointer.has_moved:
            viewer.playback.pause()
            grip.follow(pointer)
            if pointer.is_released:
                self.ctx.guard(pilot.edit, move_edit(grip.pick_id, grip.to_xy))
            return True
        # In a game under way a click on the goal means "go there"; in a replay it means "tell me about it".
        is_own_game = pilot.is_driving or (viewer.run.agent == HUMAN and viewer.playback.is_at_end)
        is_selecting = grip is not None and (grip.pick_id == ROBOT or not is_own_game)
        if pointer.is_clicked and not is_selecting and (point := floor_point(pointer)) is not None:
            self.target_xy = point if grip is None else grip.from_xy
            self.ctx.guard(pilot.drive, self._action)
            return True
        return False

    def drawing(self, drawing: Drawing) -> Drawing:
        grip = self._grip if self._grip is not None and self._grip.to_xy != self._grip.from_xy else None
        key = (drawing, self.target_xy, grip and grip.to_xy, self.is_challenge)
        if self._drawing is None or self._drawing[0] != key:
            items = [ring(self.target_xy, ARRIVED_M, _TARGET)] if self.target_xy else []
            shown = with_items(drawing, [*items, *(grip.items(_TARGET) if grip else ())])
            if self.hides_faded:  # The usual caption tells how far the goal is.
                shown = dataclasses.replace(shown, caption=self._score_text())
            self._drawing = key, shown
        return self._drawing[1]

    def hud_ui(self, origin: Point, size: Point) -> None:
        viewer = self.viewer
        if self.is_challenge and viewer.run.agent == HUMAN and not self.bench.pilot.can_act:
            with widgets.banner("result", origin, size, height=0.3):
                best = self.bench.scores.best(self.challenge_name, 1)
                with widgets.font(20.0, bold=True):
                    is_best = bool(best) and best[0].run_uid == viewer.run.uid
                    imgui.text_colored(theme.colors.good, "Your best so far!" if is_best else "Time is up")
                imgui.text_unformatted(self._score_text())
                if widgets.button("Play again", is_primary=True):
                    self.ctx.later(self.ctx.open_scene, viewer.run.spec, random.randrange(10_000))
                imgui.same_line()
                if widgets.button("Show what was hidden"):
                    self.ctx.later(self.toggle_challenge)

    def panel_ui(self) -> None:
        self.ctx.buttons({"fading.challenge": "Memory challenge", "fading.edit": "Edit layout"})
        self._scores_ui()

    def stage_ui(self) -> None:
        moves = {"scene.restart": "Retry", "scene.reseed": "Next", "fading.challenge": "Memory challenge"}
        self.ctx.moves(moves, suggested="" if self.bench.pilot.can_act else "scene.reseed")
        self._scores_ui()

    def close(self) -> None:
        if self._usual_overlays is not None:
            self.viewer.restore_overlays("fading", self._usual_overlays)

    def _scores_ui(self) -> None:
        if best := self.bench.scores.best(self.challenge_name):
            title = "Best from memory" if self.is_challenge else "Best returns"
            widgets.faint(f"{title}: {', '.join(f'{result.score:.1f}' for result in best)}")

    def _score_text(self) -> str:
        run, frame = self.viewer.run, self.viewer.frame
        goals = int(run.frames["goal_met"][: frame + 1].sum())
        return f"Goals reached: {goals} · return {run.rewards[:frame].sum():.1f} · cost {run.costs[:frame].sum():g}"

    def _action(self) -> Array:
        run = self.viewer.run
        frame = run.last_frame if self.bench.pilot.is_driving else self.viewer.frame
        self._steering = self._steering or Steering(self.task)
        observation = run.frames["obs"][frame]
        if self.target_xy is None:
            return self._steering.drive(observation, *self._keys)
        target = seen_from_robot(run, frame, self.target_xy)
        if math.hypot(*target) < ARRIVED_M and math.hypot(*observation[3:5]) < 0.05:
            self.target_xy = None
        return self._steering.go_to(observation, target)
