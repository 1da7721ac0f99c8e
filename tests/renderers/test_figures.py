"""SVG and PDF files are read back by resvg and PDFium, and compared with what GL draws."""

import io
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
import resvg_py
from films import difference, picture, render
from PIL import Image
from playhead.app.cli import run_command
from playhead.renderers.text import font_runs
from playhead.renderers.vector.figure import write_figure
from playhead.renderers.video.paint import paint
from playhead.sim.core.drawing import Drawing3D, Solids
from playhead.sim.core.drawing.framing import camera_axes, corners_of, framed
from playhead.sim.film.page import WHITE, Box, Page

TITLE = "<script>&amp; (a\\b) %s Ω → Ж"
FIGURES = {
    "phyre": ("phyre/lever:000", "--agent", "random", "--to", 90, "--exposure", 4),
    "stacky": ("stacky/original", "--agent", "greedy", "--to", 12, "--filmstrip", 2),
    "fading": ("fading/car-easy2", "--agent", "random", "--frame", 40, "--strip"),
}


def rasterised(path):
    """RGBA, at the size that the file asks for."""
    if path.suffix == ".png":
        image = Image.open(io.BytesIO(path.read_bytes()))
    elif path.suffix == ".svg":
        image = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(path)))))
    else:
        with pypdfium2.PdfDocument(path) as document:
            image = document[0].render(scale=96 / 72, fill_color=(0, 0, 0, 0)).to_pil().copy()
    return np.asarray(image.convert("RGBA"), int)


def unlike(first, second):
    """How many blocks of 3 x 3 pixels differ by more than shading and the hinting of letters do."""
    blocks = (first - second).reshape(120, 3, 160, 3, 3).mean(axis=(1, 3))
    return (np.abs(blocks).max(axis=2) > 60).sum()


@pytest.mark.parametrize("words", FIGURES.values(), ids=FIGURES)
def test_a_figure_is_vectors_and_real_text_and_looks_like_the_png(tmp_path, words):
    words = (*words, "--title", TITLE, "--size", "480x360")
    expected = picture(render(*words, "--look", "paper", "-o", tmp_path / "figure.png"))
    svg, pdf = (render(*words, "-o", tmp_path / f"figure{suffix}") for suffix in (".svg", ".pdf"))
    for path in (svg, pdf):
        assert unlike(rasterised(path)[..., :3], expected) < 0.15 * unlike(expected * 0 + 255, expected)
    root = ElementTree.parse(svg).getroot()
    assert TITLE in [each.text for each in root.findall(".//{*}text")] and not root.findall(".//{*}image")
    with pypdfium2.PdfDocument(pdf) as document:
        assert TITLE in document[0].get_textpage().get_text_range()
        assert not list(document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    assert b"Helvetica" not in (first := pdf.read_bytes())  # Publishers refuse a font that is not embedded.
    assert render(*words, "-o", pdf).read_bytes() == first


def test_bars_that_hide_each_other_in_a_circle_are_painted_as_gl_does(tmp_path):
    lows = np.array([(0, 0, 1), (2, -1, 0), (1, -1, -1)]) + 0.02
    highs = np.array([(4, 1, 2), (3, 3, 1), (2, 0, 3)]) - 0.02
    for azimuth_deg in (45, 135, 225, 315):
        bars = Solids("box", (lows + highs) / 2, (highs - lows) / 2, np.c_[np.eye(3), np.ones(3)], is_lit=False)
        camera = framed(corners_of(bars), camera_axes(azimuth_deg, 35), 1.0, is_orthographic=azimuth_deg > 180)
        page = Page(Box(0, 0, 200, 200), Drawing3D((bars,), camera, WHITE), samples=4)
        for path in (tmp_path / "bars.svg", tmp_path / "bars.pdf"):
            write_figure(page, path)
            assert (np.abs(rasterised(path) - paint(page)).max(axis=2) > 200).sum() < 20


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_transparent_figure_over_white_is_the_opaque_one(tmp_path, suffix):
    words = (*FIGURES["stacky"], "--look", "paper", "--size", "320x200", "-o", tmp_path / f"figure{suffix}")
    opaque, clear = rasterised(render(*words)), rasterised(render(*words, "--transparent"))
    alpha = clear[..., 3:] / 255
    assert alpha[0, 0] == 0 and (alpha == 0).mean() > 0.4 and (alpha == 1).mean() > 0.1 and opaque[..., 3].min() == 255
    assert difference(clear[..., :3] * alpha + 255.5 * (1 - alpha), opaque[..., :3]) < 1


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (("--transparent", "-o", "a.mp4"), ".png"),
        (("--title", "שלום", "-o", "a.pdf"), "SVG"),
        (("--look", "film", "-o", "a.png"), "studio"),
    ],
)
def test_what_a_format_cannot_do_is_refused(tmp_path, capsys, monkeypatch, words, remedy):
    monkeypatch.chdir(tmp_path)
    assert run_command(["render", "stacky/original", *words]) != 0
    assert remedy in capsys.readouterr().err and not list(tmp_path.glob("a.*"))


def test_an_svg_needs_no_installed_font(tmp_path):
    def drawn(path, **fonts):
        return np.asarray(Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(path), **fonts)))), int)

    words = ("stacky/original", "--title", f"{TITLE} 三", "--size", "480x360")
    svg = render(*words, "-o", tmp_path / "figure.svg")
    without = drawn(svg, skip_system_fonts=True)
    assert np.array_equal(without, drawn(svg))
    assert np.array_equal(without, drawn(svg, font_files=[str(font_runs("a", 9, True)[0][0].path)]))
    title, expected = (
        each[:30, :, :3].min(axis=2) < 128
        for each in (without, picture(render(*words, "--look", "paper", "-o", tmp_path / "figure.png")))
    )
    assert title.sum() == pytest.approx(expected.sum(), rel=0.3) and expected.sum() > 100


def test_glass_tints_once(tmp_path):
    disc = Solids("cylinder", np.zeros((1, 3)), (1, 1, 0.1), (0, 0, 1, 0.25), is_lit=False)
    camera = framed(corners_of(disc), camera_axes(40, 60), 1.0)
    for path in (tmp_path / "glass.svg", tmp_path / "glass.pdf"):
        write_figure(Page(Box(0, 0, 100, 100), Drawing3D((disc,), camera, WHITE)), path)
        assert rasterised(path)[50, 50, :3] == pytest.approx([0.75 * 255, 0.75 * 255, 255], abs=2)
