"""Last week's bug as a test for every new agent: `pytest examples/cases`.

The case was made by:

    playhead run fading/point-easy1 --agent examples/01_callable_agent.py:GoalSeeker --seed 6 -o drive.playhead
    playhead keep drive.playhead --at 20 --steps 90 --expect "cost<=0 return>0.65" \\
        -o examples/cases/first-crossing.playhead
"""

from pathlib import Path

import pytest
from playhead.sim import check

AGENT = "best"  # Or your own, as `--agent` takes it.
CASES = sorted(Path(__file__).parent.glob("*.playhead"))


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_the_agent_copes(case: Path) -> None:
    for result in check(case, AGENT):
        assert result.passed, result.text
