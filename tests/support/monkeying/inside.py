"""The monkey's part in the window's process. It confines the window, spares its CPU, and notes what was reached.

It sends no input. Every fault is printed as a traceback, which the monkey reads in the window's log.
"""

import os
import re
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

from playhead.sim.core.errors import MissingError, PlayheadError

_IDLE_S = 0.5  # Between frames while no input waits.
_SETTLING_FRAMES = 2  # A new menu or dialog is hidden in its first.
_RECORDED_FRAMES = 12  # A recording of the window is stopped after so many.
_PYTHONS_WORDS = re.compile(r"\b(Key|Index|Type|Value|Attribute|Assertion|ZeroDivision|Overflow|Runtime|OS)Error\b")
_WAYS_OUT = {"os.system", "os.exec", "webbrowser.open", "socket.connect", "socket.getaddrinfo"}


class Control(NamedTuple):
    place: str  # Its panel, dialog or menu.
    label: str
    rect: list[float]


def start(probe, folder):
    _confine(probe.window.app, Path(folder).resolve())
    probe.watcher = Watcher(probe)


def look(probe, releases):
    """What is on show, or None until the window has taken in so many releases of a mouse button, and all else."""
    return probe.watcher.look(releases)


def set_thrifty(probe, is_thrifty):
    """While it is thrifty, the window cancels each job at once, and asks for no thumbnails."""
    probe.watcher.is_thrifty = is_thrifty


def reached(probe):
    """The commands that have been run, those that were at hand, the panels and dialogs shown, and the refusals."""
    return {kind: sorted(names) for kind, names in probe.watcher.reached.items()}


def go_to(app, target, workspace):
    """Opens an address or a file, whatever was open."""
    for dialog in app.dialogs.stack:
        dialog.close()
    app.dialogs.stack.clear()
    app.later(lambda: app.leave_editor(asks=False))
    app.later(app.docking.switch, "debug")
    if not target:
        app.run("scene.library")
    elif Path(target).exists():
        app.run("file.open_path", Path(target).absolute())
    else:
        app.later(app.open_scene, target)
    app.later(app.later, app.docking.switch, workspace)


def begin(app, opening):
    """Runs a command, or takes steps that random input would seldom take in the right order."""
    if opening in _OPENINGS:
        app.later(_OPENINGS[opening], app)
    else:
        app.later(app.commands.execute, opening)


def _compare(app):
    if len(app.viewer.recording) > 1:
        app.viewer.compare(app.viewer.recording.load(1))


def _diagnose(app):
    app.docking.panels["diagnose"]._episodes = 4
    app.run("diagnose.start", "greedy")


def _print(app):
    app.run("film.export")
    app.docking.panels["export"]._start(app.bench.shot.filming(), Path("print.pdf"), force=True)


_OPENINGS = {"compare": _compare, "diagnose": _diagnose, "print": _print}


