"""What the tests change in a running window, other than by input. These are called as `probes` are, with `gui.ask`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from window_probe import Probe

    from app.shell.application import App
    from app.shell.window import Window


def set_watched(probe: Probe, is_watched):
    probe.is_watched = is_watched


def open_address(app: App, address):
    app.later(app.open_scene, address)


def enter_workspace(app: App, name):
    app.later(app.run, f"workspace.{name}")


def bring_the_controls_forward(app: App):
    """A file that has been opened keeps its runs in front of the library."""
    app.docking._to_reveal += ["library"] * (len(app.bench.documents.recordings) == 1) + ["overlays", "play"]
    app.wake()


def break_the_play_panel(probe: Probe):
    def panel_ui():
        probe.imgui.begin_table("left open", 2)
        raise ZeroDivisionError

    probe.window.app.scene_tool.panel_ui = panel_ui


def watch_gestures(probe: Probe):
    """From now on `probes.gestures` lists those that reach the scene's tool."""
    tool, viewport = probe.window.app.scene_tool, probe.subject("viewport")
    handle = tool.pointer

    def noting(pointer):
        if pointer is not None and pointer.is_released:
            x, y = (round(each + corner) for each, corner in zip(pointer.pixel, viewport.origin, strict=True))
            probe.gestures.append(["drag" if pointer.has_moved else "click", x, y])
        return handle(pointer)

    tool.pointer = noting


def become_a_mac(probe: Probe):
    from playhead.sim.core.system import desktop  # pyright: ignore[reportMissingImports]

    desktop.IS_MAC = probe.imgui.get_io().config_mac_osx_behaviors = True


def dispatch(window: Window, events):
    """Each is a name and its arguments, as pyglet passes on what the system sent."""
    for event in events:
        window.native.dispatch_event(*event)


def put_off_saving_the_clocks(app: App):
    cast(Any, app).proctor.sitting._saved_at_s = float("inf")


def hold_saves_until(app: App, path):
    """A recording's save begins a second after that file appears."""
    kind = type(app.viewer.recording)
    save = kind.save

    def save_later(*args):
        while not Path(path).exists():
            time.sleep(0.02)
        time.sleep(1)
        return save(*args)

    kind.save = save_later


def reveal(app: App, panel_id):
    """Does what work in the background does when it has something to show."""
    app.reveal(panel_id)


def set_speed(app: App, speed):
    app.viewer.playback.speed = speed
