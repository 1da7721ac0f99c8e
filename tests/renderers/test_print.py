"""Figures for print, as PDFium and Pillow read them back."""

import ctypes
import itertools
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from films import render
from PIL import Image
from playhead.app.cli import run_command
from playhead.renderers.video.export import timeline_for
from playhead.renderers.video.writers import PDF
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.progress import finish
from playhead.sim.film.cast import cast
from playhead.sim.film.page import FilledPolygon, Page
from playhead.sim.film.shot_file import shot_from, table_of

GAME = ("stacky/original", "--agent", "greedy", "--to", 6)
LONG = "A label that is far longer than its narrow panel is wide, and goes on"


class Printed:
    """A PDF's size, its text, and each stretch of text's size and box. All lengths are in points."""

    def __init__(self, path):
        with pypdfium2.PdfDocument(path) as document:
            page = document[0]
            self.size = page.get_size()
            self.text = " ".join(page.get_textpage().get_text_range().split())
            self.boxes, self.fonts = [], []
            for text in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT]):
                pypdfium2.raw.FPDFTextObj_GetFontSize(text.raw, size := ctypes.c_float())
                self.fonts.append(round(size.value * text.get_matrix().a, 3))
                self.boxes.append(text.get_bounds())


@pytest.mark.parametrize(
    ("size", "width_in"), [("one-column", 3.25), ("two-column", 6.75), ("139.7mm", 5.5), ("4x6in", 4), ("384x576", 4)]
)
def test_a_pdf_has_its_width_and_all_its_text_in_7_to_9_points(tmp_path, size, width_in):
    words = ("--agent", "random", "--label", LONG, "--title", "Two games", "--caption", LONG[::-1], "--status")
    printed = Printed(render(*GAME, *words, "--legend", "--strip", "--size", size, "-o", tmp_path / "f.pdf"))
    assert printed.size[0] == pytest.approx(72 * width_in)
    assert "x" not in size or printed.size[1] == pytest.approx(72 * 6)
    assert min(printed.fonts) >= 7 and max(printed.fonts) <= 9
    for text in (f"(a) {LONG}", "(b) random", LONG[::-1], "Slab", "Move", "Return"):
        assert text in printed.text
    assert "…" not in printed.text and "(s)" not in printed.text
    boxes = np.array(printed.boxes)
    assert (boxes[:, :2] >= 0).all() and (boxes[:, 2:] <= printed.size).all()
    for one, other in itertools.combinations(boxes, 2):
        assert (one[:2] >= other[2:]).any() or (other[:2] >= one[2:]).any()


def test_a_png_and_an_svg_know_their_width(tmp_path):
    with Image.open(render(*GAME, "--size", "one-column", "-o", tmp_path / "f.png")) as image:
        assert image.width / image.info["dpi"][0] == pytest.approx(3.25, abs=0.001) and image.info["dpi"][0] >= 300
    assert (
        ElementTree.parse(render(*GAME, "--filmstrip", 3, "-o", tmp_path / "f.svg")).getroot().get("width") == "6.75in"
    )


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ((), ""),
        (("--letters", "c"), "(c)"),
        (("--filmstrip", 2), "(a) move 0 (b) move 6"),
        (("--filmstrip", 2, "--letters", "Z"), "(Z) move 0 (AA) move 6"),
        (("--filmstrip", 2, "--letters", "none"), "move 0 move 6"),
    ],
)
def test_panels_are_lettered_and_a_game_counts_moves(tmp_path, words, text):
    assert Printed(render(*GAME, *words, "-o", tmp_path / "f.pdf")).text == text


def test_a_path_starts_where_the_robot_did_and_its_arrows_point_the_way_it_went():
    keys = {"source": "fading/point-easy1", "agent": "best", "to": 100, "look": "paper", "legend": True}
    shot = shot_from(keys | {"size": "one-column"})
    found = finish(cast(shot, is_still=True))
    ((_, run),) = found.values()
    grid, legend = timeline_for(shot, found, PDF).at(0).items
    assert legend.box.y >= grid.box.y + grid.box.height
    assert {"Robot", "Hazards", "Start", "Path"} <= {getattr(item, "text", "") for item in legend.items}
    (scene,) = (item for item in grid.items if isinstance(item, Page))
    path = Projection(scene.ground, scene.box[2:], scene.orbit).to_pixel(run.frames["robot_xyz"][:101])
    *heads, ring, _ = (np.array(item.points) for item in scene.items if isinstance(item, FilledPolygon))
    assert heads and np.linalg.norm(ring.mean(axis=0) - path[0]) < 5
    for tip, _, notch, _ in heads:
        frames = [np.linalg.norm(path - point, axis=1).argmin() for point in (notch, tip)]
        assert frames[0] < frames[1]


@pytest.mark.parametrize("size", ["one-column", "two-column", "5.5in", "3x2.5in"])
def test_a_shot_file_keeps_a_print_size(size):
    assert table_of(shot_from({"source": "stacky/original", "size": size}))["size"] == size


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (("--size", "one-column", "-o", "a.mp4"), ".pdf"),
        (("--size", "three-column", "-o", "a.pdf"), "two-column"),
        (("--size", "85in", "-o", "a.pdf"), "11.25in"),
        (("--letters", "a", "-o", "a.png"), "--size"),
        (("--size", "1x1in", "--caption", LONG * 3, "-o", "a.pdf"), "larger --size"),
    ],
)
def test_what_cannot_be_printed_is_refused(tmp_path, capsys, monkeypatch, words, remedy):
    monkeypatch.chdir(tmp_path)
    assert run_command(["render", "stacky/original", *words]) != 0
    assert remedy in capsys.readouterr().err and not list(tmp_path.glob("a.*"))
