"""Keeping an agent's memory with its runs, probing it, and wiping it at the playhead."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path

from imgui_bundle import imgui

from ....sim.core.address import join_options
from ....sim.core.errors import InputError
from ....sim.core.extras.memory import MEMORY, HasTarget, is_memory, kept_memory
from ....sim.core.run import HUMAN, Run
from ....sim.jobs import Job
from ....sim.policies.host import PolicySpec
from ....sim.policies.loading import is_built_in, split_agent
from ...plugin import Command, Context
from ...plugin.parts import has_run
from ...ui import widgets
from ...ui.dialogs import Question

_FURTHER_EPISODES = 10  # Fewer than the command plays, since someone is waiting.


def _can_keep(ctx: Context) -> bool:
    """Whether the chosen agent is of a kind that may have a recurrent state. Only the library plays such a zip."""
    try:
        target, options = split_agent(ctx.bench.agent)
    except InputError:  # Playing it says what is wrong with its name.
        return False
    suffix = Path(target).suffix.lower()
    return suffix == ".onnx" or (suffix == ".zip" and "python" in options)


def _is_keeping(ctx: Context) -> bool:
    return _can_keep(ctx) and MEMORY in split_agent(ctx.bench.agent)[1]


def _toggle_keeping(ctx: Context) -> None:
    target, options = split_agent(ctx.bench.agent)
    if options.pop(MEMORY, None) is None:
        options[MEMORY] = "keep"
    ctx.bench.choose_agent(join_options(target, options))


def _with_own_agent(ctx: Context, go_on: Callable[[], object]) -> None:
    """Goes on to play the shown run's agent. A file may name any code, so it asks about one that is new."""
    run = ctx.bench.viewer.run
    if is_built_in(run.agent, run.spec) or run.agent in ctx.bench.settings.own_agents:
        go_on()
        return

    def agree() -> None:
        ctx.bench.choose_agent(run.agent)
        go_on()

    text = f"The run's agent must play for this, which may run code. Go on only if you trust it: {run.agent}"
    ctx.ask(Question("Let this agent play?", text, {"Cancel": None, "Let it play": agree}))


def _wipe(ctx: Context) -> None:
    agent = ctx.bench.viewer.run.agent
    _with_own_agent(ctx, lambda: ctx.bench.pilot.hand_to(agent, wipes_memory=True))


def _can_wipe(ctx: Context) -> bool:
    viewer = ctx.bench.viewer
    if not has_run(ctx) or not ctx.bench.pilot.can_act:
        return False
    return viewer.run.agent != HUMAN and viewer.run.step_at(viewer.frame) > 0


def _probe(ctx: Context) -> None:
    """Probes the shown run with others of its agent in the recording. If those are too few, the agent plays more."""
    from ....sim.debug.probing import LEAST_EPISODES, take_reading
    from ...operations.debug.probing import ProbeReport, probing_runs

    viewer, shown, recording = ctx.bench.viewer, ctx.bench.viewer.run, ctx.bench.viewer.recording
    if any(each.recording is recording for each in ctx.bench.pilot.agents):
        raise InputError("An agent is still playing. Wait for it, or stop it, and probe then.")
    runs = _runs_like(ctx, shown)

    def show(report: ProbeReport) -> None:
        for uid, reading in report.readings.items():
            if (number := recording.index_of(uid)) is not None:
                take_reading(run := recording.load(number), reading)
                viewer.note_change(run, recording)
        ctx.notify(report.verdict)

    def start(policy: PolicySpec | None) -> None:
        ctx.bench.jobs.start(Job("Probing the memory", probing_runs, runs, policy, _FURTHER_EPISODES), on_result=show)

    if len({run.seed for run in runs.values() if run.parent_uid is None}) >= LEAST_EPISODES:
        start(None)
    else:
        _with_own_agent(ctx, lambda: start(PolicySpec(shown.agent)))


def _runs_like(ctx: Context, shown: Run) -> dict[int, Run]:
    """The shown run, its family, and enough other episodes of its agent and scene to fit on, by their numbers."""
    from ...operations.debug.probing import EPISODES

    recording = ctx.bench.viewer.recording
    alike = map(recording.summary, recording.query(agent=shown.agent, scene=shown.spec.address))
    others = itertools.islice((each for each in alike if each.parent is None), EPISODES)
    numbers = [ctx.bench.viewer.run_number or 0, *(each.number for each in [*recording.family(shown.uid), *others])]
    runs = {number: recording.load(number) for number in dict.fromkeys(numbers)}
    return {
        number: run
        for number, run in runs.items()
        if (run.agent, run.spec) == (shown.agent, shown.spec) and len(kept_memory(run)[0])
    }


def _can_probe(ctx: Context) -> bool:
    viewer = ctx.bench.viewer
    if not has_run(ctx) or viewer.run_number is None or not isinstance(viewer.scene, HasTarget):
        return False
    last_step = len(viewer.run.steps) - 1
    return is_memory(MEMORY, viewer.run.extras.get(last_step, {}).get(MEMORY))


def memory_ui(ctx: Context) -> None:
    """The Play panel's controls, as far as they apply to the chosen agent and the shown run."""
    if ctx.applies("memory.keep"):
        if imgui.checkbox("Keep its memory", _is_keeping(ctx))[0]:
            ctx.later(_toggle_keeping, ctx)
        widgets.tooltip("Stores a recurrent policy's state with its next runs, as a lane and for a probe.")
    if ctx.applies("memory.probe"):
        ctx.buttons({"memory.probe": "Probe memory", "memory.wipe": "Wipe it here"})


_memory = functools.partial(Command, menu="Debug", group="memory")
COMMANDS = (
    _memory("memory.keep", "Keep the agent's memory", _toggle_keeping, when=_can_keep, is_on=_is_keeping),
    _memory("memory.probe", "Probe the memory", _probe, icon="brain", when=_can_probe),
    _memory("memory.wipe", "Wipe the memory here", _wipe, icon="eraser", when=_can_wipe),
)
