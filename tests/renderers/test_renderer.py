import contextlib
import math
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gui import virtual_display
from hypothesis import given, strategies as st
from playhead.renderers.gl import offscreen
from playhead.renderers.gl.offscreen import render_image
from playhead.sim.core.drawing import (
    Camera,
    Discs,
    Drawing2D,
    Drawing3D,
    Floor,
    Label,
    Lines,
    Picture,
    Polygons,
    Solids,
)
from playhead.sim.core.drawing.compose import with_ghost, with_highlight
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.errors import MissingError
from playhead.sim.core.system import desktop
from playhead.sim.core.view import Orbit

BLACK, WHITE = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0)
RED, GREEN, BLUE = (1.0, 0.0, 0.0, 1.0), (0.0, 1.0, 0.0, 1.0), (0.0, 0.0, 1.0, 1.0)
FRONT = Camera((0.0, -5.0, 0.0), (0.0, 0.0, 0.0))
ABOVE = Camera((0.0, 0.0, 8.0), (0.0, 0.0, 0.0), (0.0, 1.0, 0.0))
TILT = np.array([[(0.8, -0.36, 0.48), (0.6, 0.48, -0.64), (0.0, 0.8, 0.6)]])


def flat(*items):
    return Drawing2D(items, (0, 0, 100, 100), BLACK, BLACK)


def disc(x, y, radius, color=WHITE, pick_id=0):
    return Discs(np.array([(x, y)]), np.array([radius]), np.array([color]), np.array([pick_id]))


def solid(shape, position, half_sizes, color=WHITE, pick_id=0, **style):
    arrays = (np.array([each], float) for each in (position, half_sizes, color))
    return Solids(shape, *arrays, pick_ids=np.array([pick_id]), **{"is_lit": False, **style})


def area(image):
    return image[..., 0].sum() / 255


def test_flat_shapes_cover_their_area_and_have_smooth_edges():
    line = Lines(np.array([[(20.0, 20.0), (80.0, 65.0)]]), np.array(WHITE), width_px=4 * 7.2)
    triangle = Polygons(np.array([[(10, 10), (90, 20), (30, 80), (30, 80)]], float), np.array([WHITE]))
    for item, exact, slack in (
        (disc(50, 50, 20.3), math.pi * 20.3**2, 0.005),
        (line, 300 + 4 * math.pi, 0.02),
        (triangle, 2700, 0.05),
    ):
        image = render_image(flat(item), (100, 100))
        assert area(image) == pytest.approx(exact, rel=slack)
        assert len(np.unique(image)) > 6


def test_a_translucent_polyline_is_not_darker_at_its_joints():
    angles = np.linspace(0, 3, 30)
    arc = Lines(50 + 40 * np.stack([np.cos(angles), np.sin(angles)], axis=1)[None], np.array((1, 1, 1, 0.5)), 40)
    assert render_image(flat(arc), (100, 100)).max() in (127, 128)


def test_a_picture_is_pixel_exact_with_row_0_at_the_bottom():
    rgba = np.random.default_rng(0).integers(0, 256, (25, 25, 4), np.uint8) | np.array([0, 0, 0, 255], np.uint8)
    image = render_image(flat(Picture(rgba, (0, 0, 100, 100))), (75, 75))
    assert np.array_equal(image, rgba[::-1, :, :3].repeat(3, axis=0).repeat(3, axis=1))


def test_later_items_cover_earlier_ones_and_the_bounds_clip():
    drawing = replace(flat(disc(100, 50, 30, RED), disc(100, 50, 10, GREEN)), surround=BLUE)
    row = render_image(drawing, (201, 100))[50]
    assert [row[x].tolist() for x in (60, 130, 146, 155)] == [[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]]


@pytest.mark.parametrize("samples", [1, 4])
def test_a_sphere_has_the_size_that_perspective_gives(samples):
    image = render_image(Drawing3D((solid("sphere", (0, 0, 0), (1, 1, 1)),), FRONT, BLACK), (300, 200), samples=samples)
    radius_px = 100 * math.tan(math.asin(1 / 5)) / math.tan(math.radians(22.5))
    assert area(image) == pytest.approx(math.pi * radius_px**2, rel=0.015)
    assert (len(np.unique(image)) > 2) == (samples > 1)


@pytest.mark.parametrize("shape", ["box", "sphere", "cylinder", "capsule"])
def test_picking_agrees_with_the_pixels(shape):
    drawing = Drawing3D((solid(shape, (0.3, 0, 0.2), (0.6, 0.6, 1.1), pick_id=7, world_from_local=TILT),), FRONT, BLACK)
    orbit = Orbit(40, 25, 1.2, (0.1, 0.2, 0.0))
    image, projection = render_image(drawing, (90, 60), samples=4, orbit=orbit), Projection(drawing, (90, 60), orbit)
    pixels = [(x, y) for x in range(0, 90, 3) for y in range(0, 60, 3) if image[y, x, 0] in (0, 255)]
    picked = [projection.pick((x + 0.5, y + 0.5)) == 7 for x, y in pixels]
    assert picked == [image[y, x, 0] == 255 for x, y in pixels] and sum(picked) > 25


