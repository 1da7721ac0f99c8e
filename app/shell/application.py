"""The application: it wires the parts together, is their `Context`, and makes one frame."""

import functools
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from ...renderers.gl.renderer import Renderer
from ...sim import registry
from ...sim.core.address import SceneSpec
from ...sim.core.errors import PlayheadError
from ...sim.core.system import trust
from ...sim.core.system.folders import data_dir
from ...sim.jobs import Job
from ...sim.policies.interpreters import InterpreterNeededError
from ...sim.recordings.editable import EditableRecording
from ..plugin import Tool
from ..plugin.kit import kit_of, tool_class
from ..state.preparations import NotReadyError, WarmUp
from ..state.settings import load_settings, save_settings
from ..state.workbench import Workbench
from ..ui import widgets
from ..ui.dialogs import Dialog, Dialogs, Question, guard_ui
from ..ui.input import Input
from ..ui.messages import Messages
from ..ui.screen import Screen
from ..ui.theme import apply_theme, px, theme
from .commands import CommandTable
from .docking import Docking
from .files import Files
from .interpreter import InterpreterDialog
from .menus import menu_bar_ui
from .trust import TrustQuestion

_CHORES_S = 0.5
_QUESTIONS = (trust.UntrustedError, InterpreterNeededError)


class App:
    """Parts see it only as a `Context`, which says what its methods do."""

    def __init__(self, renderer: Renderer) -> None:
        self.bench, problem = self._open_bench()
        self.viewer = self.bench.viewer
        self.warm_up = self.bench.pilot.warm_up = WarmUp()
        self.screen = Screen(renderer, self.bench.start_previews)
        self.messages, self.dialogs = Messages(), Dialogs()
        self.editor: Tool | None = None
        self.files, self.docking = Files(self), Docking(self)
        self.commands = CommandTable(self, self.files, self.docking)
        self.screen_scale = 1.0
        self._tool: tuple[object, Tool] | None = None
        self._queue: list[Callable[[], object]] = []
        self._look: object = None
        self._chores_at_s = 0.0
        self._reported: set[str] = set()
        if problem:
            self.notify(problem, "warning")
        self._quietly(self.bench.scores.refresh)

    @property
    def scene_tool(self) -> Tool:
        if self._tool is None or self._tool[0] is not self.viewer.scene:
            self._drop_tool()
            self._tool = self.viewer.scene, Tool(self)  # It stays if the simulator's own cannot be made.
            self.guard(self._equip)
        return self._tool[1]

    @property
    def tool(self) -> Tool:
        return self.editor or self.scene_tool

    @property
    def start_folder(self) -> Path:
        recent = [name for name in self.bench.settings.recent_files if not Path(name).is_relative_to(data_dir())]
        return Path(recent[0]).parent if recent else Path.cwd()

    @property
    def has_quit(self) -> bool:
        return self.files.has_quit

    @property
    def is_typing(self) -> bool:
        return imgui.get_io().want_text_input or self.dialogs.top is not None

    def run(self, command_id: str, *args: object) -> None:
        self.later(self.commands.execute, self.commands[command_id].command.id, *args)

    def button(self, command_id: str, text: str = "", *, is_primary: bool = False, width: float = 0.0) -> None:
        bound = self.commands[command_id]
        command, is_lit = bound.command, is_primary or bound.is_on
        label = f"{widgets.labelled(command.icon, text)}###{command.title}"
        tip = self.commands.label_of(bound)
        if widgets.button(label, tip, keys=command.keys, is_primary=is_lit, is_enabled=bound.applies, width=width):
            self.run(command_id)

    def buttons(self, texts: Mapping[str, str], *, suggested: str = "") -> None:
        for index, (command_id, text) in enumerate(texts.items()):
            if index:
                widgets.flow(widgets.labelled(self.commands[command_id].command.icon, text))
            self.button(command_id, text, is_primary=command_id == suggested)

    def applies(self, command_id: str) -> bool:
        return (bound := self.commands.find(command_id)) is not None and bound.applies

    def moves(self, texts: Mapping[str, str], *, suggested: str = "") -> None:
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(10), px(9)))
        self.buttons({key: text for key, text in texts.items() if self.applies(key)}, suggested=suggested)
        imgui.pop_style_var()
        imgui.dummy((0, px(4)))

    def notify(self, text: str, tone: str = "neutral") -> None:
        self.messages.show(text, tone)

    def ask(self, dialog: Dialog) -> None:
        self.dialogs.stack.append(dialog)

    def reveal(self, panel_id: str) -> None:
        self.docking.reveal(panel_id)

    def wake(self) -> None:
        self.screen.wake()

    def later(self, function: Callable[..., object], *args: Any) -> None:
        self._queue.append(functools.partial(function, *args))
        self.wake()

    def guard(self, function: Callable[..., object], *args: Any) -> bool:
        try:
            function(*args)
        except _QUESTIONS as error:
            self._ask_about(error)
        except PlayheadError as error:
            self.messages.show(str(error), "bad", details=getattr(error, "traceback", ""))
        except Exception as error:
            self._report_bug(error)
        else:
            return True
        return False

    def note_inputs(self) -> None:
        self.bench.note_inputs()

    def open_scene(self, scene: str | SceneSpec, seed: int = 0) -> None:
        spec = registry.resolve(scene) if isinstance(scene, str) else scene
        self.leave_editor(lambda: self.viewer.start(spec, seed, self.bench.documents.playground))

    def show(self, recording: EditableRecording, number: int = 0) -> None:
        self.leave_editor(lambda: self.bench.show(recording, number))

    def open_editor(self, editor: Tool) -> None:
        def enter() -> None:
            self.editor = editor
            self.bench.preparations.cancel()  # No other scene may come under the editor.
            self.viewer.playback.pause()
            if not self.docking.workspace.has("stage"):  # The stage has room for an editor's controls.
                self.reveal("play")

        self.leave_editor(enter)

    def leave_editor(self, then: Callable[[], object] = lambda: None, *, asks: bool = True) -> None:
        if asks and self.editor is not None and self.editor.has_unsaved_work():
            answers = {"Keep editing": None, "Discard the changes": lambda: self.leave_editor(then, asks=False)}
            self.ask(Question("Leave the editor?", "Your changes are not saved.", answers))
            return
        if self.editor is not None:
            editor, self.editor = self.editor, None
            editor.close()
            self.bench.catalogue.reload()  # It may have left a draft.
        then()

    def update(self, elapsed_s: float) -> None:
        """Everything but drawing. It runs a few times a second even while the window is idle."""
        viewer, pilot = self.viewer, self.bench.pilot
        queue, self._queue = self._queue, []
        for function in queue:
            self.guard(self.do_once_answered, function)
        self.guard(self._poll)
        self._poll_saves()
        for errands in filter(None, (viewer.fillings, viewer.compared_fillings, self.warm_up.errands)):
            self.guard(errands.poll)
            self.wake()
        if not viewer.has_scene:
            self._drop_tool()
        elif not self.bench.is_filming and not self.guard(self.tool.update, elapsed_s):
            viewer.playback.pause()
        if not self.guard(pilot.update, elapsed_s):
            viewer.playback.pause()
        if self.bench.is_filming:
            self.bench.shot.playback.advance(elapsed_s)
        if self.bench.playback.is_playing or pilot.agents:
            self.wake()
        if time.monotonic() - self._chores_at_s > _CHORES_S:
            self._chores_at_s = time.monotonic()
            self._do_chores()
        self._apply_look()
        self.guard(self.screen.thumbnails.update, viewer.view)

    def ui(self, events: Input) -> None:
        """Makes a frame's widgets, and takes what it can use from the keys pressed."""
        if self.is_typing:
            events.presses.clear()
        elif imgui.is_popup_open("", imgui.PopupFlags_.any_popup) and imgui.is_key_pressed(imgui.Key.escape, False):
            imgui.internal.close_popups_except_modals()  # Dear ImGui does so only with keyboard navigation on.
            events.presses.clear()
        elif events.presses or events.is_key_held:  # One press a frame, since it may change what the next one means.
            self.guard(self.commands.press, events.presses.pop(0) if events.presses else None)
        self._panels_ui()
        self.dialogs.ui(self)
        self.messages.ui(self)
        self._count_games()

    def close(self, *, is_clean: bool) -> None:
        """After anything but the user's own choice to quit, unsaved work stays to be offered at the next start."""
        bench = self.bench
        bench.pilot.stop_agents()
        bench.jobs.cancel_all()
        self._finish_saves()
        self.leave_editor(asks=False)
        self._drop_tool()
        self._quietly(bench.documents.archive)
        self._quietly(bench.shot.autosave)
        self._quietly(bench.scores.refresh)
        self._quietly(self._save_settings)
        bench.saves.retry()
        if not is_clean:
            self._quietly(bench.autosave_now)
        for recording in bench.documents.recordings:
            recording.close(keep_autosave=not is_clean, submit=bench.saves.chore)
        bench.documents.remove_spools(even_in_use=True)
        self._finish_saves()
        self.docking.close()

    def _open_bench(self) -> tuple[Workbench, str]:
        """Also gives a message if the user's settings could not be used."""
        settings, problem = load_settings()
        return Workbench(settings, self._report_job), problem

    def _panels_ui(self) -> None:
        guard_ui(self, menu_bar_ui, self, self.commands)
        guard_ui(self, self.docking.ui)

    def _equip(self) -> None:
        kit = kit_of(self.viewer.run.spec.simulator)
        tool = tool_class(kit.tool)(self)
        tool.bound_commands  # noqa: B018 (a faulty command is refused now)
        self.docking.set_kit_panels(kit.panels)
        self._tool = self.viewer.scene, tool

    def _drop_tool(self) -> None:
        if self._tool is not None:
            (_, tool), self._tool = self._tool, None
            self.guard(tool.close)
            self.guard(self.docking.set_kit_panels, ())

    def _poll(self) -> None:
        if self.bench.jobs.poll() | self.messages.expire():
            self.wake()
        self.files.take_in_imports()
        while self.bench.preparations.notices:
            self.notify(self.bench.preparations.notices.pop(0))
        while self.bench.jobs.notices:
            self.notify(self.bench.jobs.notices.pop(0), "warning")
        while self.bench.pilot.notices:
            self.notify(*self.bench.pilot.notices.pop(0))
            self.reveal("play")

    def _poll_saves(self) -> None:
        saves, count = self.bench.saves, self.bench.saves.ended_count
        self.guard(saves.poll)
        while saves.complaints:
            self._complain(saves.complaints.pop(0))
        if saves.ended_count != count:
            self.wake()

    def _finish_saves(self) -> None:
        while self.bench.saves:
            self._quietly(lambda: self.bench.saves.poll(waits=True))

    def _count_games(self) -> None:
        while self.bench.pilot.finished_games and self.viewer.has_scene:
            self.guard(self._count_game)

    def _count_game(self) -> None:
        run = self.bench.pilot.finished_games.pop(0)
        self.bench.documents.unarchived.append(run)
        if run.spec == self.viewer.run.spec and (result := self.scene_tool.result(run)) is not None:
            self.later(self.bench.scores.add, result)

    def _do_chores(self) -> None:
        bench, revision = self.bench, self.bench.scores.revision
        bench.saves.retry()
        bench.documents.remove_spools()
        self._quietly(bench.documents.archive)
        self._quietly(lambda: bench.documents.autosave(is_playing=self.viewer.playback.is_playing))
        self._quietly(bench.shot.autosave)
        self._quietly(lambda: bench.documents.refresh_followed() and self.wake())
        if self.editor is None:
            self._quietly(bench.follow)
        if not self.viewer.playback.is_playing and not imgui.is_any_mouse_down():
            self._quietly(bench.scores.refresh)
            self._quietly(self._save_settings)
        if revision != bench.scores.revision:
            self.wake()

    def _apply_look(self) -> None:
        settings = self.bench.settings
        look = (settings.is_dark, settings.colour_blind, settings.scale * self.screen_scale)
        if look != self._look:
            self._look = look
            apply_theme(is_dark=look[0], colour_blind=look[1], scale=look[2])
            self.viewer.change_view(backdrop=theme.colors.backdrop, colour_blind=settings.colour_blind)

    def _save_settings(self) -> None:
        self.docking.remember()
        save_settings(self.bench.settings, self.bench.saves)

    def _quietly(self, chore: Callable[[], object]) -> None:
        """For what is tried again and again: each failure is reported once."""
        try:
            chore()
        except Exception as error:
            self._complain(error)

    def _complain(self, error: Exception) -> None:
        if not isinstance(error, PlayheadError):
            self._report_bug(error)
        elif str(error) not in self._reported:
            self._reported.add(str(error))
            self.messages.show(str(error), "warning")
            self.wake()

    def do_once_answered(self, function: Callable[[], object]) -> None:
        """Calls a function. If it needs the user's trust, an interpreter or a guest, it is called again with that."""
        try:
            function()
        except _QUESTIONS as error:
            self._ask_about(error, then=function)
        except NotReadyError as error:
            self._wait_for_guest(error, then=function)

    def _wait_for_guest(self, need: NotReadyError, then: Callable[[], object]) -> None:
        """Calls `then` once the environment is ready, unless the user has turned to another moment by then."""

        def moment() -> object:
            return self.viewer.has_scene and (self.viewer.showings, self.viewer.frame)

        def go_on() -> None:
            if moment() == asked_at:
                self.later(then)
            else:
                self.notify("The environment is ready. Do that again.")

        self.viewer.playback.pause()
        asked_at, self.warm_up.then = moment(), go_on
        self.notify(str(need))

    def _ask_about(
        self, need: trust.UntrustedError | InterpreterNeededError, then: Callable[[], object] | None = None
    ) -> None:
        def go_on() -> None:
            if isinstance(need, trust.UntrustedError):
                trust.grant(need.code)
            if then is None:
                self.notify("The environment may run now. Do that again.")
            else:
                self.later(then)

        if any(isinstance(dialog, TrustQuestion | InterpreterDialog) for dialog in self.dialogs.stack):
            return
        if isinstance(need, trust.UntrustedError):
            self.ask(TrustQuestion(need.code, go_on))
        else:
            self.ask(InterpreterDialog(need, self.bench.saves, go_on))

    def _report_job(self, job: Job) -> None:
        error = job.error and job.error.as_error()
        if isinstance(error, _QUESTIONS):
            self._ask_about(error)
        elif job.error is not None:
            self.messages.show(f"{job.title}: {job.error.reason}", "bad", details=job.error.traceback)

    def _report_bug(self, error: Exception) -> None:
        details = "".join(traceback.format_exception(error))
        if details not in self._reported:
            self._reported.add(details)
            traceback.print_exception(error)
            text = f"Something went wrong in Playhead ({type(error).__name__}: {error}). Your work is kept."
            self.messages.show(text, "bad", details=details)
            self.later(self._quietly, self.bench.autosave_now)
