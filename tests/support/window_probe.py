"""Runs the real window, and answers questions about it on standard input.

Input still comes from the X server. This notes where widgets were drawn, and calls the functions of `probes` and
`rigging` between frames. The panels' pixels are filled only for a screenshot or a capture, since filling them in
software takes half of a test's time. Every draw call is still made.
"""

import importlib
import inspect
import json
import operator
import os
import queue
import sqlite3
import sys
import threading
import traceback
from pathlib import Path

from playhead.renderers.gl.library import load_gl

WIDGETS = """button small_button invisible_button selectable menu_item begin_menu checkbox radio_button begin_combo
collapsing_header input_text input_text_with_hint input_text_multiline input_int input_float input_int2 slider_int
slider_float drag_int drag_float color_edit3 begin_tab_item tree_node"""
# These save nothing. They try whether a place can be written, or finish another process's write.
_NOT_SAVING = {"check_output", "settle", "_cache_bytecode"}
_CHANGES = ("INSERT", "UPDATE", "DELETE", "CREATE")


class Probe:
    def __init__(self, window, answers):
        from imgui_bundle import imgui

        self.window, self.imgui, self.answers = window, imgui, answers
        self.busy_at = 0
        self.tabs_to_come = []
        self.questions = queue.SimpleQueue()
        self.widgets, self.drawn, self.frames = {}, {}, 0
        self.texts, self.written, self.gestures = [], [], []
        self.is_noting = True  # The monkey spares the frames that it does not look at.
        self.on_widget = lambda label, rect, window: None
        for name in ("text_colored", "text_disabled", "menu_item"):
            setattr(imgui, name, self._reading(getattr(imgui, name)))
        for name in WIDGETS.split():
            setattr(imgui, name, self._noting(getattr(imgui, name), opens=name in ("begin_menu", "begin_combo")))
        self.is_watched = False
        imgui.render, window.native.flip = self._rendering(imgui.render), self._flipping(window.native.flip)
        window.app.screen.after_frame.append(self._end_frame)
        window.native.register_event_type("on_question")
        window.native.push_handlers(on_question=self._answer)
        threading.Thread(target=self._listen, daemon=True).start()

    def _noting(self, widget, opens):
        def noted(label, *args, **kwargs):
            result = widget(label, *args, **kwargs)
            if self.is_noting and not (opens and result) and self.imgui.is_item_visible():
                clip = self.imgui.get_window_draw_list()
                low, high = self.imgui.get_item_rect_min(), self.imgui.get_item_rect_max()
                bottom, right = min(high.y, clip.get_clip_rect_max().y), high.x
                window = self.imgui.internal.get_current_window()
                right = min(right, window.pos.x + window.size.x)
                self.drawn[label] = [low.x, max(low.y, clip.get_clip_rect_min().y), right, bottom]
                self.on_widget(label, self.drawn[label], window)
            return result

        return noted

    def _reading(self, widget):
        def read(*args, **kwargs):
            self.written += [each for each in args if isinstance(each, str)]
            return widget(*args, **kwargs)

        return read

    def _rendering(self, render):
        from pyglet import gl

        def rendering():
            render()
            if not self.is_watched and self.window.app.screen.after_frame == [self._end_frame]:
                gl.glEnable(gl.GL_RASTERIZER_DISCARD)
                self.window.app.screen.underlays.clear()

        return rendering

    def _flipping(self, flip):
        from pyglet import gl

        return lambda: gl.glDisable(gl.GL_RASTERIZER_DISCARD) if gl.glIsEnabled(gl.GL_RASTERIZER_DISCARD) else flip()

    def _end_frame(self):
        self.texts, self.written = self.written, []
        self.widgets, self.drawn, self.frames = self.drawn, {}, self.frames + 1
        if self.tabs_to_come != self.window.app.docking._to_reveal:  # They come forward one a frame.
            self.tabs_to_come, self.busy_at = list(self.window.app.docking._to_reveal), self.frames

    def find(self, name):
        """A widget by its whole label, its id, or its text without an icon."""
        for label, rect in reversed(self.widgets.items()):
            text, _, hidden = label.partition("##")
            plain = "".join(letter for letter in text if not "\ue000" <= letter <= "\uf8ff").strip()
            plain = "" if hidden.endswith(" workspace") else plain  # "Debug" is the menu.
            if name in (label, plain, hidden.lstrip("#"), hidden.lstrip("#").rpartition("/")[0]):
                return rect
        return None

    def panel_window(self, title):
        return self.imgui.internal.find_window_by_name(f"###{title.lower()}")

    def subject(self, name):
        """What a probe is given, by the name of its first parameter."""

        app = self.window.app
        return {
            "probe": lambda: self,
            "window": lambda: self.window,
            "app": lambda: app,
            "viewer": lambda: app.viewer,
            "run": lambda: app.viewer.run,
            "tool": lambda: app.scene_tool,
            "editor": lambda: app.editor,
            "dialog": lambda: app.dialogs.top,
            "viewport": lambda: app.docking.panels["stage" if app.docking.workspace.has("stage") else "scene"],
            "export": lambda: app.docking.panels["export"],
            "film": lambda: app.bench.shot,
            "findings": lambda: app.docking.panels["explain"],
        }[name]()

    def _listen(self):
        import pyglet

        for line in sys.stdin:
            self.questions.put(json.loads(line))
            pyglet.app.platform_event_loop.post_event(self.window.native, "on_question")
        os._exit(0)

    def is_settled(self, frames):
        """Whether a frame has been drawn since the last input took effect."""
        self.window._wake()
        app = self.window.app
        is_writing = app.bench.saves and app.bench.documents.saving is None  # Tests act during a recording's save.
        is_opening = any(type(job).__name__ == "ThreadJob" for job in app.bench.jobs.listed)  # A guest or an autosave.
        if self.window._input.has_backlog or app._queue or is_writing or is_opening or app.warm_up.errands:
            self.busy_at = self.frames
        return self.frames >= max(frames, self.busy_at) + 2

    def _call(self, module, name, args):
        if module is None:  # A plain attribute of the application, by its dotted name.
            return operator.attrgetter(name)(self.window.app)
        function = getattr(importlib.import_module(module), name)
        return function(self.subject(next(iter(inspect.signature(function).parameters))), *args)

    def _answer(self):
        app = self.window.app
        while not self.questions.empty():
            try:
                answer = {"value": self._call(*self.questions.get())}
            except Exception:
                answer = {"error": traceback.format_exc()}
            print(json.dumps(answer, default=_plain), file=self.answers, flush=True)
            if app._queue:
                self.window._wake()


