"""`playhead diagnose`, and its page."""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.core.runner import MAX_SEED
from ...sim.core.system.desktop import shell_word
from ...sim.core.text.plurals import counted
from ...sim.diagnosis.limits import MAX_EPISODES
from .learn import Scheduler
from .output import JsonFlag, print_json, print_note, print_text, printable, run_work
from .play import AGENT_HELP, Timeout, TrustFlag
from .recordings import ForceFlag

if TYPE_CHECKING:
    from ..operations.debug.diagnosing import DiagnosisResult, SavedFinding

_USUAL_SCREEN = (120, 26)  # Columns and lines, where the output is no terminal.
_LEAST_COLUMNS, _LEAST_LINES = 60, 24
_SPARE_LINES = 2  # For the line that names the file, and the prompt.
_MOST_LINES_OF_A_NOTE = 3


def register(app: typer.Typer) -> None:
    app.command()(diagnose)


def diagnose(
    address: Annotated[
        str, typer.Argument(metavar="ADDRESS|FOLDER", help="A scene, a PHYRE template or setup, or a training folder.")
    ],
    agent: Annotated[
        str | None, typer.Option(metavar="A", help=f"{AGENT_HELP} A folder's newest checkpoint needs none.")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_EPISODES,
            metavar="N",
            help="The most for each experiment, raised to 12. Default: some 350 in all.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, metavar="N", help="The first episode's seed.")] = 0,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="A recording of the runs, or an .html page."),
    ] = None,
    scene: Annotated[
        str, typer.Option(metavar="ADDRESS", help="What a training folder was trained on. It is remembered.")
    ] = "",
    scheduler: Scheduler = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Finds by experiments over many episodes what a policy relies on, what it ignores, and what breaks it."""
    from ..operations.debug import diagnosing

    request = diagnosing.DiagnosisRequest(
        address=address,
        agent=agent,
        scene=scene,
        episodes=episodes,
        seed=seed,
        output=output,
        scheduler=scheduler,
        force=force,
        timeout_s=timeout,
    )
    announced: set[tuple[str, str]] = set()

    def announce(so_far: "DiagnosisResult") -> None:
        """Names the first finding, and then each fault that takes the lead, while the work goes on."""
        if not so_far.findings:
            return
        first = so_far.findings[0]
        if (first.kind, first.subject) not in announced and (first.is_fault or not announced):
            announced.add((first.kind, first.subject))
            print_note(f"So far: {_in_brief([first])}.")

    result = run_work("Diagnosing", diagnosing.diagnose(request), announce)
    if as_json:
        for finding in result.findings:
            print_json(finding)
        for line in (result.summary, *result.notes):
            print_note(line)
    else:
        columns, lines = shutil.get_terminal_size(_USUAL_SCREEN)
        for line in page_of(result, columns=max(columns, _LEAST_COLUMNS), lines=max(lines, _LEAST_LINES)):
            print_text(line)
    if output is not None and output.suffix.lower() == ".html":
        print_note(f"To see the plots and replays, open {output} in a browser.")
    elif result.findings:
        print_note(f"To see the runs: playhead {shell_word(str(result.output))}")


def page_of(result: "DiagnosisResult", *, columns: int, lines: int) -> list[str]:
    """Lays a diagnosis out on one screen. The findings that do not fit are only named, but the first always fits."""
    width, findings = columns - 1, result.findings
    head = _wrapped(f"{result.agent} on {result.address}. {result.summary}", width)
    fault_count = sum(finding.is_fault for finding in findings)
    verdict = counted(fault_count, "fault") if fault_count else "No fault"
    head += ["", f"{verdict} found in {result.episodes:,} episodes. Brackets hold 95% intervals."]
    blocks = [_finding_lines(finding, number, width) for number, finding in enumerate(findings, start=1)]
    if 0 < fault_count < len(findings):
        blocks[fault_count].insert(0, "Also true of it:")
    # What gives way first: the facts that are no faults, then the notes' later lines, then the lesser faults.
    least_shown = min(len(findings), 1)
    all_faults = max(fault_count, least_shown)
    layouts = [(shown, _MOST_LINES_OF_A_NOTE) for shown in range(len(findings), all_faults - 1, -1)]
    layouts += [(shown, 1) for shown in range(all_faults, least_shown - 1, -1)]
    page: list[str] = []
    for shown, note_lines in layouts:
        page = [*head, *(line for block in blocks[:shown] for line in block)]
        if rest := findings[shown:]:
            more = f"{len(rest)} more, in full with --json: {_in_brief(rest)}."
            page += _wrapped(more, width, most_lines=_MOST_LINES_OF_A_NOTE)
        if result.notes:
            page += ["", *(line for note in result.notes for line in _wrapped(note, width, most_lines=note_lines))]
        if len(page) <= lines - _SPARE_LINES:
            break
    return page


def _finding_lines(finding: "SavedFinding", number: int, width: int) -> list[str]:
    """Writes a finding with its runs, and any advice below it. Only faults have their number."""
    text = finding.text
    if finding.runs:
        text += f" {'Run' if len(finding.runs) == 1 else 'Runs'} {', '.join(map(str, finding.runs))}."
    bullet = f"{number:>2}. " if finding.is_fault else "  - "
    lines = _wrapped(text, width, first_indent=bullet, indent=" " * len(bullet))
    if finding.advice:
        lines += _wrapped(finding.advice, width, first_indent="    Try: ", indent=" " * 9)
    return lines


def _in_brief(findings: Sequence["SavedFinding"]) -> str:
    """Names findings by kind and subject, as in "relies on gyro, goal_lidar; ignores memory"."""
    subjects: dict[str, list[str]] = {}
    for finding in findings:
        subjects.setdefault(finding.kind.replace("_", " "), []).append(finding.subject)
    return "; ".join(f"{kind} {', '.join(names)}" for kind, names in subjects.items())


def _wrapped(
    text: str, width: int, *, first_indent: str = "", indent: str = "", most_lines: int | None = None
) -> list[str]:
    """Breaks a text into lines between its words."""
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=first_indent,
        subsequent_indent=indent,
        max_lines=most_lines,
        break_long_words=False,
        break_on_hyphens=False,
    )
