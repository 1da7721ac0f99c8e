"""Sends seeded random clicks, drags, keys and resizes to the real window, in all its workspaces and kinds of scene.

python tests/support/monkey.py --events 200000 --seed 1

An event is one move, press or release. Most clicks go to real controls, and first to those that have had the fewest.
An exception is a fault, even one that the window catches or that ends a job. No pixels are filled.
"""

import argparse
import contextlib
import itertools
import json
import math
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict, deque
from pathlib import Path

import probes
import psutil
from gui import PATIENCE_S, Gui, virtual_display
from monkeying import inside
from monkeying.grounds import GROUNDS, furnish, prepare
from monkeying.hands import Hands

KEYS = """space space Left Right Up Down shift+Left shift+Right shift+Up Home End minus equal BackSpace bracketleft
bracketright comma period Prior Next Return Return Escape Delete Tab F2 ctrl+z ctrl+z ctrl+shift+z ctrl+s ctrl+w
ctrl+n ctrl+d ctrl+e ctrl+f F3 shift+g shift+c 0 1 2 3 a b c d e f g h i k l m n o p r s u v w x z"""
# None has a slash or a tilde, so none names a file outside the monkey's folder.
WORDS = """a|%s%n|##x|=1+1|0|1|2|12|-3|0.5|1e999|nan|99999999999|'"|stacky|z|fade_steps|0, 1, 2|0-3|all|cost>0|return>1
|{reward}|{return:.1f} at {step}|{cost:d}|{step|{0}|{}|$x^2$|<b>&|out.svg|out.pdf|out.png|out.gif|out.html|out.csv
|logo.png|video.mp4|games.playhead|random|CartPole-v1|rememberers.py:Forgetter|64x48| ||the quick brown fox jumps"""
FOREIGN_WORDS = ("é ü", "日本")
EVENTS_PER_WINDOW = 30_000
EVENTS_PER_GROUND = 1000
JOB_CPU_S_PER_EVENT = 0.001  # Beyond this, jobs are cancelled as they start.
JOB_CPU_S = 3.0  # What is saved up before jobs may run again, and so about the most that one gets.
SIZES = ((640, 400), (1280, 720))  # The least and the most.
_LOST_CLICK_S = 2.0
_QUIET_GESTURES = ("drag", "click_in_a_picture", "key")  # They seldom move a control, so the next may follow at once.


class Tally:
    """What has been sent and reached, over any number of windows."""

    def __init__(self):
        self.counts = defaultdict(Counter)
        self.reached = defaultdict(set)
        self.faults = []

    @property
    def events(self):
        return self.counts["events"].total()

    def add_fault(self, trail, text):
        self.faults.append("\n  ".join(["After:", *trail]) + f"\n{text}")
        print(self.faults[-1], flush=True)

    def report(self):
        reached = self.reached
        lines = [f"{self.events:,} events, {len(self.faults)} faults"]
        lines += [f"{kind}: {dict(self.counts[kind])}" for kind in ("events", "gestures", "workspaces", "simulators")]
        lines.append(f"Controls clicked: {len(self.counts['controls'])}")
        lines.append(f"Panels and dialogs: {', '.join(sorted(reached['places']))}")
        lines.append(f"Commands run: {len(reached['commands'] & reached['offered'])} of {len(reached['offered'])}")
        lines.append(f"Commands not run: {', '.join(sorted(reached['offered'] - reached['commands']))}")
        return "\n".join(lines)


