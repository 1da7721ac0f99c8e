"""Scripts print under `playhead exec` what they printed under the real packages. Each says how that was kept."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).with_name("scripts")


def is_close(ours, theirs, tolerance):
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(is_close(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))
    return ours == theirs or (type(ours) in (int, float) and abs(ours - theirs) <= tolerance)


@pytest.mark.parametrize("name", ["phyre_calls", "safety_calls", "old_wrappers"])
def test_the_script_prints_the_same(name, request):
    if name == "phyre_calls":
        request.getfixturevalue("official_tasks")
    command = [sys.executable, "-m", "playhead.app", "exec", SCRIPTS / f"{name}.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    ours, theirs = (
        map(json.loads, text.splitlines()) for text in (done.stdout, (SCRIPTS / f"{name}.jsonl").read_text())
    )
    differing = [f"ours   {a}\ntheirs {b}" for a, b in zip(ours, theirs, strict=True) if not is_close(a, b, b[1])]
    assert not differing, "\n".join(differing)