def test_picking_takes_the_front_shape():
    boxes = solid("box", (0, 2, 0), (1, 1, 1), pick_id=1), solid("box", (0, -1, 0), (0.5, 0.5, 0.5), pick_id=2)
    projection = Projection(Drawing3D(boxes, FRONT), (100, 100))
    assert projection.pick((50, 50)) == 2 and projection.hit((50, 50)) == pytest.approx((0, -1.5, 0), abs=1e-6)
    assert projection.pick((1, 1)) is None and projection.to_world((50, 10), height_m=-1) is None
    bar = Polygons(np.array([[(0, 49), (200, 49), (200, 51), (0, 51)]], float), np.array([RED]), np.array([3]))
    projection = Projection(flat(disc(50, 50, 20, pick_id=4), bar), (100, 100))
    assert [projection.pick(pixel) for pixel in ((50, 50), (50, 47), (5, 47), (5, 30))] == [3, 4, 3, None]


@given(st.floats(-180, 180), st.floats(-20, 90), st.floats(0.5, 3), st.floats(-1, 1), st.floats(-1, 1))
def test_pixels_and_points_convert_both_ways(yaw, pitch, zoom, x, y):
    for drawing in (flat(), Drawing3D((), Camera((0.0, -6.0, 6.0), (0.0, 0.0, 0.0))), Drawing3D((), ABOVE)):
        projection = Projection(drawing, (320, 200), Orbit(yaw, pitch, zoom, (0.2, -0.1, 0.0)))
        assert projection.to_world(projection.to_pixel((x, y)))[:2] == pytest.approx((x, y), abs=1e-6)


@pytest.mark.parametrize("samples", [1, 4])
def test_translucent_solids_blend_back_to_front_whatever_their_order(samples):
    near = solid("sphere", (0, -1, 0), (0.5, 0.5, 0.5), (1, 0, 0, 0.5))
    far = solid("box", (0, 1, 0), (0.5, 0.5, 0.5), (0, 1, 0, 0.5))
    hidden = solid("box", (0, 4, 0), (0.5, 0.5, 0.5), (1, 1, 1, 0.5))
    items = near, far, hidden, solid("box", (0, 3, 0), (2, 0.1, 2), BLUE)
    for order in (items, items[::-1]):
        middle = render_image(Drawing3D(order, FRONT, BLACK), (41, 41), samples=samples)[20, 20]
        assert middle.tolist() == pytest.approx([128, 64, 64], abs=1.5)


@pytest.mark.parametrize("samples", [1, 4])
def test_solids_hide_lines_unless_those_are_on_top(samples):
    line = Lines(np.array([[(-2.0, 1, 0), (2.0, 1, 0)]]), np.array(RED), 40)
    for on_top, middle in ((False, [0, 0, 255]), (True, [255, 0, 0])):
        items = replace(line, on_top=on_top), solid("box", (0, 0, 0), (0.3, 0.3, 0.3), BLUE)
        row = render_image(Drawing3D(items, FRONT, BLACK), (101, 101), samples=samples)[50]
        assert row[50].tolist() == middle and row[15].tolist() == [255, 0, 0]


def test_shadows_fall_on_the_floor_and_do_not_add_up():
    floor, ball = Floor(4, 1, (WHITE, WHITE)), solid("sphere", (0, 0, 2), (0.5, 0.5, 0.5), RED)
    once, twice, never = (
        render_image(Drawing3D((floor, *balls), ABOVE), (100, 100))
        for balls in ([ball], [ball, ball], [replace(ball, casts_shadow=False)])
    )
    is_floor = never[..., 1] == 255
    assert once[is_floor].min() < 210 and np.array_equal(once, twice)


def test_the_floor_does_not_shimmer_towards_the_horizon():
    drawing = Drawing3D((Floor(500, 0.2, (BLACK, WHITE)),), Camera((0.0, 0.0, 1.0), (3.0, 10.0, 1.0)))
    image = render_image(drawing, (200, 200))[..., 0]
    assert image[104:115].std() < 2 and image[190:].std() > 70


def test_labels_are_centred_and_survive_a_full_atlas():
    drawing = flat(Label((25, 75), "ΩЖ→", size_px=100))
    before = render_image(drawing, (200, 200))
    rows, columns = np.nonzero(before[..., 0] > 128)
    assert ((columns.min() + columns.max()) / 2, (rows.min() + rows.max()) / 2) == pytest.approx((50, 50), abs=3)
    render_image(flat(*(Label((50, 50), f"label {index}", size_px=900) for index in range(40))), (200, 200))
    assert np.array_equal(render_image(drawing, (200, 200)), before)


