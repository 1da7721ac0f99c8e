"""Sends seeded random clicks, drags, keys and resizes to the real window.

python tests/support/monkey.py --events 20000 --seed 1
"""

import argparse
import random
import tempfile
from pathlib import Path

import probes
from gui import Gui, virtual_display

SCENES = ("phyre/nudge:000", "phyre/rendezvous:001", "stacky/random", "fading/car-easy2", "fading/ant-hard1")
KEYS = """space Left Right Up Down shift+Left shift+Right shift+Up Home End minus equal BackSpace bracketleft
bracketright comma period Prior Next Return Return Escape Escape Delete Tab F1 F2 ctrl+k ctrl+z ctrl+z
ctrl+shift+z ctrl+s ctrl+o ctrl+w ctrl+l ctrl+n ctrl+d ctrl+e ctrl+equal ctrl+minus ctrl+1 ctrl+2 ctrl+2 ctrl+3
shift+g shift+c 0 b c e f g h i k l m n o p r u v x"""
WORDS = ("a", "é ü", "%s%n", "##x", "=1+1", "12", "-3", "1e999", "'\"", "stacky")


def random_event(rng, size, rects):
    def point():
        if rects and rng.random() < 0.55:
            left, top, right, bottom = rng.choice(rects)
            return min(max(int(rng.uniform(left, right)), 0), size[0] - 1), max(int(rng.uniform(top, bottom)), 0)
        return int(rng.triangular(0, size[0] - 1)), int(rng.triangular(0, size[1] - 1))

    kind = rng.choices(["click", "drag", "key", "hold", "wheel", "type", "resize"], [42, 18, 29, 4, 4, 2, 1])[0]
    button, key = rng.choices([1, 2, 3], [12, 1, 2])[0], rng.choice("wasd")
    if kind == "click":
        return ["mousemove", *point(), "click", button]
    if kind == "drag":
        return [
            "mousemove",
            *point(),
            "mousedown",
            button,
            "sleep",
            0.03,
            "mousemove",
            *point(),
            "sleep",
            0.03,
            "mouseup",
            button,
        ]
    if kind == "key":
        return ["key", rng.choice(KEYS.split())]
    if kind == "hold":
        return ["keydown", key, "sleep", 0.1, "keyup", key]
    if kind == "wheel":
        return ["mousemove", *point(), "click", rng.choice([4, 5])]
    return ["type", "--", rng.choice(WORDS)] if kind == "type" else None


def run_monkey(display, folder, events, seed):
    """Fails on any traceback in the window, or if it stops answering."""
    rng = random.Random(seed)
    with Gui(display, folder / "home", env={"HOME": str(folder), "PIP_NO_INDEX": "1"}) as gui:
        gui.ask(probes.confine)
        for count in range(events):
            if count % 20 == 0:
                gui.settle()  # The monkey is quicker than a window on software GL.
            if count % 60 == 0:
                gui.ask(probes.open_address, SCENES[count // 60 % len(SCENES)])
            size, rects = gui.ask(probes.size), gui.ask(probes.widget_rects)
            resize = ["windowsize", gui.window_id, rng.randrange(640, 1441), rng.randrange(400, 901)]
            gui.xdotool(*(random_event(rng, size, rects) or resize))
        gui.settle()
        return gui.ask(probes.frames_drawn)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, virtual_display() as display:
        frames = run_monkey(display, Path(name), options.events, options.seed)
        print(f"{options.events} events, {frames} frames, no exception")
