import io
import struct
import zlib

import numpy as np
import pypdfium2
import pytest
from films import picture, write_video
from PIL import Image
from playhead import sim
from playhead.renderers.page_text import set_text
from playhead.renderers.text import wrapped
from playhead.renderers.video.paint import paint
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.film.cast import cast
from playhead.sim.film.layers.pictures import open_picture
from playhead.sim.film.shot_file import shot_from, table_of
from playhead.sim.film.timeline import Timeline

SIZE = 320, 180


def card(time_s=0.0, **keys):
    shot = shot_from({"card": True, "size": "{}x{}".format(*SIZE), **keys})
    assert shot_from(table_of(shot)) == shot
    return paint(Timeline(shot, {}, wrapped, 10).at(time_s))[..., :3].astype(int)


def box_of(shown, rgb):
    """Left, top, right and bottom of the pixels of a colour."""
    rows, columns = np.nonzero(np.abs(shown - rgb).max(axis=2) < 40)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def luminance(shown):
    """As WCAG defines it."""
    levels = shown / 255
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize(("place", "across", "down"), [("top-left", 0, 0), ("center", 1, 1), ([1, 1], 2, 2)])
def test_a_title_has_its_place_size_and_colour(place, across, down):
    left, top, right, bottom = box_of(
        card(title="HE", title_place=place, title_size=0.2, title_colour="red"), (255, 0, 0)
    )
    assert (3 * (left + right) // 2 // SIZE[0], 3 * (top + bottom) // 2 // SIZE[1]) == (across, down)
    assert bottom - top == pytest.approx(0.711 * 0.2 * SIZE[1], abs=1.5)  # The height of Roboto's capitals.


def test_texts_in_one_place_stay_apart_and_inside_and_keep_their_times():
    notes = [
        {"kind": "caption", "text": "A caption", "place": "bottom", "colour": "lime", "start": 1},
        {"kind": "title", "text": "A title that is far too long for it " * 3, "place": "bottom", "colour": "red"},
    ]
    shown = card(2.0, notes=notes)
    title, caption = box_of(shown, (255, 0, 0)), box_of(shown, (0, 255, 0))
    assert title[0] > 0 and title[2] < SIZE[0] and 0 < title[1] < title[3] < caption[1] < caption[3] < SIZE[1]
    earlier = card(0.5, notes=notes)
    assert box_of(earlier, (255, 0, 0)) == title and not (earlier[..., 1] > 200).any()


@pytest.mark.parametrize(("kind", "least"), [("title", 3.0), ("caption", 4.4)])
def test_text_stands_out_from_a_backdrop_of_its_own_colour(tmp_path, kind, least):
    for colour in ("white", "black", "gray", "red", "blue", "gold"):
        Image.new("RGB", SIZE, colour).save(backdrop := tmp_path / f"{colour}.png")
        text = {"kind": kind, "text": "I", "place": "centre", "size": 0.3, "colour": colour}
        row = luminance(card(notes=[text, {"kind": "picture", "file": str(backdrop), "size": 1}]))[SIZE[1] // 2]
        ink, beside = row[SIZE[0] // 2 - 1], row[SIZE[0] // 2 : SIZE[0] // 2 + 8]
        assert ink == pytest.approx(row[0], abs=0.01)
        assert max((np.maximum(ink, beside) + 0.05) / (np.minimum(ink, beside) + 0.05)) >= least, colour


def test_a_transparent_logo_blends_and_leaves_no_fringe(tmp_path):
    logo = np.zeros((300, 600, 4), np.uint8)
    logo[..., 1] = 255  # Hidden under full transparency.
    logo[:, 100:300], logo[:, 300:500] = (255, 0, 0, 255), (255, 0, 0, 128)
    Image.fromarray(logo).save(file := tmp_path / "logo.png")
    shown, backdrop = card(logo=str(file), logo_place=[0, 0], logo_size=0.25), card()[0, 0]
    assert shown[..., 1].max() <= backdrop[1]
    assert box_of(shown, (255, 0, 0)) == pytest.approx((15, 0, 45, 45), abs=1)
    assert shown[20, 60] == pytest.approx((backdrop + np.array((255, 0, 0))) / 2, abs=1.5)


def test_pictures_as_people_have_them(tmp_path):
    upright = np.zeros((40, 20, 3), np.uint8)
    upright[:10, :10] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # Stored on its left side.
    Image.fromarray(np.rot90(upright)).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    Image.fromarray(upright).convert("CMYK").save(tmp_path / "print.jpg", quality=95)
    Image.fromarray(upright).convert("P").save(tmp_path / "palette.gif")
    Image.fromarray(upright).convert("LA").save(tmp_path / "grey.png")
    for name in ("phone.jpg", "print.jpg", "palette.gif", "grey.png"):
        assert np.abs(np.asarray(open_picture(str(tmp_path / name)).image, int)[..., :3] - upright).mean() < 3
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    assert open_picture(str(tmp_path / "deep.png")).image.getpixel((0, 0)) == (128, 128, 128)


def test_grey_pictures_keep_their_profile_and_transparency_and_damaged_exif_does_no_harm(tmp_path):
    def shown(image, name, **options):
        image.save(tmp_path / name, **options)
        return open_picture(str(tmp_path / name)).image.getpixel((0, 0))

    tags = struct.pack(">I4sII", 1, b"kTRC", 144, 12) + b"curv" + bytes(8)  # A curve with no points is linear.
    linear = struct.pack(">I4xI12s12x4s88x", 128 + len(tags), 0x02100000, b"mntrGRAYXYZ ", b"acsp") + tags
    half_lit = shown(Image.new("LA", (4, 4), (128, 99)), "linear.png", icc_profile=linear)
    assert half_lit == pytest.approx((188, 188, 188, 99), abs=1)
    assert shown(Image.new("I;16", (4, 4), 5000), "keyed.png", transparency=5000)[3] == 0
    assert shown(Image.new("RGB", (4, 4), "red"), "tagged.png", exif=b"Exif\0\0not a header") == (255, 0, 0)
    with pytest.raises(InputError, match="do not say what is white"):
        shown(Image.new("F", (4, 4), 0.5), "depth.tif")


def test_a_bad_picture_or_style_is_refused_with_its_cause(tmp_path):
    Image.effect_noise((64, 64), 60).save(whole := io.BytesIO(), "PNG")
    (tmp_path / "half.png").write_bytes(whole.getvalue()[:2000])
    (tmp_path / "logo.svg").write_text("<svg/>")
    for name, side in (("large.png", 9000), ("huge.png", 60000)):
        header = b"IHDR" + struct.pack(">II", side, side) + whole.getvalue()[24:29]
        checked = header + struct.pack(">I", zlib.crc32(header))
        (tmp_path / name).write_bytes(whole.getvalue()[:12] + checked + whole.getvalue()[33:])
    causes = {"gone.png": "There is no picture", "half.png": "truncated", "logo.svg": "Save it as a PNG"}
    for name, cause in (causes | dict.fromkeys(("large.png", "huge.png"), "over 80 million pixels")).items():
        with pytest.raises(InputError, match=cause):
            card(logo=str(tmp_path / name))
    for keys, cause in [
        ({"title_place": "middle"}, "top-left"),
        ({"title_size": 40}, "0.01 to 1"),
        ({"title_colour": "bleu"}, "#ffcc00"),
        ({"notes": [{"kind": "picture"}]}, "logo.png"),
        ({"notes": [{"kind": "arrow", "place": "top"}]}, "offset"),
    ]:
        with pytest.raises(InputError, match=cause):
            card(**keys)


def test_a_figure_holds_the_frame_the_logo_and_the_title_as_text(tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.full((180, 320, 3), (20, 90, 200), np.uint8)])
    Image.new("RGBA", (50, 50), (255, 255, 0, 160)).save(logo := tmp_path / "logo.png")
    options = {
        "title": "Over it",
        "title_place": "centre",
        "logo": logo,
        "logo_size": 0.3,
        "look": "paper",
        "size": "320x180",
    }
    svg = sim.render(video, tmp_path / "a.svg", **options).read_text()
    assert ">Over it</text>" in svg and str(tmp_path) not in svg and svg.count("data:image/png") == 3
    page = pypdfium2.PdfDocument(sim.render(video, tmp_path / "a.pdf", **options))[0]
    assert page.get_textpage().get_text_range().strip() == "Over it"
    printed = np.asarray(page.render(4 / 3).to_pil().convert("RGB"), int)[:180, :320]
    assert np.abs(printed - picture(sim.render(video, tmp_path / "a.png", **options))).mean() < 2


def test_a_long_label_of_a_grid_shrinks_and_wraps_before_it_is_cut(tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)])
    label = "A label that is a good deal wider than the picture under it, by half or more"
    shot = shot_from({"source": str(video), "tile": [{"label": label}, {"label": "Short"}]})
    lettering = Timeline(shot, finish(cast(shot)), wrapped, 10).at(0).items[0]
    assert [set_text(text)[0].split() for text in lettering.items] == [label.split(), ["Short"]]
