"""One script under `playhead exec` and under the real packages, by CPU time, in interleaved rounds."""

import argparse
import statistics
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parent / "scripts" / "originals.py"
SAFETY = [["SafetyPointGoal1-v0"], ["SafetyCarGoal2-v0"], ["SafetyDoggoGoal2-v0"]]
PHYRE = [
    [tier, options]
    for options in ('{"need_images": false}', "{}", '{"need_featurized_objects": true, "stride": 10}')
    for tier in ("ball", "two_balls")
]


def compare(python: str, arguments: list[str], rounds: int) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    commands = ([python], [sys.executable, "-m", "playhead.app", "exec"])
    processes = [subprocess.Popen([*command, SCRIPT, *arguments], **pipes) for command in commands]
    times_s = []
    for process in processes * rounds:
        print(file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            sys.exit(f"This failed; run it to see why: {subprocess.list2cmdline(process.args)}")
        times_s.append(float(line))
    for process in processes:
        process.communicate()
    theirs, ours = times_s[::2], times_s[1::2]
    ratio = statistics.median(a / b for a, b in zip(theirs, ours, strict=True))
    print(f"{' '.join(arguments):<60} {ratio:5.2f} x   {1000 * statistics.median(ours):.3f} ms a call", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phyre-python", help="a Python 3.9 with phyre==0.2.2 and numpy<1.24")
    parser.add_argument("--safety-python", help="a Python 3.10 with safety-gymnasium==1.0.0")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if not (options.phyre_python or options.safety_python):
        parser.error("name the Python of at least one of the originals")
    for python, cases in ((options.phyre_python, PHYRE), (options.safety_python, SAFETY)):
        for arguments in cases if python else ():
            compare(python, arguments, options.rounds)


if __name__ == "__main__":
    main()
