"""The commands of the Scene and Playback menus, and the camera's."""

import functools
import random
from collections.abc import Callable
from typing import Any

from ....sim import registry
from ....sim.core.view import Orbit
from ...plugin import Command, Context
from ...plugin.parts import has_run
from ...state.playback import Playback
from ...ui.dialogs import TextPrompt


def _go_home(ctx: Context) -> None:
    ctx.leave_editor(ctx.bench.viewer.close_scene)
    ctx.reveal("library")


def _ask_address(ctx: Context) -> None:
    address = ctx.bench.viewer.run.spec.address if ctx.bench.viewer.has_scene else ""

    def open_typed(typed: str) -> None:
        registry.trust_typed(typed)
        ctx.open_scene(typed)

    ctx.ask(TextPrompt("Open an address", address, open_typed, hint="simulator/scene,option=value"))


def _start_again(ctx: Context) -> None:
    ctx.open_scene(ctx.bench.viewer.run.spec, ctx.bench.viewer.run.seed or 0)


def _reseed(ctx: Context) -> None:
    ctx.open_scene(ctx.bench.viewer.run.spec, random.randrange(10_000))


def _hand_over(ctx: Context, *, from_start: bool = False) -> None:
    ctx.tool.note_assistance()
    ctx.bench.pilot.hand_to(ctx.bench.agent_for(ctx.bench.viewer.run.spec), from_start=from_start)


def _can_hand_over(ctx: Context) -> bool:
    return has_run(ctx) and ctx.bench.pilot.can_act


def _stop_agents(ctx: Context) -> None:
    ctx.bench.pilot.stop_agents()


def _change_camera(ctx: Context, direction: int) -> None:
    viewer = ctx.bench.viewer
    if cameras := viewer.info.cameras:
        index = cameras.index(viewer.view.camera or cameras[0])
        viewer.change_view(camera=cameras[(index + direction) % len(cameras)], orbit=Orbit())


def _reset_camera(ctx: Context) -> None:
    ctx.bench.viewer.change_view(orbit=Orbit())


def _can_play(ctx: Context) -> bool:
    return ctx.bench.is_filming or has_run(ctx)


def _toggle_play(ctx: Context) -> None:
    if ctx.bench.is_filming:
        ctx.bench.playback.toggle()
    else:
        ctx.tool.toggle_play()


def _playback(name: str, title: str, move: Callable[[Playback], object], *looks: str, **options: Any) -> Command:
    options.setdefault("when", _can_play)
    return Command(
        f"playback.{name}",
        title,
        lambda ctx: move(ctx.bench.playback),
        *looks,
        menu="Playback",
        **options,
    )


_scene = functools.partial(Command, group="scene")
_agent = functools.partial(Command, group="agent", when=has_run)
_handing = functools.partial(_agent, is_help=True)
_span = functools.partial(_playback, group="span", when=lambda ctx: has_run(ctx) and not ctx.bench.is_filming)
_camera = functools.partial(Command, menu="View", group="camera", when=lambda ctx: ctx.bench.viewer.has_scene)
COMMANDS = (
    _scene("scene.library", "Library", _go_home, "Ctrl+L", "house"),
    _scene("scene.address", "Open an address…", _ask_address),
    _scene("scene.restart", "Start again", _start_again, "Backspace", "arrow-rotate-left", when=has_run),
    _scene("scene.reseed", "New seed", _reseed, icon="dice", when=lambda ctx: has_run(ctx) and ctx.tool.uses_seed),
    _handing("agent.watch", "Watch the agent", lambda ctx: _hand_over(ctx, from_start=True), "G", "robot"),
    _handing("agent.hand_over", "Hand over to the agent", _hand_over, "Shift+G", "code-branch", when=_can_hand_over),
    _agent("agent.stop", "Stop the agent", _stop_agents, icon="stop", when=lambda ctx: ctx.bench.pilot.agents),
    Command("playback.toggle", "Play or pause", _toggle_play, "Space", "play", when=_can_play, menu="Playback"),
    _playback("back", "Step back", lambda playback: playback.step(-1), "Left", "backward-step", repeats=True),
    _playback("forward", "Step forward", lambda playback: playback.step(1), "Right", "forward-step", repeats=True),
    _playback("back_ten", "Ten frames back", lambda playback: playback.step(-10), "Shift+Left", repeats=True),
    _playback("forward_ten", "Ten frames forward", lambda playback: playback.step(10), "Shift+Right", repeats=True),
    _playback("first", "First frame", lambda playback: playback.seek(0), "Home", "backward-fast"),
    _playback("last", "Last frame", Playback.seek_end, "End", "forward-fast"),
    _playback("slower", "Slower", lambda playback: playback.change_speed(-1), "-", group="speed"),
    _playback("faster", "Faster", lambda playback: playback.change_speed(1), "=", group="speed"),
    _playback(
        "fast",
        "Fast-forward",
        Playback.toggle_fast,
        "",
        "forward",
        group="speed",
        when=lambda ctx: has_run(ctx) and not ctx.bench.is_filming and ctx.bench.viewer.info.is_puzzle,
        is_on=lambda ctx: ctx.bench.playback.speed > 1,
    ),
    _playback(
        "loop", "Loop", Playback.toggle_loop, "L", "repeat", group="span", is_on=lambda ctx: ctx.bench.playback.loops
    ),
    _span("in", "Set the in point", Playback.mark_in, "I", "right-from-bracket"),
    _span("out", "Set the out point", Playback.mark_out, "O", "right-to-bracket"),
    _span("clear", "Clear the in and out points", Playback.clear_span, "Shift+I"),
    _camera("camera.previous", "Previous camera", lambda ctx: _change_camera(ctx, -1), "["),
    _camera("camera.next", "Next camera", lambda ctx: _change_camera(ctx, 1), "]", "video"),
    _camera("camera.reset", "Reset the camera", _reset_camera, "0", "expand", is_fair=True),
)
