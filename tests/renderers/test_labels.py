import itertools

import numpy as np
from hypothesis import given, settings, strategies as st
from playhead.renderers.gl.offscreen import render_image
from playhead.renderers.labels import place_labels
from playhead.sim.core.drawing import Drawing2D, Label
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.film.page import Box

RED, GREEN, WHITE = (1.0, 0.0, 0.0, 1.0), (0.0, 1.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0)
PLACES = st.tuples(st.floats(-0.2, 1.2), st.floats(-0.2, 1.2))
LABELS = st.builds(
    Label, PLACES, st.text("ab W", max_size=60), st.just(WHITE), st.floats(5, 90), st.sampled_from([None, RED])
)


def board(*labels):
    return Drawing2D(labels, (0, 0, 1, 1), WHITE, WHITE)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(LABELS, max_size=12), st.integers(16, 500), st.integers(16, 500))
def test_labels_stay_inside_and_apart(labels, width, height):
    inset = Box(width // 2, 0, width // 2, height // 3)
    boxes = [each.box for each in place_labels(Projection(board(*labels), (width, height)), [inset])]
    assert all(0 <= x <= x + wide <= width and 0 <= y <= y + high <= height for x, y, wide, high in boxes)
    for a, b in itertools.combinations([inset, *boxes], 2):
        assert min(a.x + a.width, b.x + b.width) <= max(a.x, b.x) or min(a.y + a.height, b.y + b.height) <= max(
            a.y, b.y
        )


def test_two_labels_at_one_corner_both_show_whole():
    def plates(*places):
        labels = [
            Label(at, "hazards: 50 left", color, 40, color) for at, color in zip(places, (RED, GREEN), strict=True)
        ]
        image = render_image(board(*labels), (300, 300))
        return [(image == np.multiply(color[:3], 255)).all(axis=2).sum() for color in (RED, GREEN)]

    assert plates((1, 1), (1, 1)) == plates((0.5, 0.3), (0.5, 0.7)) > [2000, 2000]


def test_the_label_of_something_far_out_of_view_is_left_out():
    assert place_labels(Projection(board(Label((50, 0.5), "parked", backdrop=RED)), (300, 300))) == []
