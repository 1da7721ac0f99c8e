from pathlib import Path

import numpy as np
from playhead.sim import open_file


def test_a_stored_cursor_has_its_clicks_on_the_columns_that_were_played():
    with open_file(Path(__file__).with_name("cursor-v1.playhead")) as recording:
        run = recording.load(0)
    clicks = run.cursor[run.cursor[:, 5] == 1]
    assert clicks[:, 0].tolist() == [0, 1]
    assert np.floor(clicks[:, 2:4]).tolist() == run.actions.tolist() == [[1, 3], [3, 0]]
