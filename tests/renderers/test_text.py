"""Chinese, Japanese and Korean text, which the system's fonts draw."""

import os
import subprocess
import sys

import numpy as np
import pytest
from films import picture, render
from playhead.renderers.gl.offscreen import render_image
from playhead.renderers.text import line_width_px, text_mask, wrapped
from playhead.sim.core.drawing import Drawing2D, Label


def strokes(ink):
    """How many separate bands of rows have ink."""
    return int((np.diff(ink.any(axis=1), prepend=False).sum() + 1) // 2)


@pytest.mark.parametrize(("character", "count"), [("一", 1), ("三", 3), ("ニ", 2), ("ミ", 3), ("으", 2)])
def test_a_character_has_its_own_strokes(character, count):
    assert strokes(text_mask(character, 60) > 127) == count


def test_latin_beside_it_keeps_its_face_and_lines_wrap_by_the_real_widths():
    alone, mixed = text_mask("Run", 40, True), text_mask("Run 三", 40, True)
    assert np.array_equal(alone[:, :-2], mixed[:, : alone.shape[1] - 2])
    assert line_width_px("漢字", 40) == pytest.approx(80, abs=1)
    assert wrapped("漢字" * 4, 40, 130) == ["漢字漢", "字漢字", "漢字"]


def test_a_label_and_a_video_s_caption_show_it(tmp_path):
    label = Label((50, 50), "三", (1, 1, 1, 1), size_px=200)
    image = render_image(Drawing2D((label,), (0, 0, 100, 100), (0, 0, 0, 1)), (300, 300))
    assert strokes(image[..., 0] > 127) == 3
    one, three = (
        picture(render("stacky/random", "--agent", "random", "--caption", text, "-o", tmp_path / f"{text}.png"))
        for text in "一三"
    )
    assert [strokes(each[-50:].min(axis=2) > 127) for each in (one, three)] == [1, 3]


@pytest.mark.skipif(sys.platform != "linux", reason="It hides Linux's fonts")
def test_with_no_such_font_the_refusal_names_the_package(tmp_path):
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts" / "NotoSansCJK-Regular.ttc").write_text("not a font")
    env = os.environ | dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS"), str(tmp_path))
    command = [sys.executable, "-m", "playhead.app", "render", "stacky/random", "--title", "漢字", "-o", "out.mp4"]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "apt install fonts-noto-cjk" in done.stderr
