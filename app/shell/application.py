"""The application: its state, and one frame of its life."""

import functools
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from ...renderers.gl.renderer import Renderer
from ...sim import registry
from ...sim.core.address import SceneSpec
from ...sim.core.errors import PlayheadError
from ...sim.jobs import Job
from ..scenes.tool import Kit, Tool, kits
from ..state.catalogue import Catalogue
from ..state.documents import Documents
from ..state.jobs import JobBoard
from ..state.pilot import Pilot
from ..state.scores import Scores
from ..state.settings import load_settings, save_settings
from ..state.viewer import Workspace
from ..ui.canvas import is_software_gl
from ..ui.command import Chord, Command
from ..ui.dialogs import Dialogs, Question
from ..ui.messages import Messages
from ..ui.theme import apply_theme, theme
from ..ui.thumbnails import Thumbnails
from .commands import command_table
from .files import Files
from .layout import Layout
from .menus import menu_bar_ui

_CHORES_S = 0.5
_SETTLING_FRAMES = 4  # Dear ImGui takes a few frames to lay out what an event has changed.


class App:
    """Panels, tools and commands reach everything through this.

    Attributes:
        agent: The agent that Watch and Hand over use.
        editor: A tool that stands in for the scene's own, while one is open.
        underlays: Called before this frame's panels are drawn.
        after_frame: Called once a frame has been drawn, before it is shown.
        frames_due: How many more frames to draw even if nothing moves.
    """

    def __init__(self, renderer: Renderer) -> None:
        self.renderer, self.is_software_gl = renderer, is_software_gl()
        self.underlays: list[Callable[[], object]] = []
        self.settings, problem = load_settings()
        self.messages, self.dialogs = Messages(), Dialogs()
        self.jobs = JobBoard(self._report_job)
        self.documents = Documents(self.jobs)
        self.workspace = Workspace(self.documents.playground)
        self.pilot = Pilot(self.workspace)
        self.scores, self.catalogue, self.files = Scores(), Catalogue(), Files(self)
        self.thumbnails = Thumbnails(renderer, self.jobs, self.wake)
        self.layout = Layout(self)
        self.commands = command_table()
        self.agent = "best"
        self.own_agents: list[str] = []
        self.editor: Tool | None = None
        self.is_selecting = self.has_quit = False
        self.screen_scale = 1.0
        self.frames_due = _SETTLING_FRAMES
        self.after_frame: list[Callable[[], object]] = []
        self._tool: tuple[object, Tool] | None = None
        self._by_title = {command.title: command for command in self.commands}
        self._queue: list[Callable[[], object]] = []
        self._look: object = None
        self._chores_at_s = 0.0
        self._reported: set[str] = set()
        if problem:
            self.messages.show(problem, "warning")
        self._quietly(self.scores.refresh)

    @property
    def tool(self) -> Tool:
        """The open scene's own tool."""
        scene = self.workspace.scene
        if self._tool is None or self._tool[0] is not scene:
            self._drop_tool()
            self._tool = scene, Tool(self)  # It stays if the simulator's own cannot be made.
            self._tool = scene, kits().get(self.workspace.run.spec.simulator, Kit()).make_tool(self)
        return self._tool[1]

    @property
    def active_tool(self) -> Tool:
        return self.editor or self.tool

    @property
    def is_in_motion(self) -> bool:
        return self.workspace.playback.is_playing or imgui.is_any_mouse_down()

    def command(self, title: str) -> Command:
        return self._by_title[title]

    def wake(self) -> None:
        self.frames_due = _SETTLING_FRAMES

    def later(self, function: Callable[..., object], *args: Any) -> None:
        """Runs a function before the next frame, so that no panel sees the state change under it."""
        self._queue.append(functools.partial(function, *args))
        self.wake()

    def guard(self, function: Callable[..., object], *args: Any) -> bool:
        """Runs a function, and turns an error into a message. Returns whether it succeeded."""
        try:
            function(*args)
        except PlayheadError as error:
            self.messages.show(str(error), "bad", details=getattr(error, "traceback", ""))
        except Exception as error:
            self._report_bug(error)
        else:
            return True
        return False

    def guard_ui(self, function: Callable[..., object], *args: Any) -> bool:
        """`guard` for a function that makes widgets: it also closes whatever an error left open."""
        state = imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(state)
        if self.guard(function, *args):
            return True
        imgui.internal.error_recovery_try_to_recover_state(state)
        return False

    def open_address(self, address: str, seed: int = 0) -> None:
        self.open_spec(registry.resolve(address), seed)

    def open_spec(self, spec: SceneSpec, seed: int = 0) -> None:
        """Starts a new run in the playground."""
        self.leave_editor(functools.partial(self.workspace.start, spec, seed, self.documents.playground))

    def open_editor(self, editor: Tool) -> None:
        """A scene must be open."""

        def enter() -> None:
            self.editor = editor
            self.workspace.playback.pause()
            self.layout.reveal("Play")

        self.leave_editor(enter)

    def close_editor(self) -> None:
        """Without asking about unsaved work."""
        if self.editor is not None:
            editor, self.editor = self.editor, None
            editor.close()
            self.catalogue.reload()  # It may have left a draft.

    def leave_editor(self, then: Callable[[], object] = lambda: None) -> None:
        """Closes any editor and goes on, unless it has unsaved work that the user wants to keep."""

        def leave() -> None:
            self.close_editor()
            then()

        if self.editor is not None and self.editor.has_unsaved_work():
            answers = {"Keep editing": None, "Discard the changes": leave}
            self.dialogs.open(Question("Leave the editor?", "Your changes are not saved.", answers))
        else:
            leave()

    def note_scene_file(self, path: Path) -> None:
        """Call after saving a scene's file, so that the library and the recent files show it."""
        self.catalogue.reload()
        self.settings.remember_file(path)
        self.later(self.thumbnails.clear)
        self.messages.show(f"Saved {path.name}.", "good")

    def select(self, pick_id: int | None) -> None:
        self.workspace.picked_id = pick_id
        if pick_id is not None:
            self.layout.reveal("Inspect")

    def choose_agent(self, name: str) -> None:
        if name := name.strip():
            self.agent = name
            self.own_agents = list(dict.fromkeys([*self.own_agents, name]))

    def quit(self) -> None:
        def end() -> None:
            self.has_quit = True

        self.leave_editor(lambda: self.files.confirm_loss(list(self.documents.recordings), end))

    def update(self, elapsed_s: float) -> None:
        """Everything but drawing. It runs a few times a second even while the window is idle."""
        queue, self._queue = self._queue, []
        for function in queue:
            self.guard(function)
        self.guard(self._poll)
        if not self.workspace.has_scene:
            self._drop_tool()
        elif not self.guard(lambda: self.active_tool.update(elapsed_s)):
            self.workspace.playback.pause()
        if not self.guard(self.pilot.update, elapsed_s):
            self.workspace.playback.pause()
        if self.workspace.playback.is_playing or self.pilot.agents:
            self.wake()
        if time.monotonic() - self._chores_at_s > _CHORES_S:
            self._chores_at_s = time.monotonic()
            self._do_chores()
        self._apply_look()
        self.guard(self.thumbnails.update, self.workspace.view)

    def ui(self, presses: list[Chord]) -> None:
        """Makes a frame's widgets, and takes what it can use from the keys pressed."""
        self.guard(self._dispatch_keys, presses)
        self.guard_ui(menu_bar_ui, self)
        self.guard_ui(self.layout.ui)
        self.dialogs.ui(self)
        self.messages.ui(self)
        while self.pilot.finished_games and self.workspace.has_scene:
            self._count_game()

    def close(self, *, is_clean: bool) -> None:
        """After anything but the user's own choice to quit, unsaved work stays to be offered at the next start."""
        self.pilot.stop_agents()
        self.jobs.cancel_all()
        self.close_editor()
        self._drop_tool()
        self._quietly(self.documents.archive)
        self._quietly(self._save_settings)
        if not is_clean:
            self._quietly(self._autosave_now)
        for recording in self.documents.recordings:
            recording.close(keep_autosave=not is_clean)
        for panel in self.layout.panels:
            panel.close()

    def drop_files(self, names: list[str]) -> None:
        for name in names:
            self.later(self.files.open, Path(name))

    def _poll(self) -> None:
        if self.jobs.poll() | self.messages.expire():
            self.wake()
        self.files.take_in_imports()
        while self.pilot.notices:
            self.messages.show(*self.pilot.notices.pop(0))
            self.layout.reveal("Play")

    def _count_game(self) -> None:
        run = self.pilot.finished_games.pop(0)
        self.documents.unarchived.append(run)
        if run.spec == self.workspace.run.spec and (result := self.tool.result(run)) is not None:
            self.later(self._quietly, functools.partial(self.scores.add, result))

    def _do_chores(self) -> None:
        workspace, revision = self.workspace, self.scores.revision
        self._quietly(self.documents.archive)
        self._quietly(lambda: self.documents.autosave(is_playing=workspace.playback.is_playing))
        self._quietly(self._follow)
        if not self.is_in_motion:
            self._quietly(self.scores.refresh)
            self._quietly(self._save_settings)
        if revision != self.scores.revision:
            self.wake()

    def _follow(self) -> None:
        """Moves on to the newest episode, unless the user has turned to an older one or has paused this one."""
        workspace, recording = self.workspace, self.workspace.recording
        is_watching = not workspace.has_scene or workspace.playback.is_at_end
        if self.documents.refresh_followed():
            self.wake()
        seen_count = self.documents.followed.get(recording)
        if seen_count is None or len(recording) <= seen_count or not is_watching or self.editor is not None:
            return
        self.documents.followed[recording] = len(recording)
        self.files.show(recording, -1)
        workspace.playback.play()

    def _dispatch_keys(self, presses: list[Chord]) -> None:
        if imgui.get_io().want_text_input or self.dialogs.top is not None:
            presses.clear()
            return
        press = presses.pop(0) if presses else None  # One a frame, since it may change what the next one means.
        pressed = [command for command in self.commands if command.is_pressed(press) and command.is_enabled(self)]
        if pressed:
            self.later(pressed[-1].run, self)

    def _apply_look(self) -> None:
        settings = self.settings
        look = (settings.is_dark, settings.colour_blind, settings.scale * self.screen_scale)
        if look != self._look:
            self._look = look
            apply_theme(is_dark=look[0], colour_blind=look[1], scale=look[2])
            self.workspace.change_view(backdrop=theme.colors.backdrop, colour_blind=settings.colour_blind)

    def _save_settings(self) -> None:
        self.settings.layout = imgui.save_ini_settings_to_memory()
        save_settings(self.settings)

    def _drop_tool(self) -> None:
        if self._tool is not None:
            (_, tool), self._tool = self._tool, None
            tool.close()

    def _autosave_now(self) -> None:
        self.workspace.settle()
        self.documents.autosave(at_once=True)

    def _quietly(self, chore: Callable[[], object]) -> None:
        """For what is tried again and again: each failure is reported once."""
        try:
            chore()
        except PlayheadError as error:
            if str(error) not in self._reported:
                self._reported.add(str(error))
                self.messages.show(str(error), "warning")
                self.wake()
        except Exception as error:
            self._report_bug(error)

    def _report_job(self, job: Job) -> None:
        if job.error is not None:
            self.messages.show(f"{job.title}: {job.error.reason}", "bad", details=job.error.traceback)

    def _report_bug(self, error: Exception) -> None:
        details = "".join(traceback.format_exception(error))
        if details not in self._reported:
            self._reported.add(details)
            traceback.print_exception(error)
            text = f"Something went wrong in Playhead ({type(error).__name__}: {error}). Your work is kept."
            self.messages.show(text, "bad", details=details)
            self.later(self._quietly, self._autosave_now)
