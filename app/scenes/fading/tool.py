"""Driving a robot by keys or clicks, and moving things in its world."""

import dataclasses
import functools
import math
from collections.abc import Hashable

from imgui_bundle import imgui

from ....sim.core.columns import Array
from ....sim.core.drawing import HOME, Drawing, Drawing3D
from ....sim.core.drawing.compose import with_items
from ....sim.core.run import ASSISTED, HUMAN, RECONSTRUCTED, Run
from ....sim.core.system.desktop import key_names
from ....sim.fading.agents.steering import ARRIVED_M, Steering, seen_from_robot
from ....sim.fading.challenge import FADE_S, LOOK_S, DriveTally, challenge_task
from ....sim.fading.layout_file import layout_at
from ....sim.fading.scene import FadingScene
from ....sim.fading.setups import spec_of
from ....sim.fading.world.objects import ROBOT, move_edit, object_xy
from ....sim.fading.world.rules import GOAL_RADIUS
from ....sim.fading.world.task import FadingTask
from ...plugin import Command, Context, Pointer, Tool
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.widgets import Point
from . import hud
from .challenge import MemoryChallenge
from .dragging import XY, Grip, floor_point, ring

_STUDY_OVERLAYS = {"fading": 1.0, "cost": 1.0}
_MOVES = {"scene.restart": "Retry", "scene.reseed": "Next", "fading.challenge": "Memory challenge"}
_TARGET = (0.95, 0.55, 0.1, 1.0)


def open_challenge(ctx: Context, home: FadingTask, level: int, *, starts: bool = False) -> None:
    """Opens a level of the memory challenge in Play. Its fade makes it another scene, which has a tool of its own."""

    def enter() -> None:
        ctx.open_scene(spec_of(challenge_task(home, level)))
        ctx.reveal("stage")
        tool = ctx.tool
        assert isinstance(tool, RobotTool)
        tool.close()
        tool.challenge = MemoryChallenge(ctx, home, level)
        if starts:
            tool.challenge.start()

    ctx.leave_editor(enter)


def _is_assisted(run: Run) -> bool:
    return bool(ASSISTED in run.labels or run.parent_uid or run.edits)