class Monkey:
    """Plays with one window."""

    def __init__(self, gui, hands, tally, seed):
        self.gui, self.hands, self.tally, self.rng = gui, hands, tally, random.Random(seed)
        self.trail = deque(maxlen=12)  # The last gestures, to print with a fault.
        self._process = psutil.Process(gui.process.pid)
        self._log_length = 0
        self._is_thrifty = False
        self._start_cpu_s = self._jobs_cpu_s()
        self._look()

    def visit(self, ground, events):
        self.trail.append(f"go to {ground}")
        self._set_thrifty(True)
        self.gui.wait(probes.has_no_listed_job)
        self._set_thrifty(False)  # A job may be needed to open it.
        for step, *args in ((inside.go_to, ground.target, ground.workspace), (inside.begin, ground.opening)):
            self.gui.ask(step, *args)
            self._look()
            self.gui.wait(probes.has_no_listed_job, patience_s=4 * PATIENCE_S)
        self._look()
        end = self.hands.sent.total() + events
        for turn in itertools.count():
            if (before := self.hands.sent.total()) >= end:
                break
            if turn % 8 == 0:
                self._ration_jobs()
            gesture = self._choose_gesture()
            self.trail.append(f"{gesture.__name__} {gesture() or ''}")
            self.tally.counts["gestures"][gesture.__name__] += 1
            self.tally.counts["workspaces"][self.view["workspace"]] += self.hands.sent.total() - before
            self.tally.counts["simulators"][self.view["simulator"]] += self.hands.sent.total() - before
            if gesture.__name__ not in _QUIET_GESTURES or self.view["is_covered"] or self.rng.random() < 0.4:
                self._look()
                self._read_log()
        self._look()
        self._read_log()
        for kind, names in self.gui.ask(inside.reached).items():
            self.tally.reached[kind] |= set(names)

    def click(self):
        name, point = self._control() if self.rng.random() < 0.9 else ("anywhere", self._anywhere())
        button = self.rng.choices([1, 2, 3], [20, 1, 2])[0]
        self.hands.move(point, steps=self._steps())
        with self._sometimes_holding():
            for _ in range(self.rng.choices([1, 2], [12, 1])[0]):
                self.hands.click(button)
        return name, point, button

    def click_in_a_picture(self):
        self.hands.move(point := self._in_a_picture(), steps=self._steps())
        with self._sometimes_holding():
            self.hands.click(button := self.rng.choices([1, 3], [8, 1])[0])
        return point, button

    def drag(self):
        start = self._in_a_picture() if self.rng.random() < 0.6 else self._control()[1]
        near = self._clamped(*(each + self.rng.gauss(0, 50) for each in start))
        end, button = self.rng.choice([near, near, self._anywhere()]), self.rng.choices([1, 2, 3], [10, 1, 2])[0]
        self.hands.move(start, steps=self._steps())
        with self._sometimes_holding():
            self.hands.button(button, True)
            self.hands.move(end, steps=self._steps())
            if self.rng.random() < 0.15:  # Such as Undo or Delete, in the middle of a drag.
                self.trail.append(f"while dragging, {self.key()}")
            self.hands.button(button, False)
        return start, end, button

    def wheel(self):
        self.hands.move(point := self._control()[1], steps=self._steps())
        button = self.rng.choice([4, 5, 5])
        for _ in range(self.rng.randint(1, 6)):
            self.hands.click(button)
        return point, button

    def key(self):
        self.hands.chord(keys := self.rng.choice(KEYS.split()))
        return keys

    def escape(self):
        self.hands.chord("Escape")

    def type(self):
        if self.rng.random() < 0.7:
            self.hands.chord("ctrl+a")
        if self.rng.random() < 0.03:
            self.hands.flush()
            self.gui.xdotool("type", "--", word := self.rng.choice(FOREIGN_WORDS))
        else:
            self.hands.type(word := self.rng.choice(WORDS.replace("\n", "").split("|")))
        self.hands.chord(ending := self.rng.choice(["Return", "Return", "Tab", "End"]))
        return word, ending

    def find_a_command(self):
        asked = self.tally.counts["commands"]
        weights = [(1 + asked[name]) ** -2 for name, _ in self.view["commands"]]
        name, title = self.rng.choices(self.view["commands"], weights)[0]
        asked[name] += 1
        self.hands.chord("ctrl+k")
        self._look()
        if self.view["is_typing"] or self.view["is_covered"]:
            self._look()
            self.hands.type(title.lower().encode("ascii", "ignore").decode())
            self.hands.chord("Return")
        return name

    def resize(self):
        self.hands.resize(*(size := [self.rng.randint(*ends) for ends in zip(*SIZES, strict=True)]))
        return size

    def wait_for_jobs(self):
        """Lets them end, or use up their share of the CPU."""
        deadline = time.monotonic() + PATIENCE_S
        while self.view["has_jobs"] and not self._is_thrifty and time.monotonic() < deadline:
            time.sleep(0.3)
            self._ration_jobs()
            self._look()

    def _choose_gesture(self):
        if self.view["has_jobs"] and not self._is_thrifty and self.rng.random() < 0.3:
            return self.wait_for_jobs
        if self.view["is_typing"]:
            weights = {self.type: 6, self.click: 4, self.key: 0.5, self.escape: 0.3}
        elif self.view["is_covered"]:
            weights = {self.click: 16, self.wheel: 1, self.drag: 1, self.key: 1, self.escape: 2}
        else:
            weights = {self.click: 42, self.click_in_a_picture: 10, self.drag: 16, self.key: 16, self.wheel: 8}
            weights |= {self.find_a_command: 6, self.resize: 0.5}
        return self.rng.choices(list(weights), list(weights.values()))[0]

    @contextlib.contextmanager
    def _sometimes_holding(self):
        held = self.rng.choices([[], ["shift"], ["ctrl"], [self.rng.choice("wasd")]], [20, 1, 1, 1])[0]
        for name in held:
            self.hands.key(name, True)
        yield
        for name in held:
            self.hands.key(name, False)

    def _control(self):
        """The name of a control, and a pixel of it. Those of a crowded panel share their chances."""
        controls, clicked = self.view["controls"], self.tally.counts["controls"]
        if not controls:
            return "anywhere", self._anywhere()
        crowds = Counter(place for place, _, _ in controls)
        names = [f"{place}: {label.rpartition('###')[2]}" for place, label, _ in controls]
        weights = [
            (1 + clicked[name]) ** -0.8 * crowds[each[0]] ** -0.5 for name, each in zip(names, controls, strict=True)
        ]
        index = self.rng.choices(range(len(controls)), weights)[0]
        clicked[names[index]] += 1
        return names[index], self._inside(controls[index][2])

    def _in_a_picture(self):
        """A pixel of a large control, such as the scene, the timeline or the film's tracks."""
        rects = [rect for _, _, rect in self.view["controls"]]
        areas = [max((right - left) * (bottom - top), 1) for left, top, right, bottom in rects]
        return self._inside(self.rng.choices(rects, areas)[0]) if rects else self._anywhere()

    def _steps(self):
        """A hand's move is many events, of which a frame may take in several."""
        return self.rng.randint(1, 20)

    def _anywhere(self):
        return self._inside((0, 0, *self.view["size"]))

    def _inside(self, rect):
        left, top, right, bottom = rect
        return self._clamped(self.rng.triangular(left, right), self.rng.triangular(top, bottom))

    def _clamped(self, *point):
        return tuple(min(max(int(each), 1), side - 2) for each, side in zip(point, self.view["size"], strict=True))

    def _look(self):
        """Waits until the window has taken in every event. The click of a moment when it shrinks may miss it."""
        self.hands.flush()
        started_s = time.monotonic()
        while True:
            waited_s = time.monotonic() - started_s
            assert waited_s < PATIENCE_S, "The window never came to rest."
            time.sleep(0.005)
            if view := self.gui.ask(inside.look, self.hands.releases if waited_s < _LOST_CLICK_S else 0):
                break
        self.view, self.hands.corner, self.hands.releases = view, view["location"], view["releases"]

    def _read_log(self):
        news = self.gui.log[self._log_length :]
        self._log_length += len(news)
        if any(mark in news for mark in ("Traceback", "imgui-error", "Warning", "Written in the window's thread")):
            self.tally.add_fault(self.trail, news)

    def _jobs_cpu_s(self):
        """What the window's jobs and guests have used, living or not."""
        times = self._process.cpu_times()
        total_s = times.children_user + times.children_system
        for child in self._process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total_s += sum(child.cpu_times()[:4])
        return total_s

    def _ration_jobs(self):
        spare_s = self.hands.sent.total() * JOB_CPU_S_PER_EVENT - (self._jobs_cpu_s() - self._start_cpu_s)
        self._set_thrifty(spare_s < (JOB_CPU_S if self._is_thrifty else 0))

    def _set_thrifty(self, is_thrifty):
        if is_thrifty != self._is_thrifty:
            self._is_thrifty = is_thrifty
            self.gui.ask(inside.set_thrifty, is_thrifty)


