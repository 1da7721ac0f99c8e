"""The window's text helpers, without a window."""

from types import SimpleNamespace

import pytest
from playhead.app.ui import widgets


@pytest.mark.parametrize(
    ("text", "width", "shown"), [("", -8, ""), ("abc", -8, "a…"), ("abc", 30, "abc"), ("abcdef", 45, "abc…")]
)
def test_a_text_is_cut_to_any_room_even_less_than_none(monkeypatch, text, width, shown):
    monkeypatch.setattr(widgets.imgui, "calc_text_size", lambda text: SimpleNamespace(x=10.0 * len(text)))
    assert widgets.shortened(text, width) == shown
