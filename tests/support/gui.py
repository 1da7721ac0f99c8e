"""Drives the real window under Xvfb and Openbox with xdotool."""

import contextlib
import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path

import probes
import rigging

PATIENCE_S = 60
_ANYTHING = object()


@contextlib.contextmanager
def virtual_display(size=(1700, 1060)):
    """Yields the name of a new X display, managed by Openbox. The default size has room for a window of 1440 x 900."""
    read_end, write_end = os.pipe()
    screen = f"{size[0]}x{size[1]}x24"
    server = ["Xvfb", "-displayfd", str(write_end), "-screen", "0", screen, "-nolisten", "tcp", "-noreset"]
    with _running(server, pass_fds=[write_end]), os.fdopen(read_end) as pipe:
        os.close(write_end)
        name = f":{pipe.readline().strip()}"
        settings = Path(__file__).parent / "openbox" / "settings.xml"
        manager = ["openbox", "--sm-disable", "--config-file", settings, "--startup", "echo ready"]
        with _running(manager, env=os.environ | {"DISPLAY": name}, stdout=subprocess.PIPE) as process:
            assert b"ready\n" in process.stdout, "Openbox did not start"
            yield name


@contextlib.contextmanager
def _running(command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Gui:
    """One `playhead ARGS` window. Widgets are named by their text, or by the id after `##` or `###`.

    `ask` and `wait` take a function of `probes` or `rigging`.
    Leaving the block fails if the window printed a traceback, or saved anything in its own thread.
    """

    def __init__(self, display, home, *args, cwd=None, env=None):
        self.display, self.home = display, Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self._env = {**os.environ, "DISPLAY": display, "PLAYHEAD_HOME": str(home), "PLAYHEAD_PLAIN_DIALOGS": "1"}
        self._env |= env or {}
        self._log_path = self.home.parent / f"window-{time.monotonic_ns()}.log"
        self.expects_traceback = False
        command = [sys.executable, str(Path(__file__).with_name("window_probe.py")), *map(str, args)]
        with self._log_path.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, env=self._env, cwd=cwd or self.home.parent, text=True, **pipes)
        self.settle()
        self.window_id = str(self.ask(probes.window_id))
        self.xdotool("windowactivate", "--sync", self.window_id)
        self.settle()

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        self.kill()
        if error_type is None and not self.expects_traceback:
            assert "Traceback" not in self.log and "imgui-error" not in self.log, self.log
            assert "Written in the window's thread" not in self.log, self.log

    @property
    def log(self):
        return self._log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()

    def ask(self, probe, *args):
        named = (None, probe) if isinstance(probe, str) else (probe.__module__, probe.__name__)
        print(json.dumps([*named, args]), file=self.process.stdin, flush=True)
        is_ready = select.select([self.process.stdout], [], [], PATIENCE_S)[0]
        line = self.process.stdout.readline() if is_ready else ""
        assert line, f"The window gave no answer.\n{self.log}"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def wait(self, probe, *args, until=bool, equals=_ANYTHING, patience_s=PATIENCE_S):
        """Returns the probe's answer once it is `equals`, or else once `until` accepts it."""
        deadline = time.monotonic() + patience_s
        while True:
            value = self.ask(probe, *args)
            if until(value) if equals is _ANYTHING else value == equals:
                return value
            assert time.monotonic() < deadline, f"{probe.__name__} stayed {value!r}\n{self.messages()}\n{self.log}"
            time.sleep(0.02)

    def settle(self):
        """Waits until the window has taken in every event so far."""
        self.wait(probes.is_settled, self.ask(probes.frames_drawn))

    def messages(self):
        return self.ask(probes.messages)

    def xdotool(self, *args):
        """`mousemove` counts from the window's corner."""
        words = [
            str(word)
            for arg in args
            for word in ([arg, "--window", self.window_id, "--"] if arg == "mousemove" else [arg])
        ]
        subprocess.run(["xdotool", *words], env=self._env, check=True)

    def rect(self, name):
        return self.wait(probes.widget_rect, name)

    def has(self, name):
        return self.ask(probes.widget_rect, name) is not None

    def point(self, target, along=0.5):
        """The position in the window of a widget's name, or of a pixel."""
        if not isinstance(target, str):
            return round(target[0]), round(target[1])
        left, top, right, bottom = self.rect(target)
        return round(left + (right - left) * along), round((top + bottom) / 2)

    def world(self, *point_world):
        """The position in the window of a point of the scene."""
        return self.point(self.ask(probes.pixel_of, [float(each) for each in point_world]))

    def move(self, target):
        """Follows a widget that moves meanwhile, as those of a new dialog do until it has found its size."""
        for _ in range(5):
            x, y = self.point(target)
            self.xdotool("mousemove", x, y)
            self.settle()
            rect = self.ask(probes.widget_rect, target) if isinstance(target, str) else None
            if rect is None or (rect[0] <= x < rect[2] and rect[1] <= y < rect[3]):
                return

    def click(self, target, button=1):
        self.move(target)
        self.xdotool("click", button)
        self.settle()

    def press(self, target, button=1):
        self.move(target)
        self.xdotool("mousedown", button)
        self.settle()

    def release(self, button=1):
        self.xdotool("mouseup", button)
        self.settle()

    def drag(self, start, end, button=1):
        start, end = self.point(start), self.point(end)
        self.press(start, button)
        self.move(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))
        self.move(end)
        self.release(button)

    def scroll(self, target, notches):
        """Positive is down."""
        self.move(target)
        self.xdotool("click", "--repeat", abs(notches), "--delay", 5, 5 if notches > 0 else 4)
        self.settle()

    def key(self, *keys):
        """xdotool's names, such as "space" or "ctrl+k"."""
        self.xdotool("key", *keys)
        self.settle()

    def type(self, text):
        self.xdotool("type", "--delay", 4, "--", text)
        self.settle()

    def menu(self, *path):
        for name in path:
            self.click(name)

    def resize(self, width, height):
        """Waits for the panels too. The window knows its size before it has drawn them in their new places."""
        self.xdotool("windowsize", self.window_id, width, height)
        self.wait(probes.size, equals=[width, height])
        self.settle()

    def tab(self, title):
        """Brings a docked panel to the front."""
        left, top, right, bottom = self.ask(probes.tab_rect, title)
        self.click(((left + right) / 2, (top + bottom) / 2))

    def screenshot(self, path=None):
        from PIL import ImageGrab

        self.ask(rigging.set_watched, True)
        self.settle()
        (left, top), (width, height) = self.ask(probes.location), self.ask(probes.size)
        image = ImageGrab.grab((left, top, left + width, top + height), xdisplay=self.display)
        self.ask(rigging.set_watched, False)
        if path is not None:
            image.save(path)
        return image
