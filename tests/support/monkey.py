"""Sends seeded random clicks, drags, keys and resizes to the real window, in all its workspaces.

python tests/support/monkey.py --events 200000 --seed 1

An event is one move, press or release. With LP_NO_RAST=1 Mesa fills no pixels: quicker, and the same Python runs.
"""

import argparse
import itertools
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import probes
import rigging
from gui import Gui, virtual_display

SCENES = ("phyre/nudge:000", "phyre/rendezvous:001", "stacky/random", "fading/car-easy2", "fading/ant-hard1")
KEYS = """space Left Right Up Down shift+Left shift+Right shift+Up Home End minus equal BackSpace bracketleft
bracketright comma period Prior Next Return Return Escape Escape Delete Tab F1 F2 ctrl+k ctrl+z ctrl+z
ctrl+shift+z ctrl+s ctrl+o ctrl+w ctrl+l ctrl+n ctrl+d ctrl+e ctrl+equal ctrl+minus ctrl+1 ctrl+2 ctrl+2 ctrl+3
ctrl+3 ctrl+f F3 ctrl+shift+e shift+g shift+c 0 b c e f g h i k l m n o p r s u v x z"""
EVENTS_PER_WINDOW = 4000
GESTURES_PER_SCENE = 60
GESTURES_PER_LOOK = 4  # At where the widgets are.
WORDS = ("a", "é ü", "%s%n", "##x", "=1+1", "12", "-3", "1e999", "'\"", "stacky")


def random_gesture(rng, size, rects):
    """Its words for xdotool, and how many events they make."""

    def point():
        if rects and rng.random() < 0.55:
            left, top, right, bottom = rng.choice(rects)
            return min(max(int(rng.uniform(left, right)), 0), size[0] - 1), max(int(rng.uniform(top, bottom)), 0)
        return int(rng.triangular(0, size[0] - 1)), int(rng.triangular(0, size[1] - 1))

    kind = rng.choices(["click", "drag", "key", "hold", "wheel", "type", "resize"], [42, 18, 29, 4, 4, 2, 1])[0]
    button, key = rng.choices([1, 2, 3], [12, 1, 2])[0], rng.choice("wasd")
    if kind == "click":
        return ["mousemove", *point(), "mousedown", button, "mouseup", button], 3
    if kind == "drag":
        start, end = (["mousemove", *point()] for _ in range(2))
        return [*start, "mousedown", button, "sleep", 0.03, *end, "sleep", 0.03, "mouseup", button], 4
    if kind == "key":
        return ["key", chord := rng.choice(KEYS.split())], 2 * len(chord.split("+"))
    if kind == "hold":
        return ["keydown", key, "sleep", 0.1, "keyup", key], 2
    if kind == "wheel":
        return ["mousemove", *point(), "click", rng.choice([4, 5])], 2
    if kind == "type":
        return ["type", "--args", 1, "--", word := rng.choice(WORDS)], 2 * len(word)
    return ["windowsize", "WINDOW", rng.randrange(640, 1441), rng.randrange(400, 901)], 1


def run_monkey(display, folder, events, seed):
    """Counts the events by workspace, and the gestures. Fails on a traceback, or if the window stops answering."""
    rng, counts, sent = random.Random(seed), Counter(), 0
    with Gui(display, folder / "home", env={"HOME": str(folder), "PIP_NO_INDEX": "1"}) as gui:
        gui.ask(rigging.confine)
        for turn in itertools.count(seed):
            gui.ask(rigging.open_address, SCENES[turn % len(SCENES)])
            gui.ask(rigging.enter_workspace, ("play", "debug", "film")[turn % 3])
            for _ in range(GESTURES_PER_SCENE // GESTURES_PER_LOOK):
                gui.settle()  # The monkey is quicker than a window on software GL.
                if sent >= events:
                    return counts
                size, rects, workspace = map(gui.ask, (probes.size, probes.widget_rects, probes.workspace))
                chains, sizes = zip(*(random_gesture(rng, size, rects) for _ in range(GESTURES_PER_LOOK)), strict=True)
                gui.xdotool(*(gui.window_id if word == "WINDOW" else word for chain in chains for word in chain))
                counts.update({workspace: sum(sizes), "gestures": len(sizes)})
                sent += sum(sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    options, total, failures = parser.parse_args(), Counter(), 0
    for seed, sent in enumerate(range(0, options.events, EVENTS_PER_WINDOW), options.seed):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, virtual_display() as display:
            try:
                total += run_monkey(display, Path(name), min(options.events - sent, EVENTS_PER_WINDOW), seed)
            except AssertionError as error:
                failures += 1
                print(f"Seed {seed} failed: {error}")
        print(f"Up to seed {seed}: {dict(total)}, {failures} failed", flush=True)
    sys.exit(failures > 0)
