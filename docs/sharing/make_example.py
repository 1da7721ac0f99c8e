"""Writes example.html: an attempt at the catapult puzzle that fails, and what `whatif` finds.

python docs/sharing/make_example.py
"""

from pathlib import Path

from playhead.sim import play, render, whatif


def too_small(observation: object) -> tuple[float, float, float]:
    return 0.49, 0.71, 0.3


run = play("phyre/catapult:000", too_small)
answer = whatif(run)[0]
run.name = "The failure"
render(
    [run, *answer.evidence],
    Path(__file__).with_name("example.html"),
    title="A failure and its fix",
    caption="The red ball is too small to throw the green one far enough. The ghost shows the fix.",
    overlay="trails",
    force=True,
)
