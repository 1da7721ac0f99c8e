"""Meshes, planes, textures and raised floors, in GL and in figures."""

import dataclasses
import io
import os
import subprocess
import sys

import mujoco
import numpy as np
import pytest
import resvg_py
from drawings.samples import CUBE, FACE_COLORS, QUARTERS, placed, ring
from PIL import Image
from playhead.renderers.gl import offscreen
from playhead.renderers.gl.crowding import crowding_volume
from playhead.renderers.gl.offscreen import render_distances, render_image
from playhead.renderers.gl.solid_table import solid_table
from playhead.renderers.html.parts import item_part
from playhead.renderers.vector.figure import write_figure
from playhead.sim.core.drawing import Camera, Discs, Drawing2D, Drawing3D, Floor, Label, Lines, Solids
from playhead.sim.core.drawing.compose import with_ghost
from playhead.sim.core.drawing.projection import Box, Projection
from playhead.sim.core.drawing.shapes import capsules_between, height_field_mesh, picture_drawing
from playhead.sim.core.drawing.surfaces import Material, Mesh, Texture
from playhead.sim.core.errors import InputError
from playhead.sim.film.page import Page

SIZE_PX = (160, 160)
BLACK, WHITE, GREY = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0), (0.7, 0.7, 0.7, 1.0)
ABOVE = Camera((0, 0, 5), (0, 0, 0), up_world=(0, 1, 0))
ASLANT = Camera((3, -4, 3), (0, 0, 0))
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def seen(drawing, *points_world, samples=1):
    x, y = Projection(drawing, SIZE_PX).to_pixel(points_world).astype(int).T
    return render_image(drawing, SIZE_PX, samples=samples)[y, x].astype(int)


def test_equal_content_is_one_value_that_cannot_change():
    vertices = np.array(TRIANGLE, float)
    mesh = Mesh(vertices, [(0, 1, 2)])
    vertices[0, 0] = 9
    assert mesh == Mesh(TRIANGLE, np.int16([(0, 1, 2)])) != Mesh(vertices, [(0, 1, 2)])
    assert Texture(CUBE.pixels.copy()) == CUBE != QUARTERS
    with pytest.raises(ValueError, match="read-only"):
        mesh.vertices_m[0] = 1


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Mesh(TRIANGLE, [(0, 1, 3)]), "vertices 0 to 3, and it has 3"),
        (lambda: Mesh(TRIANGLE, [(0.0, 1.0, 2.0)]), "3 whole numbers"),
        (lambda: Mesh([(0, 0, np.nan)] * 3, [(0, 1, 2)]), "NaN"),
        (lambda: Mesh(TRIANGLE, [(0, 1, 2)], uvs=[(0, 0)]), "3 vertices and 1 uvs"),
        (lambda: Mesh([(0, 0)] * 3, [(0, 1, 2)]), "rows of 3 numbers"),
        (lambda: Texture(np.zeros((4, 4, 3))), "Give uint8"),
    ],
)
def test_bad_arrays_are_refused(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_no_renderer_skips_an_item_that_is_in_the_wrong_kind_of_drawing(tmp_path):
    discs = Discs(np.zeros((1, 2)), np.ones(1), np.ones((1, 4)))
    for drawing in (Drawing3D((discs,), ABOVE), Drawing2D((placed(ring()),), (0, 0, 1, 1))):
        with pytest.raises(InputError, match="cannot hold"):
            render_image(drawing, SIZE_PX)
        with pytest.raises(InputError, match="cannot hold"):
            write_figure(Page(Box(0, 0, *SIZE_PX), drawing), tmp_path / "a.svg")
        with pytest.raises(InputError, match="cannot hold"):
            item_part(drawing.items[0], is_3d=isinstance(drawing, Drawing3D))


def test_picking_and_depth_agree_with_mujocos_rays_on_a_height_field():
    heights = np.random.default_rng(0).random((5, 7))
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><asset><hfield name="h" nrow="5" ncol="7" size="1.5 1 .8 .3"/></asset>'
        '<worldbody><geom type="hfield" hfield="h" pos=".2 0 0" euler="0 0 30"/></worldbody></mujoco>'
    )
    model.hfield_data[:] = heights.ravel()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    mesh = height_field_mesh(heights, model.hfield_size[0])
    terrain = placed(mesh, (0.2, 0, 0), world_from_local=data.geom_xmat.reshape(1, 3, 3), pick_ids=np.array([7]))
    drawing = Drawing3D((terrain,), ASLANT)
    projection, depths_m, hits = Projection(drawing, SIZE_PX), render_distances(drawing, SIZE_PX), 0
    for x, y in np.random.default_rng(1).integers(20, 140, (150, 2)):
        origin, direction = projection.ray((x + 0.5, y + 0.5))
        distance_m, point = mujoco.mj_rayHfield(model, data, 0, origin, direction), projection.hit((x + 0.5, y + 0.5))
        assert (point is None) == (distance_m < 0)
        if point is not None:
            hits += 1
            assert point == pytest.approx(origin + distance_m * direction, abs=1e-4)
            assert depths_m[y, x] == pytest.approx(distance_m * direction @ projection.view_from_world[2], abs=0.02)
    assert 40 < hits < 140


