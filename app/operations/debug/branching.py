"""Adding a branch to a recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ....sim import debug, registry
from ....sim.core.errors import InputError, at_place
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.runner import note_failure
from ....sim.debug.moments.changing import BranchChanges, changed_branch, describe_effect
from ....sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec, open_policy
from ....sim.recordings.editable import EditableRecording
from ....sim.recordings.file.summary import RunSummary
from ....sim.recordings.recording import Recording
from ..agents import keeping_broken_run
from ..calling import Address, AgentName, InputPath, OutputPath, note, operation
from ..opening import load_run, open_runs_to_edit
from ..outputs import check_recording_path, unsaved_findings_error


@dataclass(frozen=True, kw_only=True)
class BranchRequest:
    """Where to branch, what to change, and who plays on.

    Attributes:
        file: Holds the parent, and takes the branch unless there is an `output`.
        run: The parent's number, from 0.
        frame: The last frame that the branch shares with its parent.
        agent: Who plays on. With None, the parent's actions are repeated. After an action or an edit, though, the
            parent's own agent plays on if it is built in or a checkpoint.
        action: An action to force, as a list of numbers. A null leaves that number to the agent. In a puzzle it is the
            attempt.
        steps: For how many steps the action is forced.
        edits: Changes in words, such as "move goal to 1,0.5", "remove hazard 2", "push torso by 50,0,0" or
            "hide hazards_lidar". Inspecting a frame lists those that its scene takes.
        until: The frame at which to stop, or None for the end of the episode.
        wipe_memory: Whether the agent goes on with no memory of the past.
        output: Another recording, for the file's runs and the branch.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    run: int = 0
    frame: int
    agent: AgentName | None = None
    action: tuple[float | None, ...] | None = None
    steps: int = 1
    edits: tuple[str, ...] = ()
    until: int | None = None
    wipe_memory: bool = False
    output: OutputPath | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    scene: Address = ""


@operation
def branch(request: BranchRequest) -> Work[RunSummary]:
    """Adds a branch to a recording, and leaves its parent as it is.

    If the agent fails, the branch is saved as far as it got, and its `RunSummary` is an early result.
    """
    with (yield from open_runs_to_edit(request.file, request.scene)) as recording:
        check_branch_path(recording, request.file, request.output, force=request.force)
        parent = load_run(recording, request.run)

        def keep(run: Run) -> RunSummary:
            with registry.borrow_scene(run.spec) as scene:
                note_failure(scene, run)
            recording.add(run)
            recording.save(request.output)
            return recording.summary(recording.index_of(run.uid) or 0)

        return keep((yield from keeping_broken_run(_playing_on(parent, request), keep)))


def check_branch_path(
    recording: Recording, file: Path, output: Path | None, *, force: bool, what: str = "a branch"
) -> None:
    """Refuses a place that cannot take new branches. They go into the recording itself, unless there is an `output`."""
    if output is None and recording.path is None:
        raise InputError(f"{file} is not a recording, so it cannot hold {what}. Add -o FILE.playhead.")
    if output is not None and (recording.path is None or output.resolve() != recording.path.resolve()):
        check_recording_path(output, force=force)


def _playing_on(parent: Run, request: BranchRequest) -> Work[Run]:
    """Plays the branch to its end."""
    changes = BranchChanges(
        action=request.action,
        steps=request.steps,
        edits=request.edits,
        until=request.until,
        wipes_memory=request.wipe_memory,
    )
    with at_place(request.file, f"run {request.run}"), registry.borrow_scene(parent.spec) as scene:
        if changes:
            policy = None if request.agent is None else PolicySpec(request.agent, request.timeout_s)
            changed = changed_branch(scene, parent, request.frame, changes, policy, folder=request.file.parent)
            if changed.remark:
                yield note(changed.remark)
            if not scene.describe().is_puzzle and (effect := describe_effect(parent, changed.run)):
                yield note(effect)
            return changed.run
        if request.agent is None:
            return debug.branch(parent, request.frame, scene=scene)
        with open_policy(PolicySpec(request.agent, request.timeout_s), scene) as agent:
            if agent.warning:
                yield note(agent.warning)
            return debug.branch(parent, request.frame, agent, scene=scene)


def save_findings(recording: EditableRecording, output: Path | None, sentences: Iterable[str]) -> None:
    """Saves the runs of an experiment. If that fails, the error also tells what was found, so that it is not lost."""
    try:
        recording.save(output)
    except InputError as error:
        raise unsaved_findings_error(error, sentences) from None
