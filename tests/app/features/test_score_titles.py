"""The titles in the Scores panel, which lists the evaluations of every open file together."""

from playhead.app.features.debug.curves import _title_of
from playhead.sim.core.learning import Curve


def test_checkpoints_of_one_name_from_two_evaluations_get_their_folders():
    curves = [
        Curve("last.zip on stacky/random", "seed", "return", (0.0,), (1.0,), {"agent": agent, "setup": "stacky/random"})
        for agent in ("runs/ppo/last.zip", "runs/a2c/last.zip")
    ]
    titles = [_title_of(curve, curves) for curve in curves]
    assert titles == ["ppo/last.zip on stacky/random", "a2c/last.zip on stacky/random"]
    assert _title_of(curves[0], curves[:1]) == "last.zip on stacky/random"