class RobotTool(Tool):
    """The clock starts with the first move, and then runs until a pause."""

    suits_studio = True

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        scene = self.viewer.scene
        assert isinstance(scene, FadingScene)
        self.task = scene.task
        self.target_xy: XY | None = None
        self.challenge: MemoryChallenge | None = None
        self._steering: Steering | None = None
        self._keys = self._stick = (0.0, 0.0)
        self._awaits_release = False  # A key that is still held must not end a pause at once.
        self._grip: Grip | None = None
        self._drawing: tuple[Hashable, Drawing] | None = None
        if self.bench.is_study:
            self.viewer.change_view(overlays=_STUDY_OVERLAYS)

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "fading.challenge",
                "Memory challenge",
                cls.toggle_challenge,
                "M",
                "brain",
                is_on=lambda tool: tool.challenge,
            ),
            Command(
                "fading.edit", "Edit the layout", cls.edit_layout, "E", "pen-ruler", when=lambda tool: tool.has_states
            ),
        ]

    @property
    def has_states(self) -> bool:
        return RECONSTRUCTED not in self.viewer.run.labels

    @property
    def _sealed(self) -> MemoryChallenge | None:
        """The challenge, until its end."""
        return self.challenge if self.challenge is not None and self.challenge.is_sealed else None

    @property
    def _is_in_own_game(self) -> bool:
        """Whether the playhead is at the head of a game that the player has yet to finish."""
        viewer, run = self.viewer, self.viewer.run
        is_own = run.agent == HUMAN and viewer.recording is self.bench.documents.playground
        return is_own and not run.is_finished and viewer.frame >= run.last_frame - 1 and self.bench.pilot.can_act

    @property
    def _has_ended(self) -> bool:
        """Whether the end of the player's game is on show."""
        run = self.viewer.run
        return run.agent == HUMAN and run.is_finished and self.viewer.frame == run.last_frame

    def toggle_challenge(self) -> None:
        if self.challenge is None:
            open_challenge(self.ctx, self.task, 1)
        else:
            self.ctx.open_scene(spec_of(self.challenge.home))

    def toggle_play(self) -> None:
        if self._sealed is not None:
            self._sealed.toggle_play()
        elif self._is_in_own_game and not self.viewer.playback.is_playing:
            self._drive_on()
        else:
            self._awaits_release = True
            super().toggle_play()

    def permits(self, command: Command) -> bool:
        return self.challenge is None or self.challenge.permits(command)

    def edit_layout(self) -> None:
        from .editor import LayoutEditor

        self.ctx.open_editor(LayoutEditor(self.ctx, self.task, layout_at(self.viewer.run, self.viewer.frame)))

    def note_assistance(self) -> None:
        run = self.viewer.run
        if run.agent == HUMAN and not run.is_finished and len(run.steps):
            run.add_label(ASSISTED)

    def result(self, run: Run) -> GameResult | None:
        """A game without a goal sets no score."""
        tally = DriveTally.of(run, run.last_frame)
        if not tally.goals:
            return None
        if self.challenge is not None and self.challenge.run is run:
            return GameResult(self.challenge.name, tally.score, seed=run.seed, run_uid=run.uid)
        is_assisted = _is_assisted(run)
        return GameResult(run.spec.address, run.total_reward, is_assisted=is_assisted, seed=run.seed, run_uid=run.uid)

    def thumbnail(self, run: Run) -> tuple[Drawing, str]:
        return super().thumbnail(run)[0], DriveTally.of(run, run.last_frame).goals_text

    def heading(self) -> str:
        return super().heading() if self.challenge is None else f"Memory level {self.challenge.level}"

    def title(self) -> str:
        if self.challenge is not None:
            return self.challenge.title()
        if self.viewer.is_on_stage:  # A player's clock counts seconds.
            return self.task.goal_text(f"{self.task.fade_length * self.viewer.info.frame_s:g} s")
        return super().title()

    def hint(self) -> str:
        if self.bench.is_study:
            return "Drive with W, A, S, D, or click the floor to go there." if self.bench.pilot.can_act else ""
        if self.challenge is not None or (self._has_ended and self.viewer.is_on_stage):
            return ""
        if not self.has_states:
            return "This path was rebuilt from observations, so it cannot be taken over."
        if not self.bench.pilot.can_act:
            return key_names("The run is over. Space plays it again, and Backspace starts afresh.")
        if self.bench.pilot.is_driving:
            return "W, A, S, D or a click on the floor steers. Space pauses."
        if self._is_in_own_game and len(self.viewer.run.steps):
            return "Paused. Space goes on, and so does any move."
        return "Drive with W, A, S, D, or click the floor to go there. Drag an object to move it."

    def update(self, elapsed_s: float) -> None:
        ctx, pilot, io = self.ctx, self.bench.pilot, imgui.get_io()
        is_typing = ctx.is_typing or io.key_ctrl or io.key_super
        w, a, s, d = (not is_typing and imgui.is_key_down(getattr(imgui.Key, name)) for name in "wasd")
        self._keys = self._stick if any(self._stick) else (float(w - s), float(a - d))
        self._awaits_release &= any(self._keys)
        is_paused = self._is_in_own_game and len(self.viewer.run.steps) > 0  # It goes on to where it was sent.
        if any(self._keys) or not (pilot.is_driving or is_paused):
            self.target_xy = None
        if self.challenge is not None and not self.challenge.holds:
            self.close()
        if self._sealed is not None:
            self._run_challenge(self._sealed, elapsed_s)
        elif any(self._keys) and pilot.can_act and not self._awaits_release:
            self._take_the_wheel()

    def pointer(self, pointer: Pointer | None) -> bool:
        if self._sealed is not None:  # A click would drive there, and remember the place for the player.
            return True
        if pointer is None or not self.bench.pilot.can_act:
            self._grip = None
            return False
        viewer, pilot = self.viewer, self.bench.pilot
        if viewer.is_on_stage and pilot.is_driving and viewer.playback.is_playing:
            self._steer(pointer)
            return True
        if pointer.is_pressed:
            pick_id = None if self.bench.is_study else pointer.pick()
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
        is_own_game = (
            pilot.is_driving or self._is_in_own_game or (viewer.run.agent == HUMAN and viewer.playback.is_at_end)
        )
        is_selecting = grip is not None and (grip.pick_id == ROBOT or not is_own_game)
        if pointer.is_clicked and not is_selecting and (point := floor_point(pointer)) is not None:
            self.target_xy = point if grip is None else grip.from_xy
            self.ctx.guard(self._take_the_wheel)
            return True
        return False

    def drawing(self, drawing: Drawing) -> Drawing:
        viewer = self.viewer
        if self._sealed is not None and isinstance(drawing, Drawing3D):
            viewer.change_view(orbit=HOME)  # Every goal is then on the screen.
            return self._sealed.drawing(drawing.look)
        grip = self._grip if self._grip is not None and self._grip.to_xy != self._grip.from_xy else None
        key = (drawing, self.target_xy, grip and grip.to_xy)
        if self._drawing is None or self._drawing[0] != key:
            items = [ring(self.target_xy, ARRIVED_M, _TARGET)] if self.target_xy else []
            shown = with_items(drawing, [*items, *(grip.items(_TARGET) if grip else ())])
            if self._shows_readings:  # The usual caption repeats them, and tells how far a faded goal is.
                shown = dataclasses.replace(shown, caption="")
            self._drawing = key, shown
        return self._drawing[1]

    def hud_ui(self, origin: Point, size: Point) -> None:
        viewer, challenge = self.viewer, self.challenge
        self._stick = (0.0, 0.0)
        if not self._shows_readings:
            return
        hud.readings_ui(viewer.run, viewer.frame, viewer.info.frame_s, origin, size)
        if self.bench.is_study:  # Its own column tells of the end.
            return
        if challenge is not None and challenge.phase == "ready":
            with widgets.banner("ready", origin, size, height=0.5):
                self._ready_ui(challenge)
        elif prompt := self._prompt():
            with widgets.font(18.0, bold=True):
                widgets.plate(prompt, (origin[0] + size[0] / 2, origin[1] + size[1] - px(8)), pivot=(0.5, 1.0))

    def panel_ui(self) -> None:
        self.ctx.buttons({"fading.challenge": "Memory challenge", "fading.edit": "Edit layout"})
        address = self.viewer.run.spec.address
        for title, name in (("Best returns", address), ("Best returns from memory", f"memory:{address}")):
            if best := self.bench.scores.best(name):  # The second kind was kept before the challenge had levels.
                widgets.faint(f"{title}: {', '.join(f'{result.score:.1f}' for result in best)}")

    def stage_ui(self) -> None:
        ctx, challenge = self.ctx, self.challenge
        is_over = self._has_ended or (challenge is not None and not challenge.is_sealed)  # Also during its replay.
        if is_over and not self.bench.is_study:  # Beside the picture, which now shows what was hidden.
            self._result_ui()
        elif challenge is None:
            ctx.moves(_MOVES)
        else:
            challenge.buttons_ui()
        if challenge is not None and challenge.is_sealed:
            self._stick = hud.stick_ui()
            imgui.same_line()
            widgets.faint("Drive with W, A, S, D, or hold and drag this stick. Up is the robot's forward.")
        if best := self._best():
            widgets.faint(f"Your best: {self._score_text(best.score)}")

    def close(self) -> None:
        if self.challenge is not None:
            self.challenge.close()
        self.challenge = None

    @property
    def _shows_readings(self) -> bool:
        """Side by side, each picture has its own caption instead."""
        return self.viewer.is_on_stage and (self.viewer.comparison is None or self._sealed is not None)

    def _steer(self, pointer: Pointer) -> None:
        """Sends the robot to the held pointer. A hasty click slips, and must not move the goal or turn the camera."""
        self._grip = None
        if pointer.is_pressed or pointer.is_down:
            pick_id = None if self.bench.is_study else pointer.pick()
            if pick_id is None or pick_id == ROBOT:
                self.target_xy = floor_point(pointer) or self.target_xy
            else:
                self.target_xy = object_xy(self.viewer.run, self.viewer.frame, pick_id)

    def _run_challenge(self, challenge: MemoryChallenge, elapsed_s: float) -> None:
        challenge.update(elapsed_s, is_steered=any(self._keys))
        if challenge.phase != "driving":
            return
        if challenge.is_paused:
            self.viewer.playback.seek_end()
        else:
            self._drive_on()

    def _take_the_wheel(self) -> None:
        """Goes on with the player's game, or else starts a branch at the playhead."""
        if self._is_in_own_game:
            self._drive_on()
        else:
            self.bench.pilot.drive(self._action)

    def _drive_on(self) -> None:
        """From the head of the run, since a pause may have left the playhead a frame short of it."""
        if not self.bench.pilot.is_driving or not self.viewer.playback.is_playing:
            self.viewer.playback.seek(self.viewer.run.last_frame)
            self.bench.pilot.drive(self._action)

    def _prompt(self) -> str:
        if (challenge := self._sealed) is not None:
            return "Paused. Space goes on." if challenge.is_paused else challenge.prompt()
        if self._has_ended:
            return self._ending()
        if not self._is_in_own_game or self.viewer.playback.is_playing:
            return ""
        return "Paused. Space goes on." if len(self.viewer.run.steps) else "The clock starts when you move."

    def _ending(self) -> str:
        return "The robot fell" if self.viewer.run.outcome == "terminated" else "Time is up"

    def _best(self) -> GameResult | None:
        name = self.viewer.run.spec.address if self.challenge is None else self.challenge.name
        return next((result for result in self.bench.scores.best(name, 1) if result.score > 0), None)

    def _score_text(self, score: float) -> str:
        if self.challenge is None:
            return f"{score:.1f} points"
        tally = DriveTally.from_score(score)
        return f"{tally.goals_text}, cost {tally.cost_text}"

    def _ready_ui(self, challenge: MemoryChallenge) -> None:
        with widgets.font(20.0, bold=True):
            imgui.text_unformatted("Memory challenge")
        imgui.text_colored(theme.colors.text, f"You get {LOOK_S:g} s to look. Then the clock runs,")
        imgui.text_colored(theme.colors.text, "and each goal fades soon after it appears.")
        levels = [f"Level {level}" for level in range(1, len(FADE_S) + 1)]
        for level, label in enumerate(levels, 1):
            if level > 1:
                imgui.same_line()
            if widgets.button(label, f"Fades in {FADE_S[level - 1]:g} s", is_primary=level == challenge.level):
                self.ctx.later(open_challenge, self.ctx, challenge.home, level)
        with widgets.font(18.0, bold=True):
            if widgets.button(f"{widgets.labelled('play', 'Start')}###Start", is_primary=True):
                self.ctx.later(challenge.start)

    def _result_ui(self) -> None:
        run, best = self.viewer.run, self._best()
        widgets.heading(self._ending(), 20.0)
        if best is not None and best.run_uid == run.uid:
            imgui.text_colored(theme.colors.good, "Your best so far!")
        if self.challenge is not None:
            self.challenge.result_ui()
            self._onward_ui(self.challenge)
            return
        tally = DriveTally.of(run, run.last_frame)
        widgets.paragraph(f"{tally.goals_text}, cost {tally.cost_text}" if tally.goals else "No goal reached.")
        if tally.goals:
            widgets.faint(f"{run.total_reward:.1f} points: 1 for a goal, and 1 for each metre gained towards one.")
        if tally.goals and _is_assisted(run):
            widgets.faint("You moved an object, went back or had help, so this sets no best.")
        self.ctx.moves(_MOVES, suggested="scene.reseed")

    def _onward_ui(self, challenge: MemoryChallenge) -> None:
        for label, level in (("Play again", challenge.level), ("Next level", challenge.level + 1)):
            if level <= len(FADE_S):
                if widgets.button(label, is_primary=level == challenge.level):
                    self.ctx.later(functools.partial(open_challenge, self.ctx, challenge.home, level, starts=True))
                widgets.flow("Next level")
        if widgets.button("Replay", "Watch it, with whatever was hidden"):
            self.ctx.run("playback.toggle")
        widgets.flow("Leave")
        if widgets.button("Leave", "Back to the plain game"):
            self.ctx.run("fading.challenge")

    def _action(self) -> Array:
        run = self.viewer.run
        frame = run.last_frame if self.bench.pilot.is_driving else self.viewer.frame
        self._steering = self._steering or Steering(self.task)
        observation = run.frames["obs"][frame]
        if self.target_xy is None:
            return self._steering.drive(observation, *self._keys)
        target = seen_from_robot(run, frame, self.target_xy)
        is_goal = math.dist(self.target_xy, run.frames["goal_xy"][frame]) < ARRIVED_M / 4
        if math.hypot(*target) < ARRIVED_M and math.hypot(*observation[3:5]) < 0.05:
            self.target_xy = None
        return self._steering.go_to(observation, target, reach_m=GOAL_RADIUS - 0.05 if is_goal else ARRIVED_M)