def run_monkey(display, folder, tally, *, events, seed, events_per_ground=EVENTS_PER_GROUND, ends_at_s=math.inf):
    """Sends about so many events to a new window that lives in `folder`, and adds them and any faults to `tally`."""
    desk = folder / "user" / "desk"
    furnish(desk)
    env = {"HOME": str(desk), "TMPDIR": str(folder), "PIP_NO_INDEX": "1", "LP_NO_RAST": "1"}
    gui = Gui(display, folder / "user" / "home", cwd=desk, env=env)
    gui.expects_traceback = True
    with gui, contextlib.closing(Hands(display, gui.window_id)) as hands:
        gui.ask(inside.start, str(folder))
        hands.resize(*SIZES[1])
        monkey = Monkey(gui, hands, tally, seed)
        try:
            for turn in itertools.count(seed):
                if hands.sent.total() >= events or time.monotonic() > ends_at_s:
                    break
                ground = GROUNDS[turn % len(GROUNDS)]
                prepare(desk, ground.target)
                monkey.visit(ground, events_per_ground)
        except (AssertionError, OSError, psutil.Error) as error:  # The window has ended, or hangs.
            tally.add_fault(monkey.trail, str(error)[-4000:])
        tally.counts["events"] += hands.sent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--details", type=Path, help="a JSON file for every control, command and refusal")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop at the first change of scene after that")
    options, tally = parser.parse_args(), Tally()
    ends_at_s = time.monotonic() + 60 * options.minutes
    for seed in itertools.count(options.seed):
        if (left := options.events - tally.events) <= 0 or time.monotonic() > ends_at_s:
            break
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, virtual_display() as display:
            run_monkey(display, Path(name), tally, events=min(left, EVENTS_PER_WINDOW), seed=seed, ends_at_s=ends_at_s)
        print(f"Up to seed {seed}: {tally.report()}\n", flush=True)
        if options.details:
            options.details.write_text(json.dumps({"counts": tally.counts, "reached": tally.reached}, default=sorted))
    sys.exit(bool(tally.faults))


if __name__ == "__main__":
    main()
