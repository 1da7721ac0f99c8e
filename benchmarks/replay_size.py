"""An HTML replay's size, and the CPU time to make it, against a video of the same run and branch.

python benchmarks/replay_size.py [--no-video]
"""

import argparse
import tempfile
import time
from pathlib import Path

from playhead.sim import Run, branch, play, render

# The address, the seed, the run's agent, and that of a branch from frame 0, which shares nothing with it.
CASES = (
    ("fading/doggo-easy2", 2, "best", "memory"),
    ("fading/point-easy1", 0, "best", "reactive"),
    ("stacky/random", 0, "random", "best"),
    ("phyre/dominoes:000", 0, "random", "best"),
)


def measure(runs: list[Run], path: Path) -> tuple[float, float]:
    """Megabytes, and CPU seconds."""
    start_s = time.process_time()
    render(runs, path)
    return path.stat().st_size / 1e6, time.process_time() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-video", action="store_true", help="Leave out the video, which takes minutes.")
    has_video = not parser.parse_args().no_video
    with tempfile.TemporaryDirectory() as folder:
        for address, seed, agent, other in CASES:
            runs = [run := play(address, agent, seed), branch(run, 0, other)]
            size_mb, time_s = measure(runs, Path(folder, "replay.html"))
            line = f"{address}, {sum(each.frame_count for each in runs)} frames: {size_mb:.2f} MB in {time_s:.1f} s"
            if has_video:
                video_mb, video_s = measure(runs, Path(folder, "video.mp4"))
                line += f", {size_mb / video_mb:.2f} x the video's size and {time_s / video_s:.2f} x its time"
            print(line, flush=True)


if __name__ == "__main__":
    main()
