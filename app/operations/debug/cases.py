"""Keeping a situation from a run as a case, and checking an agent on cases."""

import contextlib
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ....sim import registry
from ....sim.core.errors import InputError, at_place
from ....sim.core.experiments import CaseTerms
from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.core.system.desktop import shell_word
from ....sim.core.system.folders import data_dir
from ....sim.core.system.inputs import is_same_file
from ....sim.core.system.interrupts import deferred_interrupts
from ....sim.debug import cases, junit
from ....sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec
from ....sim.recordings.writer import write_recording
from ..calling import Address, AgentName, InputPath, OutputPath, ending_with, note, operation, relaying
from ..encoding import Key, Mark
from ..opening import load_run, open_runs
from ..outputs import check_recording_path, check_report_path


@dataclass(frozen=True, kw_only=True)
class KeepRequest:
    """Which situation to keep, and what should hold after it.

    Attributes:
        file: Holds the run.
        run: Its number, from 0.
        frame: The situation. An agent will play on from here.
        expect: What should hold over the steps that follow, such as "cost<=0".
        steps: How many follow, or None for all to the episode's end.
        output: The case, a recording.
        force: Whether `output` may replace a file.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    run: int = 0
    frame: int
    expect: str
    steps: int | None = None
    output: OutputPath
    force: bool = False
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class KeepResult:
    """A case that was saved.

    Attributes:
        frame: Where it starts. That is earlier than was asked for, if that frame lies inside a step.
        stricter: If an agent that stands still may pass it, an expectation that asks for progress too. Else None.
    """

    path: Path
    frame: int
    stricter: str | None


@dataclass(frozen=True, kw_only=True)
class CheckRequest:
    """Which cases to play, and where the results go.

    Attributes:
        path: A case, or a folder of them.
        agent: Who plays them.
        junit: A JUnit XML report to write too.
        output: The recording for the runs that fail, or None for a new one in the data folder.
        saves_failed: Whether those runs are saved at all.
        scheduler: The address of a Dask cluster to simulate on, or None for this machine.
        force: Whether `output` and `junit` may replace other files.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
    """

    path: InputPath
    agent: AgentName
    junit: OutputPath | None = None
    output: OutputPath | None = None
    saves_failed: bool = True
    scheduler: str | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S


@dataclass(frozen=True, kw_only=True)
class CheckedCase:
    """How an agent did on one case.

    Attributes:
        name: The case's file, with its run's number if the file has several.
        text: What was expected and what happened, or why the agent failed.
        labels: How the agent played otherwise than it was trained.
        run: The case as the agent played it.
    """

    name: Annotated[str, Key("case")]
    passed: Annotated[bool, Key("ok")]
    text: str
    labels: tuple[str, ...]
    run: Annotated[Run, Mark.HIDDEN]


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """How many cases passed and failed, each one's result, and the recording of those that failed, if one was saved."""

    passed: int
    failed: int
    cases: tuple[CheckedCase, ...]
    recording: Path | None


@operation
def keep(request: KeepRequest) -> Work[KeepResult]:
    """Saves a situation from a run as a case for `check`."""
    check_recording_path(request.output, force=request.force)
    terms = CaseTerms(request.frame, request.expect, request.steps)
    with (yield from open_runs(request.file, request.scene)) as recording:
        parent = load_run(recording, request.run)
        with at_place(request.file, f"run {request.run}"):
            case, stricter = make_case(parent, terms)
    write_recording(request.output, [case], force=request.force)
    return KeepResult(path=request.output, frame=case.last_frame, stricter=stricter)


def make_case(run: Run, terms: CaseTerms) -> tuple[Run, str | None]:
    """Makes a case from a run. If an agent that stands still may pass it, a stricter expectation comes with it."""
    case = cases.keep(run, terms.frame, terms.expect, terms.steps)
    offered = cases.offered(registry.build(run.spec), run, terms).expect
    return case, None if offered == terms.expect else offered


@operation
def check(request: CheckRequest) -> Work[CheckResult]:
    """Plays saved cases with an agent. Each early result is a `CheckedCase`.

    However the check ends, its report is true, and the runs that failed up to then are saved.
    """
    checker = _Checker(request)
    yield from ending_with(checker.playing(), checker.wrap_up)
    passed = sum(each.passed for each in checker.results)
    return CheckResult(
        passed=passed, failed=len(checker.results) - passed, cases=tuple(checker.results), recording=checker.recording
    )


def withdraw_report(path: Path, reason: str) -> None:
    """Marks an earlier report at `path` as failed, so that it cannot pass for that of a check that never began."""
    with contextlib.suppress(OSError, InputError):  # Why the check never began is the fault to tell.
        if path.is_file() and junit.is_own_junit(path):
            junit.JUnitReport(path, "").write(reason)


class _Checker:
    """One check under way. It starts the report before all that can fail, so no earlier one is left standing."""

    def __init__(self, request: CheckRequest) -> None:
        self._request = request
        self._report = None if request.junit is None else _start_report(request.junit, request)
        self._why_stopped = ""
        self.results: list[CheckedCase] = []
        self.recording: Path | None = None

    def playing(self) -> Work[None]:
        """Finds the cases and plays them."""
        request = self._request
        try:
            if request.output is not None:
                check_recording_path(request.output, force=request.force)
            found = cases.find_cases(request.path)
            if self._report is not None:
                self._report.expect(found)
            policy = PolicySpec(request.agent, request.timeout_s)
            yield from relaying(cases.playing(found, policy, request.scheduler), self._take)
        except Exception as error:
            self._why_stopped = str(error)
            raise

    def wrap_up(self) -> list[Progress]:
        """Finishes the report, and saves the runs that failed. Returns the note that says where they are, if any."""
        request = self._request
        with deferred_interrupts():
            if self._report is not None:
                self._report.write(self._why_stopped)
            failed = [each.run for each in self.results if not each.passed]
            if not failed or not request.saves_failed:
                return []
            self.recording = request.output or _new_check_path()
            write_recording(self.recording, failed, force=request.force)
        return [note(f"Saved the runs that failed. To see them: playhead {shell_word(str(self.recording))}")]

    def _take(self, checked: cases.Checked) -> CheckedCase:
        result = CheckedCase(
            name=checked.name, passed=checked.passed, text=checked.text, labels=checked.labels, run=checked.run
        )
        self.results.append(result)
        if self._report is not None:
            self._report.add(checked)
        return result


def _start_report(path: Path, request: CheckRequest) -> junit.JUnitReport:
    if request.output is not None and is_same_file(path, request.output):
        reason = f"{path} is named for two outputs, and one would be lost. Give each its own name."
        withdraw_report(path, reason)
        raise InputError(reason)
    check_report_path(path, junit.is_own_junit, force=request.force)
    return junit.JUnitReport(path, request.agent)


def _new_check_path() -> Path:
    return data_dir() / "checks" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}.playhead"
