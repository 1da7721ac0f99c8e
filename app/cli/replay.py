"""`playhead render -o FILE.html`."""

from pathlib import Path

from ...sim.film.shot import Shot
from ..operations.replays.from_shot import export_replay, unused_keys
from ..operations.replays.writing import SUFFIX
from .output import print_note, run_work


def is_replay(output: Path) -> bool:
    return output.suffix.lower() == SUFFIX


def write_replay(shot: Shot, output: Path, timeout_s: float, *, has_branches: bool, theme: str | None) -> None:
    if unused := unused_keys(shot):
        print_note(f"Left out, since only pictures and videos have a use for them: {', '.join(unused)}.")
    summary = run_work("Rendering", export_replay(shot, output, timeout_s, has_branches=has_branches, theme=theme))
    print_note(f"Wrote {output} ({summary}).")
