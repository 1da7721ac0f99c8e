"""Each look of each simulator against a stored picture. The runs are stored too, so physics plays no part."""

from pathlib import Path

import pytest
from films import render
from PIL import Image, features
from places import STORED_FORMATS
from stored.pictures import check_picture, what_differs

PICTURES = Path(__file__).with_name("pictures")
RUN_AND_FRAME = {"phyre": (0, 150), "stacky": (8, 9), "fading": (11, 10), "doggo": (17, 5)}


def draw(folder, subject, look, *flags):
    run, frame = RUN_AND_FRAME[subject]
    runs = STORED_FORMATS / "exact-runs-v1.playhead"
    words = ["--run", run, "--frame", frame, "--look", look, "--size", "384x240", *flags]
    return Image.open(render(runs, *words, "-o", folder / "picture.png"))


@pytest.mark.parametrize("look", ["debug", "studio", "paper"])
@pytest.mark.parametrize("subject", RUN_AND_FRAME)
def test_a_look_is_as_stored(subject, look, tmp_path):
    if (subject, look) == ("stacky", "debug") and not features.check("raqm"):
        pytest.skip("It has labels, and without FriBiDi Pillow spaces their letters differently")
    check_picture(draw(tmp_path, subject, look), PICTURES / f"{subject}-{look}.png")


@pytest.mark.parametrize(
    ("subject", "look", "flags"),
    [
        ("phyre", "debug", ["--frame", 153]),
        ("phyre", "paper", ["--colour-blind"]),
        ("stacky", "studio", ["--frame", 10]),
        ("fading", "debug", ["--overlay", "none"]),
        ("fading", "studio", ["--orbit", "1,0,1"]),
    ],
)
def test_a_small_change_is_noticed(subject, look, flags, tmp_path):
    assert what_differs(draw(tmp_path, subject, look, *flags), Image.open(PICTURES / f"{subject}-{look}.png"))


def test_light_that_is_three_percent_dimmer_is_noticed():
    stored = Image.open(PICTURES / "fading-studio.png")
    assert "on average" in what_differs(stored.point(lambda level: round(0.97 * level)), stored)
