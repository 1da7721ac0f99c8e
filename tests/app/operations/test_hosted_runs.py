"""A run of the user's own Gymnasium environment, once its code and its interpreter are gone."""

import base64
import re
import shutil
import sys
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from films import picture, render
from playhead.app.cli import run_command
from playhead.sim import open_file
from playhead.sim.core.address import shared_address
from playhead.sim.gym.link import close_all

FACTORIES = "import gymnasium\n\ndef make(name, **keywords):\n    return gymnasium.make(name, **keywords)\n"
PRIVATE = re.compile("lovelace|engine notes")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It has hopper.playhead and cart.playhead, which were played in a folder that no longer exists."""
    folder = tmp_path_factory.mktemp("hosted")
    own = folder / "lovelace" / "engine notes" / "my tasks"
    own.mkdir(parents=True)
    (own / "mine.py").write_text(FACTORIES)
    shutil.copy(Path(gymnasium.__file__).parent / "envs/mujoco/assets/hopper.xml", own)
    python = sys.executable
    if sys.platform != "win32":
        (own / "venv").symlink_to(sys.prefix)
        python = own / "venv" / Path(sys.executable).relative_to(sys.prefix)
    options = {"hopper": f"name=Hopper-v5,xml_file={own / 'hopper.xml'}", "cart": "name=CartPole-v1"}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(own)
        for name, keywords in options.items():
            address = f"gym/{own / 'mine.py'}:make,{keywords},python={python}"
            assert run_command(["run", address, "--agent", "random", "-o", str(folder / f"{name}.playhead")]) == 0
    close_all()  # Windows removes no folder in which an idle guest stands.
    shutil.rmtree(folder / "lovelace")
    return folder


def all_text_in(path):
    """What a file holds, with what it has packed unpacked."""
    files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
    text = "".join(each.read_bytes().replace(b"\0", b"").decode("latin-1") for each in files)
    for block in re.findall(r'"text/plain">([^<]*)', text):
        content = base64.b64decode(block)
        is_image = content.startswith(b"RIFF")
        text += (content if is_image else zlib.decompress(content)).decode("latin-1")
    if path.suffix in (".playhead", ".npz", ""):
        with open_file(path) as recording:
            for run in recording:
                arrays = [array for use in run.assets for array in use.asset.arrays.values()]
                text += f"{vars(run.spec)} {run.info} {[each.tolist() for each in arrays if each.dtype.kind in 'SU']}"
    return text


@pytest.mark.parametrize("name", ["hopper", "cart"])
def test_it_is_filmed_and_shared_without_its_folders(folder, tmp_path, name):
    source = folder / f"{name}.playhead"
    assert PRIVATE.search(all_text_in(source))
    outputs = [render(source, "--size", "160x120", "-o", tmp_path / output) for output in ("a.html", "a.svg")]
    outputs.append(render(source, "--story", "-o", tmp_path / "story.toml"))
    for to, output in {"npz": "a.npz", "csv": "a.csv", "minari": "a-v0", "playhead": "a.playhead"}.items():
        assert run_command(["export", str(source), "--to", to, "-o", str(tmp_path / output)]) == 0
        outputs.append(tmp_path / output)
    for path in outputs:
        assert not PRIVATE.search(all_text_in(path)), path.name
    original, shared = (
        picture(render(each, "--size", "160x120", "-o", tmp_path / "end.png")) for each in (source, outputs[-1])
    )
    assert np.array_equal(original, shared) and original.std() > 10


def test_a_multiple_exposure_of_its_own_frames_shows_the_earlier_ones(folder, tmp_path):
    words = folder / "cart.playhead", "--size", "300x200", "-o", tmp_path / "a.png"
    first, last, both = (picture(render(*words, *more)) for more in (["--frame", 0], [], ["--exposure", 2]))
    only_at_first = (first.min(axis=2) < 200) & (last.min(axis=2) == 255)
    assert only_at_first.sum() > 50 and (both.min(axis=2)[only_at_first] < 255).all()


@pytest.mark.parametrize(
    ("address", "shared"),
    [
        ("gym//home/ada/lab/mine.py:make", "gym/mine.py:make"),
        ("gym/C:\\Users\\ada\\mine.py:team/Walk-v0", "gym/mine.py:team/Walk-v0"),
        ("gym/ada/mine.py:make,speed=2", "gym/mine.py:make,speed=2"),
        ("gym/shimmy:dm_control/cartpole-balance-v0", "gym/shimmy:dm_control/cartpole-balance-v0"),
    ],
)
def test_an_address_loses_the_folders_of_its_module_and_keeps_its_id(address, shared):
    assert shared_address(address, "gym") == shared