def test_a_click_goes_through_a_hole_and_a_plane_has_one_side():
    plane = Solids(
        "plane", np.array([(0, 0, -1.0)]), np.array([(0.5, 0.5, 9)]), np.ones((1, 4)), pick_ids=np.array([2])
    )
    items = placed(ring(), pick_ids=np.array([1])), plane
    above = Projection(Drawing3D(items, ABOVE), SIZE_PX)
    assert [above.pick(above.to_pixel((x, 0, 0))) for x in (1, 0, 0.6)] == [1, 2, None]
    below = Drawing3D(items, Camera((0, 0, -5), (0, 0, 0), up_world=(0, 1, 0)), BLACK)
    assert Projection(below, SIZE_PX).pick((80, 80)) is None and not seen(below, (0, 0, -1)).any()


def test_a_mesh_with_more_vertices_than_16_bits_count_is_whole():
    drawing = Drawing3D((placed(ring(400, 200), is_lit=False),), ABOVE, BLACK)
    angles = np.linspace(0, 2 * np.pi, 20)
    assert (seen(drawing, *np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])) == 255).all()


MUJOCOS_PICTURE = """
import sys, mujoco, numpy
model = mujoco.MjModel.from_xml_path(sys.argv[1])
data = mujoco.MjData(model)
mujoco.mj_forward(model, data)
with mujoco.Renderer(model, 240, 400) as renderer:
    renderer.update_scene(data, 0)
    numpy.save(sys.argv[2], renderer.render())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="MuJoCo draws without a window through EGL")
def test_textures_lie_as_in_mujocos_own_renderer(tmp_path):
    Image.fromarray(QUARTERS.pixels).save(tmp_path / "flat.png")
    Image.fromarray(np.concatenate(CUBE.pixels)).save(tmp_path / "cube.png")
    sizes = {
        "box": ".4 .25 .3",
        "ellipsoid": ".45 .3 .35",
        "capsule": ".25 .2",
        "cylinder": ".3 .25",
        "plane": ".4 .3 1",
    }
    materials = {
        "flat": Material(QUARTERS, (2, 1)),
        "uniform": Material(QUARTERS, (3, 4), True),
        "cube": Material(CUBE),
    }
    geoms = [
        f'<geom type="{kind}" size="{size}" pos="{column - 2} 0 {row - 1}" euler="50 15 20" material="{name}"/>'
        for row, name in enumerate(materials)
        for column, (kind, size) in enumerate(sizes.items())
        if (kind, name) != ("plane", "cube")
    ]
    (tmp_path / "model.xml").write_text(f"""
        <mujoco><visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual><asset>
        <texture name="flat" type="2d" file="flat.png"/>
        <texture name="cube" type="cube" file="cube.png" gridsize="6 1" gridlayout="RLUDFB"/>
        <material name="flat" texture="flat" texrepeat="2 1"/><material name="cube" texture="cube"/>
        <material name="uniform" texture="flat" texrepeat="3 4" texuniform="true"/></asset>
        <worldbody><camera pos="0 -4 0" xyaxes="1 0 0 0 0 1"/>{"".join(geoms)}</worldbody></mujoco>""")
    command = [sys.executable, "-c", MUJOCOS_PICTURE, tmp_path / "model.xml", tmp_path / "theirs.npy"]
    subprocess.run(command, env=os.environ | {"MUJOCO_GL": "egl"}, check=True)

    model = mujoco.MjModel.from_xml_path(str(tmp_path / "model.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    solids = []
    for index, size in enumerate(model.geom_size):
        kind = list(sizes)[index % len(sizes)]
        solids.append(
            Solids(
                "sphere" if kind == "ellipsoid" else kind,
                data.geom_xpos[[index]],
                size[[0, 0, 1]] if kind in ("capsule", "cylinder") else size,
                np.ones((1, 4)),
                data.geom_xmat[index].reshape(1, 3, 3),
                is_lit=False,
                material=materials[model.material(model.geom_matid[index]).name],
            )
        )
    drawing, theirs = Drawing3D(tuple(solids), Camera((0, -4, 0), (0, 0, 0)), BLACK), np.load(tmp_path / "theirs.npy")
    is_off = np.abs(render_image(drawing, (400, 240), samples=4).astype(int) - theirs).max(axis=2) > 128
    for solid in solids:
        if solid.shape == "capsule" and solid.material.texture.is_cube:
            continue  # MuJoCo lays a cube on each of its three parts, and we lay one on the whole.
        x, y = Projection(drawing, (400, 240)).to_pixel(solid.positions_world[0]).astype(int)
        around = np.s_[y - 35 : y + 35, x - 35 : x + 35]
        assert is_off[around].sum() < 0.12 * theirs[around].any(axis=2).sum(), (solid.shape, solid.material.repeats)


def test_the_sky_has_its_third_face_at_the_zenith():
    for direction, face in (((1, 0, 0), 0), ((0, 0, 1), 2), ((0, -1, 0), 4)):
        drawing = Drawing3D((), Camera((0, 0, 0), direction), sky=CUBE)
        assert seen(drawing, direction).tolist() == [FACE_COLORS[face].tolist()]


@pytest.mark.parametrize("look", ["debug", "studio", "paper"])
def test_a_scene_looks_the_same_at_any_height(look):
    def picture(z):
        ball = Solids("sphere", np.array([(1.6, 0, z + 0.3)]), np.full(3, 0.3), np.array([GREY]))
        items = Floor(3, 0.5, (GREY, WHITE), height_m=z), placed(ring(), (0, 0, z + 0.4), GREY), ball
        camera = Camera((3, -4, z + 3), (0, 0, z))
        return render_image(Drawing3D(items, camera, WHITE, look=look), SIZE_PX, samples=4).astype(int)

    assert np.percentile(np.abs(picture(-7.0) - picture(0.0)), 99) <= 6


@pytest.mark.parametrize(("look", "slant"), [("debug", (0.16, 0.24)), ("studio", (0.52, 0.47))])
def test_light_falls_through_a_rings_hole(look, slant):
    floor, camera = Floor(9, 0.25, (GREY, GREY)), Camera((0, 7, 5), (0, 0, 0))
    hole, rim = (*slant, 0), (slant[0], slant[1] + 1, 0)
    bare = seen(Drawing3D((floor,), camera, WHITE, look=look), hole, rim).sum(axis=1)
    shaded = seen(Drawing3D((floor, placed(ring(), (0, 0, 1), is_lit=False)), camera, WHITE, look=look), hole, rim)
    assert shaded[0].sum() >= 0.99 * bare[0] and shaded[1].sum() < 0.9 * bare[1]


def test_contact_shading_follows_a_tilted_limb_and_a_mesh():
    def crowding_at(solids, *points_world):
        table = solid_table([solids], Projection(Drawing3D((), ASLANT), SIZE_PX))
        voxels, low_world, size_m = crowding_volume(table, reach_m=0.2)
        x, y, z = ((np.array(points_world) - low_world) / size_m * voxels.shape[::-1]).astype(int).T
        return voxels[z, y, x] / 255

    limb = capsules_between([(-1, 0, -1)], [(1, 0, 1)], 0.15, WHITE)
    inside, beside = crowding_at(limb, (0.5, 0, 0.5), (0.5, 0, -0.5))
    assert inside > 0.4 and beside == 0
    in_tube, in_hole = crowding_at(placed(ring()), (1, 0, 0), (0, 0, 0))
    assert in_tube > 0.4 and in_hole == 0


@pytest.mark.parametrize("look", ["studio", "paper"])
def test_solids_that_fill_the_picture_are_drawn_as_those_that_do_not(look, monkeypatch):
    from playhead.renderers.gl import renderer

    line = Lines(np.array([[(-2, -1, 0.1), (2, 0, 0.1)]]), np.array((1, 0, 0, 0.6)), 20.0)
    items = Floor(3, 0.5, (GREY, GREY)), placed(ring(), (0, 0, 0.3)), placed(ring(), (0, 1, 0.8), (0, 0, 1, 0.4)), line
    pictures = []
    for share in (-1, 2):
        monkeypatch.setattr(renderer, "_MOSTLY_COVERED", share)
        pictures.append(render_image(Drawing3D(items, ASLANT, WHITE, look=look), SIZE_PX, samples=4).astype(int))
    assert np.percentile(np.abs(pictures[0] - pictures[1]), 99.9) <= 3 and np.ptp(pictures[0]) > 100


def test_the_ghost_of_a_mesh_or_a_picture_shows_only_what_differs():
    here, there = (Drawing3D((placed(ring(), (x, 0, 0), is_lit=False),), ABOVE, BLACK) for x in (0, 0.9))
    assert seen(with_ghost(here, there, 0.4, None), (-1, 0, 0), (0, 0, 0))[:, 0].tolist() == [255, 102]
    frames = np.zeros((2, 20, 20, 3), np.uint8)
    frames[:, :5], frames[1, 10:] = 100, 255
    ghosted = with_ghost(*map(picture_drawing, frames), 0.4, (1.0, 0.0, 0.0, 1.0))
    assert seen(ghosted, (10, 18), (10, 4)).tolist() == [[100, 100, 100], [102, 0, 0]]


def test_the_driver_keeps_meshes_and_textures_within_a_bound(monkeypatch):
    with offscreen._studio():
        from playhead.renderers.gl import uploads
        from playhead.renderers.gl.renderer import Renderer, Target
        from playhead.renderers.gl.resources import gl

        def census():
            return [sum(bool(is_one(name)) for name in range(1, 2000)) for is_one in (gl.glIsBuffer, gl.glIsTexture)]

        def draw(shade):
            material = Material(Texture(np.full((32, 32, 3), shade, np.uint8)))
            mesh = Mesh(np.multiply(TRIANGLE, 1 + shade / 100), [(0, 1, 2)])
            renderer.render(Drawing3D((placed(mesh, is_lit=False, material=material),), ABOVE), target)
            assert target.read()[14, 17].tolist() == [shade] * 3

        monkeypatch.setattr(uploads, "MOST_BYTES", 20_000)
        empty, renderer, target = census(), Renderer(), Target(32, 32)
        counts = []
        for shade in [*range(12), 0]:
            draw(shade)
            counts.append(census())
        assert counts[0] != counts[5] == counts[-1]
        renderer.delete()
        target.delete()
        assert census() == empty and gl.glGetError() == gl.GL_NO_ERROR


def test_a_figure_holds_a_bitmap_for_a_mesh_and_keeps_its_text(tmp_path):
    items = placed(ring(), material=Material(CUBE)), Label((0, 0, 1.9), "a ring")
    drawing = Drawing3D(items, ASLANT, (0.0, 0.0, 0.0, 0.0), look="paper")
    write_figure(Page(Box(0, 0, *SIZE_PX), drawing), tmp_path / "a.svg")
    text = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert text.count("<image") == 1 and ">a ring<" in text
    figure = np.asarray(Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=text)))), float)[50:]
    over_black = figure[..., :3] * figure[..., 3:] / 255
    expected = render_image(dataclasses.replace(drawing, background=BLACK, is_fine=True), SIZE_PX, samples=4)[50:]
    assert np.abs(over_black - expected).mean() < 0.1 * expected.mean() and figure[-1, 0, 3] == 0


@pytest.mark.parametrize(
    "camera",
    [
        Camera((3, -5, 4), (0, 0, 0.4)),
        Camera((0.3, -1.52, 0.6), (0, 0, 0.4)),
        Camera((0, -0.01, 6), (0, 0, 0.4)),
        Camera((4, -3, 0.1), (0, 0, 0.4)),
        Camera((1, -3, 4), (0, 0, 0.4), is_orthographic=True),
    ],
    ids=["aslant", "near", "above", "below", "orthographic"],
)
@pytest.mark.parametrize(("wall_z_m", "worth_clearing"), [(0.7, 0), (0.7, 1), (1.16, 1)])
def test_skipping_what_blocks_hide_changes_no_pixel(camera, wall_z_m, worth_clearing, monkeypatch):
    from playhead.renderers.gl import cells

    turned = np.array([[(0.8, -0.6, 0), (0.6, 0.8, 0), (0, 0, 1)]])
    table = Solids("box", np.array([(0, 0, 0.4)]), np.array([(1.6, 1.1, 0.15)]), np.array([GREY]), turned)
    wall = Solids("box", np.array([(-0.5, 0.6, wall_z_m)]), np.array([(0.9, 0.1, 0.6)]), np.array([(0, 0.7, 0, 1)]))
    glass = Solids("box", np.array([(2, 1, 1.0)]), np.array([(0.8, 0.8, 1.0)]), np.array([(0, 0, 1, 0.4)]))
    # Some are under the table, some behind the wall, and some stick out of either.
    places = np.random.default_rng(0).uniform((-1.5, -1.2, -0.2), (1.5, 1.4, 0.5), (10, 3))
    posts = Solids("cylinder", places, np.tile((0.12, 0.12, 0.3), (10, 1)), np.tile((1.0, 0, 0, 1), (10, 1)))
    items = Floor(3, 0.5, (GREY, GREY)), table, wall, glass, posts, placed(ring(), (0, 0, 0.9))
    drawing = Drawing3D(items, camera, look="studio")
    monkeypatch.setattr("playhead.renderers.gl.renderer._MOSTLY_COVERED", 2)
    monkeypatch.setattr("playhead.renderers.gl.target._WORTH_CLEARING", worth_clearing)
    pictures = []
    for least_cells in (1, 10**9):
        monkeypatch.setattr(cells, "_LEAST_TRACED_CELLS", least_cells)
        render_image(Drawing3D((table,), ASLANT, (1, 0, 0, 1)), (250, 190), samples=4)  # It leaves other samples.
        pictures.append(render_image(drawing, (250, 190), samples=4).astype(int))
    assert np.abs(pictures[0] - pictures[1]).max() <= 1


@pytest.mark.parametrize("eye_world", [(3, -4, 3), (-3, 4, -3)])
def test_a_box_in_the_studio_shows_a_cube_texture_as_the_debug_look_does(eye_world):
    patches = np.random.default_rng(0).integers(0, 180, (6, 3, 3, 3), np.uint8)
    material = Material(Texture(patches.repeat(8, axis=1).repeat(8, axis=2)))
    box = Solids("box", np.zeros((1, 3)), np.array([(1.4, 1, 0.8)]), np.array([WHITE]), is_lit=False, material=material)
    debug, studio = (
        render_image(Drawing3D((box,), Camera(eye_world, (0, 0, 0)), BLACK, look=look), SIZE_PX).astype(int)
        for look in ("debug", "studio")
    )
    assert debug.any(axis=2).mean() > 0.15 and np.abs(debug - studio).mean() < 1


def test_a_simplified_mesh_keeps_its_size_and_its_shape():
    from playhead.renderers.gl import meshes

    vertices, indices = meshes.ball(128)
    ball = Mesh(vertices[:, :3], indices.reshape(-1, 3))
    coarse = meshes.simplified(ball, cell_m=0.2)
    corners = coarse.vertices_m[coarse.triangles]
    assert len(corners) < len(ball.triangles) / 5 and (coarse.half_size_m == ball.half_size_m).all()
    assert np.linalg.norm(corners, axis=2) == pytest.approx(1, abs=0.01)
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(4 / 3 * np.pi, rel=0.04)
    assert meshes.simplified(ball, cell_m=0.004) is ball
    rod, rod_indices = meshes.cylinder(8)
    points = np.vstack([vertices[:, :3], rod[:, :3] * (0.01, 0.01, 0.5) + (0.05, 0.05, 1.4)])
    with_aerial = Mesh(points, np.concatenate([indices, rod_indices + len(vertices)]).reshape(-1, 3))
    coarse = meshes.simplified(with_aerial, cell_m=0.2)
    assert coarse is not with_aerial and coarse.vertices_m[coarse.triangles][..., 2].max() == pytest.approx(1.9)


def test_a_simplified_mesh_keeps_its_corners_sharp():
    from playhead.renderers.gl import meshes

    x, y = np.meshgrid(*[np.linspace(-1, 1, 81)] * 2)
    roof = np.column_stack([x.ravel(), y.ravel(), 0.5 - np.abs(x.ravel() - 0.05)])
    first = np.arange(81 * 81).reshape(81, 81)[:-1, :-1].reshape(-1, 1)
    mesh = Mesh(roof, np.vstack([np.add(first, (0, 1, 82)), np.add(first, (0, 82, 81))]))
    coarse = meshes.simplified(mesh, cell_m=0.3)
    assert len(coarse.triangles) < len(mesh.triangles) / 20
    assert coarse.vertices_m[coarse.triangles][..., 2].max() == pytest.approx(0.5, abs=0.01)
