"""The window as a study's participant has it: the stage alone, with nothing of the owner's read or written."""

from collections.abc import Iterator
from pathlib import Path

from ...renderers.gl.renderer import Renderer
from ...sim.core.drawing import Drawing
from ...sim.core.system.writes import Write
from ...sim.studies.sitting import Sitting
from ..features.play.stage import StagePanel
from ..features.study import screens
from ..features.study.proctor import Proctor
from ..plugin import Pointer, Tool
from ..plugin.command import BoundCommand
from ..state.scores import Scores
from ..state.settings import Settings
from ..state.workbench import Workbench
from ..ui.dialogs import guard_ui
from ..ui.widgets import Point
from .application import App
from .commands import CommandTable


class StudyApp(App):
    """Only the proctor's commands exist, and those marked `is_fair`. Any other is ignored, as is a dropped file."""

    def __init__(self, renderer: Renderer, sitting: Sitting) -> None:
        self._design = sitting.study.design
        super().__init__(renderer)
        sitting.submit = self.bench.saves.chore
        self.proctor = Proctor(self, sitting)
        self.commands = _Commands(self)
        self.docking.panels["stage"].close()
        self.docking.panels["stage"] = _StudyStage(self)

    @property
    def has_quit(self) -> bool:
        return self.proctor.has_quit

    def run(self, command_id: str, *args: object) -> None:
        self.later(self.commands.execute, command_id, *args)

    def button(self, command_id: str, text: str = "", *, is_primary: bool = False, width: float = 0.0) -> None:
        if self.commands.find(command_id):
            super().button(command_id, text, is_primary=is_primary, width=width)

    def reveal(self, panel_id: str) -> None:
        """There is no other panel."""

    def update(self, elapsed_s: float) -> None:
        self.guard(self.proctor.update)  # First, so that no move is taken once the time is up.
        super().update(elapsed_s)
        self.guard(self.proctor.update)

    def close(self, *, is_clean: bool) -> None:
        self.guard(self.proctor.update)
        self.guard(self.proctor.keep_attempt_under_way)
        self.proctor.sitting.save()
        super().close(is_clean=is_clean)
        self.proctor.sitting.submit = Write.now

    def _open_bench(self) -> tuple[Workbench, str]:
        settings = Settings(is_dark=self._design.theme == "dark", colour_blind=self._design.colour_blind)
        return _Bench(settings, self._report_job, Scores(Path(":memory:"))), ""

    def _panels_ui(self) -> None:
        if self.proctor.is_playing:
            guard_ui(self, self.docking.ui)
        else:
            guard_ui(self, screens.card_ui, self.proctor)
        self.guard(self.proctor.update)

    def _count_games(self) -> None:
        """The proctor takes them."""

    def _do_chores(self) -> None:
        """They all concern the owner's files."""

    def _save_settings(self) -> None:
        """The study file gives them."""


class _Bench(Workbench):
    is_study = True

    def autosave_now(self) -> None:
        """The sitting has every attempt already."""


class _Commands(CommandTable):
    def __init__(self, app: StudyApp) -> None:
        super().__init__(app, app.files, app.docking)
        self._proctor = app.proctor

    def _tables(self) -> Iterator[dict[str, BoundCommand]]:
        yield self._proctor.bound_commands
        if not self._proctor.is_locked:
            table = self._shared | self.ctx.tool.bound_commands
            yield {command_id: bound for command_id, bound in table.items() if bound.command.is_fair}


class _StudyStage(StagePanel):
    def __init__(self, app: StudyApp) -> None:
        super().__init__(app)
        self._proctor = app.proctor

    def _goal_ui(self, tool: Tool, value: str) -> None:
        screens.column_ui(self._proctor, tool, self._caption)

    def _mouse_ui(self, tool: Tool, drawing: Drawing, origin: Point, size: Point) -> Pointer | None:
        if self._proctor.is_locked:  # The mouse then only moves the camera.
            tool.pointer(None)
            tool = Tool(self.ctx)
        return super()._mouse_ui(tool, drawing, origin, size)
