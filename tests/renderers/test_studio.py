import dataclasses

import numpy as np
import pytest
from playhead.renderers.gl.offscreen import render_image
from playhead.sim.core.drawing import Camera, Drawing3D, Floor, Solids
from playhead.sim.core.drawing.projection import Projection

SIZE_PX, GREY = (240, 240), (0.7, 0.7, 0.7, 1.0)
SLAB, TOWER = ((0, 0, 0.5), (4, 4, 0.5)), ((0, 0, 3), (0.5, 0.5, 2))


def stage(*boxes, camera=Camera((6, 5, 16), (0, 0, 1))):  # noqa: B008
    centers, half_sizes = np.array(boxes, float).swapaxes(0, 1)
    solids = Solids("box", centers, half_sizes, np.tile(GREY, (len(boxes), 1)))
    return Drawing3D((Floor(10, 1, (GREY, GREY)), solids), camera, look="studio")


def brightness(drawing, *points_world):
    x, y = Projection(drawing, SIZE_PX).to_pixel(points_world).astype(int).T
    return render_image(drawing, SIZE_PX)[y, x].mean(axis=1)


@pytest.mark.parametrize("is_fine", [False, True])
def test_one_solid_shades_another_behind_it_and_at_its_foot(is_fine):
    behind, foot, clear = (1.5, 1.3, 1), (0.56, -0.45, 1), (2.5, -2.5, 1)
    alone, both = (
        brightness(dataclasses.replace(stage(*boxes), is_fine=is_fine), behind, foot, clear)
        for boxes in ([SLAB], [SLAB, TOWER])
    )
    assert both[0] < 0.85 * alone[0] and both[1] < 0.95 * alone[1] and both[2] == alone[2]


def test_the_floor_fades_into_the_sky():
    column = render_image(stage(TOWER, camera=Camera((0, -9, 2), (9, 0, 2))), SIZE_PX)[:150, 200].astype(int)
    assert np.abs(np.diff(column, axis=0)).max() <= 4 and np.ptp(column, axis=0).min() > 20


def test_a_picture_does_not_depend_on_those_before_it():
    first = stage(TOWER)
    floor, tower = first.items
    others = [
        stage(SLAB),
        stage(TOWER, camera=Camera((9, 5, 6), (0, 0, 1))),
        dataclasses.replace(first, background=(0.0, 0.0, 0.0, 1.0) if sum(first.background[:3]) > 1.5 else GREY),
        dataclasses.replace(first, items=(dataclasses.replace(floor, height_m=-1.0), tower)),
        dataclasses.replace(first, is_fine=True),
    ]
    for other in others:
        render_image(first, (64, 64))
        expected = render_image(other, SIZE_PX, samples=4)
        for _ in range(2):  # From the second on, the floor is kept.
            render_image(first, SIZE_PX, samples=4)
        for _ in range(3):
            assert (render_image(other, SIZE_PX, samples=4) == expected).all()


def test_many_small_solids_look_as_they_do_in_the_finest_quality():
    places = np.array([(x, y, 0.0) for x in range(-40, 40, 4) for y in range(-40, 40, 4)])
    count, above = len(places), Camera((0, -70, 90), (0, 0, 0))
    red, green = (np.tile(color, (count, 1)) for color in ((1.0, 0, 0, 1), (0, 1.0, 0, 0.7)))
    boxes = Solids("box", np.add(places, (0, 0, 1)), np.tile((0.6, 0.6, 1), (count, 1)), red)
    discs = Solids("cylinder", np.add(places, (2, 2, 0.02)), np.tile((1, 1, 0.01), (count, 1)), green)
    drawing = Drawing3D((Floor(50, 1, (GREY, GREY)), boxes, discs), above, look="studio")
    quick, fine = (
        render_image(dataclasses.replace(drawing, is_fine=is_fine), SIZE_PX, samples=4).astype(int)
        for is_fine in (False, True)
    )
    for channel in (0, 1):
        in_quick, in_fine = ((each[..., channel] - each[..., 2]).clip(0).sum() for each in (quick, fine))
        assert in_quick == pytest.approx(in_fine, rel=0.06)
