"""The map's page for robots: choose a robot, a task and a level."""

from collections.abc import Mapping

from imgui_bundle import imgui

from ....sim.core.simulator import SceneEntry
from ....sim.core.text.plurals import counted
from ....sim.fading.challenge import FADE_S, DriveTally, challenge_task, score_name
from ....sim.fading.setups import spec_of
from ....sim.fading.world.rules import EPISODE_STEPS, LEVELS, ROBOTS
from ....sim.fading.world.task import FadingTask
from ...plugin import Context, Panel
from ...ui import widgets
from ...ui.theme import px

_ROBOTS = {
    "Point": "Turns on the spot, and slides. The easiest to drive.",
    "Car": "Two driven wheels. It turns tightly, and stops sooner.",
    "Racecar": "Steers like a real car, so it turns only while it moves.",
    "Doggo": "Walks on four legs. You steer, and it finds its own feet.",
    "Ant": "Crawls on four legs. If it falls over, the game ends.",
}
_MEMORY = "Memory challenge"
_TASKS = {"Goal": "goal", "Easy fading": "easy", "Hard fading": "hard", _MEMORY: "easy"}
_MEMORY_ARENA = 1
_CHOICES_PX, _LABEL_PX, _MOST_PICTURE_PX = 520.0, 62.0, 460.0


class RobotChooser(Panel):
    id = "robots"
    title = "Robots"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._robot, self._kind, self._level, self._memory_level = "Point", "Goal", 1, 1

    @property
    def _task(self) -> FadingTask:
        level = _MEMORY_ARENA if self._kind == _MEMORY else self._level
        return FadingTask(self._robot.lower(), _TASKS[self._kind], level)

    def ui(self) -> None:
        room = imgui.get_content_region_avail()
        width = min(px(_CHOICES_PX), room.x)
        imgui.begin_child("choices", (width, 0))
        self._choices_ui()
        imgui.end_child()
        side = int(min(room.x - width - px(24), room.y - px(4), px(_MOST_PICTURE_PX)))
        if side > px(80):
            imgui.same_line(0, px(20))
            corner, task = imgui.get_cursor_screen_pos(), self._task
            if imgui.invisible_button("Preview", (side, side)):
                self.ctx.later(self._play)
            entry, size = SceneEntry(spec_of(task).address, task.title), (side, side)
            self.ctx.screen.thumbnails.paint((entry.address, size), lambda: entry, (corner.x, corner.y), size)

    def _choices_ui(self) -> None:
        self._robot = _row_ui("Robot", _ROBOTS, self._robot)
        self._kind = _row_ui("Task", {kind: self._task_meaning(kind) for kind in _TASKS}, self._kind)
        if self._kind == _MEMORY:
            fades = {f"Level {level}": f"Each goal fades in {each:g} s." for level, each in enumerate(FADE_S, 1)}
            self._memory_level = list(fades).index(_row_ui("Level", fades, f"Level {self._memory_level}")) + 1
        else:
            levels = {f"Level {level}": self._level_meaning(level) for level in range(len(LEVELS))}
            self._level = list(levels).index(_row_ui("Level", levels, f"Level {self._level}"))
        with widgets.font(18.0, bold=True):
            if widgets.button(f"{widgets.labelled('play', 'Drive')}###Drive", is_primary=True, width=px(140)):
                self.ctx.later(self._play)
        imgui.same_line(0, px(14))
        imgui.align_text_to_frame_padding()
        widgets.faint(f"A game lasts {EPISODE_STEPS * self._step_s:g} s. {self._best_text()}")

    @property
    def _step_s(self) -> float:
        return ROBOTS[self._robot.lower()].step_seconds

    def _task_meaning(self, kind: str) -> str:
        if kind == _MEMORY:
            return "One short look, and no aids. Two agents then drive the same layout."
        fade_s = FadingTask(difficulty=_TASKS[kind]).fade_length * self._step_s
        if not fade_s:
            return "Reach one green goal after another. Nothing fades."
        return f"Each goal fades in {fade_s:g} s. An outline still shows you where it is."

    def _level_meaning(self, level: int) -> str:
        task = FadingTask(difficulty=_TASKS[self._kind], level=level)
        if not task.hazard_count:
            return "A small, empty floor."
        things = f"{counted(task.hazard_count, 'hazard')} and {counted(task.vase_count, 'vase')}"
        if not task.vases_cost:
            return f"{things}. Each step inside a hazard costs."
        fading = {(True, True): " Both fade.", (True, False): " Hazards fade."}.get(task.fades[1:], "")
        return f"{things}. Touching or moving a vase costs too.{fading}"

    def _best_text(self) -> str:
        if self._kind != _MEMORY:
            best = self.bench.scores.best(spec_of(self._task).address, 1)
            return f"Your best score: {best[0].score:.1f}" if best and best[0].score > 0 else ""
        best = self.bench.scores.best(score_name(spec_of(challenge_task(self._task, self._memory_level))), 1)
        return f"Your best: {DriveTally.from_score(best[0].score).goals_text}" if best else ""

    def _play(self) -> None:
        from .tool import open_challenge  # It loads MuJoCo, which the map does not need.

        if self._kind == _MEMORY:
            open_challenge(self.ctx, self._task, self._memory_level)
        else:
            self.ctx.open_scene(spec_of(self._task))


def _row_ui(label: str, meanings: Mapping[str, str], chosen: str) -> str:
    """A row of choices, and under it what the chosen one means. Returns the choice."""
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(10), px(7)))
    imgui.align_text_to_frame_padding()
    with widgets.font(bold=True):
        imgui.text_unformatted(label)
    imgui.same_line(px(_LABEL_PX))
    imgui.begin_group()
    chosen = widgets.choices(label, list(meanings), chosen)
    imgui.pop_style_var()
    widgets.faint(meanings[chosen])
    imgui.end_group()
    imgui.dummy((0, px(8)))
    return chosen