class Watcher:
    def __init__(self, probe):
        from playhead.sim.jobs import job

        self.probe, self.window, self.app, self.imgui = probe, probe.window, probe.window.app, probe.imgui
        self.reached = {kind: set() for kind in ("commands", "offered", "places", "refusals")}
        self.is_thrifty = False
        self._releases = self._busy_at = self._unrecorded_at = 0
        self._controls, self._noted_at = [], -1
        self._applying, self._commands_key = [], None
        probe.on_widget = self._note_widget
        self.window.native.push_handlers(on_mouse_release=self._count_release)
        job.keep_warm = lambda *modules: None  # A spare process for each job would cost more than all the input.
        self.imgui.backends.opengl3_render_draw_data = lambda data: None
        _wrap(self.window, "_schedule", self._schedule)
        _wrap(self.app.screen.thumbnails, "update", self._update_thumbnails)
        _wrap(self.app.commands, "execute", self._execute)
        _wrap(self.app.bench.jobs, "_report_failure", self._report_job)
        _wrap(self.app.messages, "show", self._show_message)

    def look(self, releases):
        if self._releases < releases or not self._is_settled():
            return None
        context = self.imgui.get_current_context()
        controls = self._controls if self._noted_at == self.probe.frames - 1 else []
        depth = max((depth for depth, _ in controls), default=0)
        controls = [control for each_depth, control in controls if each_depth == depth]
        shown = {control.place for control in controls}
        self.reached["places"] |= shown
        return {
            "releases": self._releases,
            "location": self.window.native.get_location(),
            "size": self.window.native.get_size(),
            "workspace": self.app.docking.workspace.id,
            "simulator": self.app.viewer.run.spec.simulator if self.app.viewer.has_scene else "no scene",
            "controls": controls if depth else controls + self._tabs() + self._sweep_points(shown),
            "commands": [] if depth else self._commands(),
            "is_covered": depth > 0,
            "is_typing": context.io.want_text_input,
            "has_jobs": bool(self.app.bench.jobs.listed),
        }

    def _commands(self):
        """The id and title of those that the finder offers. The list is kept for a while, or until a command runs."""
        key = self.app.viewer.has_scene and self.app.tool, self.app.docking.workspace, self.probe.frames // 60
        if key != self._commands_key:
            titled = [bound for bound in self.app.commands if bound.command.title]
            self.reached["offered"] |= {bound.command.id for bound in titled}
            self._commands_key = key
            self._applying = [(bound.command.id, bound.command.title) for bound in titled if bound.applies]
        return self._applying

    def _tabs(self):
        windows = {name: self.probe.panel_window(name) for name in self.app.docking.panels}
        rects = {name: each.dc.dock_tab_item_rect for name, each in windows.items() if each and each.active}
        return [Control("tabs", name, [r.min.x, r.min.y, r.max.x, r.max.y]) for name, r in rects.items()]

    def _sweep_points(self, shown):
        plots = self.app.docking.panels["scores"].sweeps.values() if "scores" in shown else ()
        pixels = {text: pixel for plot in plots for text, pixel in plot.pixels.items()}
        return [Control("sweep", text, [x - 2, y - 2, x + 2, y + 2]) for text, (x, y) in pixels.items()]

    def _note_widget(self, label, rect, window):
        if self._noted_at != self.probe.frames:
            self._controls, self._noted_at = [], self.probe.frames
        context = self.imgui.get_current_context()
        if context.last_item_data.item_flags & self.imgui.ItemFlags_.disabled.value:
            return
        root = window.root_window
        place = root.name.rpartition("###")[2].removeprefix("dialog ")
        depth = 0
        if root.flags & self.imgui.WindowFlags_.modal.value:
            depth = 1
        elif root.flags & self.imgui.WindowFlags_.popup.value:
            depth, place = 2, "a menu"
        self._controls.append((depth, Control(place.strip("#0123456789 "), label, rect)))

    def _count_release(self, *_):
        self._releases += 1

    def _is_settled(self):
        if self.window._input.has_backlog or self.app._queue:
            self._busy_at = self.probe.frames
        return self.probe.frames >= self._busy_at + _SETTLING_FRAMES

    def _schedule(self, schedule, wait_s):
        """Draws as fast as input comes, and slowly otherwise."""
        if self.is_thrifty:
            self.app.bench.jobs.cancel_all()
        capture = self.app.docking.panels["export"].capture
        if not capture.is_recording:
            self._unrecorded_at = self.probe.frames
        elif self.probe.frames > self._unrecorded_at + _RECORDED_FRAMES:
            capture.toggle_recording()
        is_settled = self._is_settled()
        self.probe.is_noting = self.probe.frames + 1 >= self._busy_at + _SETTLING_FRAMES
        if not is_settled:
            self.app.wake()
        schedule(_IDLE_S if is_settled else 0.0)

    def _update_thumbnails(self, update, view):
        if self.is_thrifty:
            self.app.screen.thumbnails._wanted.clear()
        update(view)

    def _execute(self, execute, command_id, *args):
        if self.app.applies(command_id):
            self.reached["commands"].add(command_id)
        self._commands_key = None
        execute(command_id, *args)

    def _report_job(self, report, job):
        if not isinstance(error := job.error.as_error(), PlayheadError) or "Crashed at" in job.error.traceback:
            _report_fault(f"The job {job.title!r} failed", error)
        report(job)

    def _show_message(self, show, text, tone="neutral", *, details=""):
        if tone in ("bad", "warning"):
            self.reached["refusals"].add(text)
        is_printed = text.startswith("Something went wrong")
        is_users_fault = "rememberers.py" in text  # That policy is for one scene, and fails in any other.
        if _PYTHONS_WORDS.search(text) and not is_printed and not is_users_fault:
            _report_fault(f"A message shows an exception: {text}\n{details}")
        show(text, tone, details=details)


def _wrap(owner, name, wrapper):
    """Has `wrapper` called in place of a method, with that method first."""
    method = getattr(owner, name)
    setattr(owner, name, lambda *args, **options: wrapper(method, *args, **options))


def _report_fault(text, error=None):
    stack = traceback.format_exception(error) if error else traceback.format_stack(limit=8)
    print(f"Traceback (noted by the monkey):\n{''.join(stack)}{text}", file=sys.stderr, flush=True)


def _confine(app, folder):
    """The window can then not quit, download, start any program but its own Python, or name a file elsewhere."""
    from playhead.app.ui.file_dialog import _PlainDialog
    from playhead.sim.phyre.tasks import archive

    def is_inside(path):
        return Path(os.path.realpath(path)).is_relative_to(folder)

    def refuse_download():
        raise MissingError("The monkey downloads nothing.")

    def audit(event, args):
        if event in _WAYS_OUT or (event == "subprocess.Popen" and args[0] != sys.executable):
            raise PermissionError(f"The monkey's window may not do this: {event}{args}")

    del app.commands._shared["file.quit"]
    os.environ["PATH"] = str(folder / "no programs")  # For its jobs too.
    archive.installing = refuse_download
    enter, finish = _PlainDialog._enter, _PlainDialog._finish
    _PlainDialog._enter = lambda dialog, path: is_inside(path) and enter(dialog, path)
    _PlainDialog._finish = lambda dialog, host, path: is_inside(path) and finish(dialog, host, path)
    sys.addaudithook(audit)
