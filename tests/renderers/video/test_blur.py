"""Motion blur, on made-up films whose travel is known, and in a real one."""

import numpy as np
import pytest
from films import render
from PIL import Image
from playhead.renderers.video.blur import blurred_page
from playhead.renderers.video.paint import paint
from playhead.sim.core.drawing import Discs, Drawing2D, Label, Orbit, Polygons
from playhead.sim.film.page import Box, Page

WHITE, BLACK = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0)
BOX = Box(0, 0, 200, 100)


class Film:
    """Stands for a timeline of ten pictures a second, with a cut at 2 s. A unit of its world is a pixel."""

    fps = 10

    def __init__(self, page_at):
        self.at = page_at

    def locate(self, time_s):
        return int(time_s >= 2), time_s % 2


def square(x, *others, pan=0.0):
    """A white square 40 px wide, whose left side is at x."""
    corners = np.array([[(x, 30), (x + 40, 30), (x + 40, 70), (x, 70)]], float)
    drawing = Drawing2D((Polygons(corners, np.array([WHITE])), *others), (0, 0, 200, 100), BLACK, BLACK)
    return Page(BOX, drawing, orbit=Orbit(pan_world=(pan, 0.0, 0.0)))


def middle_row(page):
    return paint(page)[50, :, 0] / 255


@pytest.mark.parametrize("mover", ["body", "camera"])
def test_an_edge_is_spread_over_half_a_pictures_travel_around_its_true_place(mover):
    def page_at(time_s):  # 32 px in a picture's time.
        moved = 320 * (time_s - 1)
        return square(80 + moved) if mover == "body" else square(80, pan=-moved)

    row, x = middle_row(blurred_page(Film(page_at), 1.0)), np.arange(200) + 0.5
    assert row == pytest.approx(np.interp(x, (72, 88, 112, 128), (0, 1, 1, 0)), abs=0.13)


def test_text_stays_sharp_while_the_scene_moves():
    film = Film(lambda time_s: square(80, Label((100, 88), "Solved", size_px=110), pan=320 * (time_s - 1)))
    sharp, blurred = paint(film.at(1.0)), paint(blurred_page(film, 1.0))
    assert sharp[:26].max() == 255 and (sharp[:26] == blurred[:26]).all() and (sharp[50] != blurred[50]).any()


@pytest.mark.parametrize("jump_s", [0.98, 1.0, 1.011])
def test_a_jump_or_a_new_shape_leaves_no_second_copy(jump_s):
    ball = Discs(np.array([(170.0, 50.0)]), np.array([9.0]), np.array([WHITE]))
    jumping = Film(lambda time_s: square(20 + 100 * (time_s - 1) + 100 * (time_s >= jump_s)))
    growing = Film(lambda time_s: square(20 + 100 * (time_s - 1), *([ball] if time_s >= jump_s else [])))
    for film in (jumping, growing):
        page = blurred_page(film, 1.0)
        assert page.passing and (middle_row(page)[[40, 140, 170]] == middle_row(film.at(1.0))[[40, 140, 170]]).all()


def test_the_first_picture_after_a_cut_has_nothing_of_the_clip_before():
    film = Film(lambda time_s: square(80 + 320 * (time_s - 2)))
    row = middle_row(blurred_page(film, 2.0))
    assert row[:79].max() == 0 and 0.2 < row[84] < 0.8


def test_what_is_still_is_painted_once():
    held = square(20)
    assert blurred_page(Film(lambda time_s: held), 1.0) is held
    assert not blurred_page(Film(lambda time_s: square(20 + time_s + 100 * (time_s > 1))), 1.0).passing
    grid = blurred_page(Film(lambda time_s: Page(BOX, BLACK, (held, square(320 * (time_s - 1))))), 1.0)
    assert grid.items[0] is held and grid.items[1].passing


def test_only_a_film_at_best_quality_is_blurred(tmp_path):
    words = ["phyre/nudge:000", "--agent", "random", "--to", 90, "--speed", 5, "--fps", 10, "--size", "240x240"]
    pictures = {}
    for quality in ("good", "best"):
        render(*words, "--quality", quality, "-o", f"{tmp_path / quality}/")
        still = render(*words, "--quality", quality, "--time", 0.2, "-o", tmp_path / f"{quality}.png")
        pictures[quality] = [np.array(Image.open(path)) for path in (tmp_path / quality / "frame_000002.png", still)]
    (good_frame, good_still), (best_frame, best_still) = pictures.values()
    assert (good_frame == good_still).all() and (best_still == good_still).all()
    assert 0 < (best_frame != good_frame).any(axis=2).mean() < 0.03