def test_a_ghost_shows_only_bodies_that_are_elsewhere():
    still = disc(20, 20, 8, (1, 1, 1, 0.5))
    other = flat(still, disc(80, 80, 8), replace(disc(80, 20, 8), role="overlay"))
    image = render_image(with_ghost(flat(still), other, 0.4, (1.0, 0.0, 0.0, 1.0)), (100, 100))
    assert image[20, 80].tolist() == [102, 0, 0] and not image[80, 80].any()
    assert image[80, 20].tolist() == pytest.approx([128] * 3, abs=1)


def test_a_highlight_marks_only_the_chosen_object():
    in_3d = Drawing3D(tuple(solid("box", (x, 0, 0), (0.4, 0.4, 0.4), pick_id=x + 1) for x in (-1, 1)), FRONT)
    for drawing in (flat(disc(25, 50, 10, pick_id=0), disc(75, 50, 10, pick_id=2)), in_3d):
        is_changed = render_image(with_highlight(drawing, 2), (100, 100)) != render_image(drawing, (100, 100))
        assert is_changed[:, 50:].any() and not is_changed[:, :50].any()


def test_no_gl_objects_accumulate_and_no_call_fails():
    with offscreen._studio():
        from playhead.renderers.gl.renderer import Renderer, Target
        from playhead.renderers.gl.resources import gl

        def census():
            kinds = ("Buffer", "Texture", "Framebuffer", "Renderbuffer", "VertexArray", "Program", "Shader")
            return [sum(bool(getattr(gl, f"glIs{kind}")(name)) for name in range(1, 2000)) for kind in kinds]

        def play(steps):
            for step in steps:
                target.resize(40 + step, 30, samples=1 + 3 * (step % 2))
                renderer.render(flat(Picture(np.zeros((step + 1, 2, 4), np.uint8), (0, 0, 9, 9))), target)
                items = Floor(2, 1, (RED, BLUE)), solid("box", (0, 0, 1), (1, 1, 1)), Label((0, 0, 0), str(step))
                renderer.render(Drawing3D(items, ABOVE), target)

        empty, renderer, target = census(), Renderer(), Target(8, 8)
        play(range(2))
        warm = census()
        play(range(2, 30))
        assert census() == warm != empty
        renderer.delete()
        target.delete()
        assert census() == empty and gl.glGetError() == gl.GL_NO_ERROR


def disc_area(radius):
    return area(render_image(flat(disc(50, 50, radius)), (100, 100)))


@pytest.mark.skipif(sys.platform != "linux", reason="Only EGL contexts serve threads and forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forked_workers_draw_after_their_parent_has():
    expected = [disc_area(radius) for radius in (10, 20)]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(disc_area, (10, 20))) == expected
    with multiprocessing.get_context("fork").Pool(1) as workers:
        assert workers.map_async(disc_area, (10, 20)).get(60) == expected
    assert disc_area(10) == expected[0]


DRAW_ON_THREADS_IN_A_HIDDEN_WINDOW = """
from concurrent.futures import ThreadPoolExecutor
from playhead.sim.core.system import desktop
from playhead.renderers.gl import offscreen
from test_renderer import disc_area
desktop.IS_LINUX = False
with ThreadPoolExecutor(1) as first:
    print(first.submit(disc_area, 10).result())
print(disc_area(10))
with ThreadPoolExecutor(3) as threads:
    print(*threads.map(disc_area, [10] * 6))
assert offscreen.gl_info()["context"] == "hidden window"
"""


@pytest.mark.skipif(sys.platform == "darwin", reason="AppKit makes windows on the main thread only")
def test_a_hidden_window_serves_any_thread_and_outlives_the_first():
    with virtual_display() if sys.platform == "linux" else contextlib.nullcontext("") as display:
        command = [sys.executable, "-c", DRAW_ON_THREADS_IN_A_HIDDEN_WINDOW]
        env = os.environ | {"DISPLAY": display, "PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(command, env=env, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert list(map(float, done.stdout.split())) == pytest.approx([math.pi * 100] * 8, rel=0.02)


def test_on_macos_a_first_picture_off_the_main_thread_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr(desktop, "IS_LINUX", False)
    monkeypatch.setattr(desktop, "IS_MAC", True)
    monkeypatch.setattr(offscreen, "_studios", [])
    with ThreadPoolExecutor(1) as thread, pytest.raises(MissingError, match="main thread"):
        thread.submit(disc_area, 10).result()


@pytest.mark.skipif(sys.platform != "linux", reason="It hides Linux's libraries")
@pytest.mark.parametrize("library", ["libEGL", "libGL"])
def test_a_missing_library_gets_one_line_with_the_remedy(tmp_path, library):
    (tmp_path / f"{library}.so.1").write_text("not a library")
    env = {key: value for key, value in os.environ.items() if key != "DISPLAY"} | {"LD_LIBRARY_PATH": str(tmp_path)}
    command = [sys.executable, "-m", "playhead.app", "render", "stacky/random", "-o", tmp_path / "out.png"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "apt install" in done.stderr
    assert not (tmp_path / "out.png").exists()
