"""Playing a run again in the original package, and keeping that run beside ours."""

import shutil
from dataclasses import dataclass

from ....sim.core.errors import at_place
from ....sim.core.progress import Work
from ....sim.core.system.remembered import read_remembered
from ....sim.debug.confirming import confirming, original_for
from ....sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec
from ....sim.policies.interpreters import InterpreterNeededError, remember_interpreter
from ..calling import Address, AgentName, InputPath, OutputPath, note, operation
from ..opening import load_run, open_runs_to_edit
from .branching import check_branch_path, save_findings


class OriginalNeededError(InterpreterNeededError):
    """No interpreter is known that has the package of a scene's original."""

    @property
    def reason(self) -> str:
        return f"The original is in the package {self.package}, which needs a Python of its own."

    def __str__(self) -> str:
        return f"{self.reason} Add --python PATH once, and it is remembered."


@dataclass(frozen=True, kw_only=True)
class ConfirmRequest:
    """Which run to play again in the original, and with what.

    Attributes:
        file: Holds the run, and takes the original's unless there is an `output`.
        run: Its number, from 0.
        python: An interpreter that has the original's package, or "" for the remembered one.
        agent: The policy, or None for the run's own.
        output: Another recording, for the file's runs and the original's.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    run: int = 0
    python: str = ""
    agent: AgentName | None = None
    output: OutputPath | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class ConfirmedRun:
    """How a run compares with the same episode in the original. Each pair has ours first.

    Attributes:
        runs: Their numbers in the recording.
        confirmed: Whether our gravest failure happens there too, at that moment. None if ours has none.
        parts_at: The first frame at which the two are apart, or None.
        sentences: All of that in words.
    """

    runs: tuple[int, int]
    confirmed: bool | None
    returns: tuple[float, float]
    costs: tuple[float, float]
    parts_at: int | None
    sentences: tuple[str, ...]


@operation
def confirm(request: ConfirmRequest) -> Work[ConfirmedRun]:
    """Has a run's policy play its episode in the original package, and adds that run to the recording."""
    with (yield from open_runs_to_edit(request.file, request.scene)) as recording:
        check_branch_path(recording, request.file, request.output, force=request.force)
        ours = load_run(recording, request.run)
        with at_place(request.file, f"run {request.run}"):
            package = original_for(ours).package
        if request.python:
            remember_interpreter(package, request.python)
        agent = None if request.agent is None else PolicySpec(request.agent, request.timeout_s)
        found = yield from confirming(ours, interpreter_for(package), agent, request.file.parent)
        if found.warning:
            yield note(found.warning)
        recording.add(found.run)
        save_findings(recording, request.output, found.sentences)
        return ConfirmedRun(
            runs=(recording.index_of(ours.uid) or 0, recording.index_of(found.run.uid) or 0),
            confirmed=found.is_confirmed,
            returns=(ours.total_reward, found.run.total_reward),
            costs=(ours.total_cost, found.run.total_cost),
            parts_at=found.parts_at,
            sentences=found.sentences,
        )


def interpreter_for(package: str) -> str:
    """The remembered interpreter that has a package. Raises `OriginalNeededError` if there is none."""
    python = read_remembered().interpreters.get(package, "")
    if not python or shutil.which(python) is None:
        raise OriginalNeededError("", package)
    return python
