"""An HTML replay's size and the CPU time to make it, against a release or a video of the same runs.

python benchmarks/replay_size.py [--quick] [--release PYTHON] [--call] [--video] [--keep FOLDER]

Each figure is of a new process. Official tasks need `playhead tasks install`, for the release too.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    address: str
    agent: str
    episodes: int = 1
    has_whatif: bool = False


QUICK_CASES = (
    Case("phyre/lever:003", "random"),
    Case("stacky/original", "greedy"),
    Case("fading/point-hard2", "memory"),
)
CASES = (
    *QUICK_CASES,
    Case("phyre/bank-shot:001", "random"),
    Case("phyre/bank-shot:002", "random", episodes=12),
    Case("phyre/catapult:001", "random", has_whatif=True),
    Case("phyre/00008:335", "random", episodes=4),
    Case("phyre/00111:176", "random"),
    Case("phyre/00111:176", "random", episodes=2),
    Case("stacky/random", "random", has_whatif=True),
    Case("fading/doggo-hard1", "best"),
    Case("gym/Hopper-v5,terminate_when_unhealthy=false", "random"),
)

# This prints its own CPU time, without that of starting and of reading the file.
_CALL = """
import sys, time
from playhead.sim import open_file, render
recording = open_file(sys.argv[1])
runs = [recording.load(index) for index in range(len(recording))]
start_s = time.process_time()
render(runs, sys.argv[2], force=True)
print(time.process_time() - start_s)
"""


def run_python(python: str, *words: object) -> tuple[float, str]:
    """The CPU seconds that an interpreter takes, and what it prints."""
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([python, "-P", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise ChildProcessError(done.stderr.strip().splitlines()[-1])
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s, done.stdout


def record(python: str, case: Case, path: Path) -> None:
    """Plays a case, unless its recording is there already."""
    if not path.exists():
        playing = ("run", case.address, "--agent", case.agent, "--episodes", case.episodes, "-o", path)
        run_python(python, "-m", "playhead.app", *playing)
        if case.has_whatif:
            run_python(python, "-m", "playhead.app", "whatif", path)


def measure(python: str, case: Case, recording: Path, output: Path, *, is_call: bool) -> tuple[float, float]:
    """The CPU seconds that rendering takes, and the megabytes that it writes."""
    if is_call:
        time_s = float(run_python(python, "-c", _CALL, recording, output)[1].split()[-1])
    else:
        rendering = ("render", recording, "--run", f"0-{case.episodes - 1}", "-o", output, "--force")
        time_s, _ = run_python(python, "-m", "playhead.app", *rendering)
    return time_s, output.stat().st_size / 1e6


def report(case: Case, folder: Path, options: argparse.Namespace) -> str:
    """Measures a case, and says how it went."""
    name = f"{case.address} x {case.episodes}" + (" with whatif" if case.has_whatif else "")
    recording = folder / ("".join(letter if letter.isalnum() else "-" for letter in name) + ".playhead")
    release = None if case.address.startswith("gym/") else options.release  # It has no such scenes.
    record(release or sys.executable, case, recording)
    time_s, size_mb = measure(sys.executable, case, recording, recording.with_suffix(".html"), is_call=options.call)
    line = f"{name}: {size_mb:.2f} MB in {time_s:.2f} s"
    if release:
        kept = recording.with_suffix(".call.json" if options.call else ".json")
        if not kept.exists():
            kept.write_text(json.dumps(measure(release, case, recording, folder / "old.html", is_call=options.call)))
        old_s, old_mb = json.loads(kept.read_text())
        line += f"; the release {old_mb:.2f} MB in {old_s:.1f} s: {old_s / time_s:.1f} x as fast"
    if options.video:
        video_s, video_mb = measure(sys.executable, case, recording, folder / "video.mp4", is_call=options.call)
        line += f"; {size_mb / video_mb:.2f} x the video's size and {time_s / video_s:.2f} x its time"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="Only one run of each simulator.")
    parser.add_argument("--release", metavar="PYTHON", help="An interpreter that has a release.")
    parser.add_argument("--call", action="store_true", help="Time `render` in Python, and not the whole command.")
    parser.add_argument("--video", action="store_true", help="Compare with an MP4, which takes minutes.")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="Keep and reuse the runs and the release's times.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for case in QUICK_CASES if options.quick else CASES:
            try:
                print(report(case, folder, options), flush=True)
            except ChildProcessError as error:
                print(f"{case.address} is left out. {error}", flush=True)


if __name__ == "__main__":
    main()
