"""When Play chooses the studio look. A made-up machine, whose time grows with the area, stands in for the clock."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from playhead.app.features.play import looks


@pytest.mark.parametrize(("is_software_gl", "quick_px", "slow_px"), [(False, 700, 900), (True, 300, 500)])
def test_studio_is_chosen_where_the_machine_keeps_up_and_never_in_the_middle_of_a_game(
    is_software_gl, quick_px, slow_px, monkeypatch
):
    monkeypatch.setattr(looks, "Target", lambda *size_px: Mock(width_px=size_px[0]))
    monkeypatch.setattr(looks.StageLook, "_time_s", lambda _, drawing, target: target.width_px * 1e-5)
    run = SimpleNamespace(spec=SimpleNamespace(simulator="stacky"), last_frame=0)
    viewer, settings = SimpleNamespace(has_scene=True, run=run), SimpleNamespace(flags={})
    look = looks.StageLook(
        SimpleNamespace(
            bench=SimpleNamespace(viewer=viewer, settings=settings, is_study=False),
            tool=SimpleNamespace(suits_studio=True),
            screen=SimpleNamespace(is_software_gl=is_software_gl),
        )
    )

    def look_at(width_px, *, frame=0):
        run.last_frame = frame
        look.measure(Mock(), (width_px, 500))
        return look.name

    assert [look_at(quick_px), look_at(slow_px, frame=5), look_at(slow_px)] == ["studio", "studio", "debug"]
    look.toggle()
    assert look_at(4000) == "studio"
