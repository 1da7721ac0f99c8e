"""Makes the HTML page of a diagnosis: its findings and their plots, beside replays of the runs that show them."""

from pathlib import Path

from ....renderers.html.blocks import Blocks
from ....renderers.html.page import page_text
from ....renderers.html.report import ReportEntry, ReportLink, report_markup
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.sharing.cleaner import Cleaner
from ....sim.core.system.files import make_folder, replacing
from ....sim.core.system.stamps import stamp
from ....sim.core.text.plurals import counted
from ....sim.diagnosis.findings import Diagnosis, PolicyFinding
from .writing import FirstView, ReplayRun, making_page

_CLIP_FRAMES = 1000  # Of a longer run, so many are shown for each finding.
_LEAD_FRAMES = 100
_MOST_FRAMES = 12_000  # Drawing more would take longer than the diagnosis did.
_REMEDY = "Save the runs as a recording instead, with -o runs.playhead."


def writing_diagnosis(diagnosis: Diagnosis, path: Path) -> Work[str]:
    """Writes the page to a file, and returns what that holds and its size, in words.

    Runs have the numbers that they have in a recording of the diagnosis.
    """
    cleaner = Cleaner.of(diagnosis.runs)
    title = f"{cleaner.agent(diagnosis.agent)} on {cleaner.address(diagnosis.address)}"
    ids = {run: str(number) for run, number in diagnosis.run_numbers.items()}
    spans: dict[Run, tuple[int, int]] = {}
    entries, left_out = [], 0
    for finding in diagnosis.findings:
        shown = finding.pair or finding.runs[:1]
        wider = spans | {run: _span_with(spans.get(run), run, finding.frame) for run in shown}
        links = []
        if sum(last - first for first, last in wider.values()) > _MOST_FRAMES:
            left_out += 1
        elif shown:
            spans, links = wider, [_link_to(finding, [ids[run] for run in shown])]
        entries.append(_entry_of(finding, links, cleaner))
    notes = [cleaner.text(note) for note in diagnosis.notes]
    if left_out:
        notes.append(f"To keep this page small, it has no replay for {counted(left_out, 'finding')}. {_REMEDY}")
    summary = cleaner.text(diagnosis.summary)
    if not diagnosis.faults:
        summary += " No fault was found."
    report = report_markup(summary.strip(), entries, notes)
    make_folder(path.parent)
    with replacing(path) as scratch:
        if first := next((link for entry in entries for link in entry.links), None):
            runs = [ReplayRun(ids[run], run, span=span) for run, span in spans.items()]
            view = FirstView(title=title, frame=first.frame, other=first.ghost)
            page = yield from making_page(runs, view, _REMEDY, report=report)
        else:
            page = page_text(title, {"runs": []}, Blocks(), report)
        scratch.write_bytes(page.encode(errors="replace"))
        stamp(scratch)
    return f"{counted(len(entries), 'finding')}, {counted(len(spans), 'run')}, {path.stat().st_size / 1e6:.2f} MB"


def _span_with(span: tuple[int, int] | None, run: Run, frame: int) -> tuple[int, int]:
    """Widens the span of a run's frames that the page holds, so that the run can be watched from a frame."""
    first = max(min(frame - _LEAD_FRAMES, run.last_frame - _CLIP_FRAMES), 0)
    last = min(first + _CLIP_FRAMES, run.last_frame)
    return (first, last) if span is None else (min(first, span[0]), max(last, span[1]))


def _link_to(finding: PolicyFinding, ids: list[str]) -> ReportLink:
    """Makes the link that plays a finding's run, or its pair of runs."""
    if len(ids) == 1:
        return ReportLink(f"Play run {ids[0]}", run=ids[0], frame=finding.frame)
    return ReportLink(f"Play run {ids[0]}, with run {ids[1]} as a ghost", run=ids[0], frame=finding.frame, ghost=ids[1])


def _entry_of(finding: PolicyFinding, links: list[ReportLink], cleaner: Cleaner) -> ReportEntry:
    """Makes a finding's entry in the report, with no folder and no secret in its texts."""
    plot = finding.plot
    if plot is not None:
        series = tuple(each._replace(name=cleaner.text(each.name)) for each in plot.series)
        plot = plot._replace(x_name=cleaner.text(plot.x_name), y_name=cleaner.text(plot.y_name), series=series)
    return ReportEntry(
        heading=f"{finding.kind.replace('_', ' ').capitalize()}: {cleaner.text(finding.subject)}",
        text=cleaner.text(finding.text),
        advice=cleaner.text(finding.advice),
        is_fault=finding.is_fault,
        plot=plot,
        links=links,
    )