def _plain(value):
    return value.tolist() if hasattr(value, "tolist") else str(value)


def report_own_writes():
    """Logs each spool, or file in the test's folder, that the window's own thread writes, replaces or deletes."""
    folder, connect = str(Path(os.environ["PLAYHEAD_HOME"]).parent), sqlite3.connect

    def note(what):
        if threading.current_thread() is threading.main_thread():
            calls = [frame.f_code for frame, _ in traceback.walk_stack(None)]
            is_rigged = any(call is Probe._call.__code__ for call in calls)
            if not is_rigged and not any(call.co_name in _NOT_SAVING for call in calls):
                path = " < ".join(call.co_name for call in calls[:12])
                print(f"Written in the window's thread: {what}, from {path}", file=sys.stderr, flush=True)

    def audit(event, args):
        is_write = event in ("os.rename", "os.remove") or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write and not isinstance(args[0], int):
            path = os.path.abspath(os.fsdecode(args[0]))  # noqa: PTH100
            if path.startswith(folder) or ".playhead-import." in path:
                note(path)

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(lambda sql: sql.startswith(_CHANGES) and note(f"{args[0]}: {sql[:30]}"))
        return connection

    sys.addaudithook(audit)
    sqlite3.connect = traced


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    load_gl()
    from playhead.app import cli
    from playhead.app.shell.window import Window

    run = Window.run
    Window.run = lambda window: (Probe(window, answers), report_own_writes(), run(window))
    cli.main()


if __name__ == "__main__":
    main()
