"""Files with assets, as the release that brought them wrote them. These files are never written again."""

import shutil
from pathlib import Path

import pytest
from playhead.sim import open_file
from playhead.sim.core.assets import picture_of


@pytest.mark.parametrize("name", ["recording-v2.playhead", "queued-v2.playhead", "runs-v2.npz", "minari-run-v2"])
def test_a_run_and_its_branch_open_with_their_assets(name, tmp_path):
    folder = shutil.copytree(Path(__file__).parent, tmp_path / "copy")
    with open_file(folder / name) as recording:
        parent, branch = recording
    for run, shades in ((parent, [10, 20, 30]), (branch, [10, 20, 99])):
        assert [picture_of(run.assets.at("picture", frame))[1, 2].tolist() for frame in range(3)] == [
            [shade, 1, 2] for shade in shades
        ]
        model = run.assets.at("model")
        assert (model["names"].tolist(), model["mass_kg"].tolist()) == (["torso", "pied"], [1.5, 0.25])
