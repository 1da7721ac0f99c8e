"""A key that is given twice is refused by name, wherever people write keys."""

import re
from pathlib import Path

import gymnasium
import pytest
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.sim import InputError
from playhead.sim.core.system.files import read_toml


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def doubled(sample, key):
    text, count = re.subn(f'"{key}":', f'"{key}": 1, "{key}":', (STORED_FORMATS / sample).read_text("utf-8"), count=1)
    assert count == 1
    Path("mine.json").write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("sample", "key"),
    [
        ("puzzle-v1.json", "version"),
        ("puzzle-v1.json", "radius"),
        ("stacky-brief-v1.json", "size"),
        ("fading-layout-v1.json", "hazards"),
    ],
)
def test_in_scene_files_at_any_depth(sample, key, capsys):
    doubled(sample, key)
    assert run_command(["run", "mine.json", "--agent", "random"]) == 2
    assert f'mine.json: The key "{key}" is given twice, as 1 and as ' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("env_id", "keyword", "sample"),
    [("Stacky", "brief", "stacky-brief-v1.json"), ("PointFadingEasy1", "layout", "fading-layout-v1.json")],
)
def test_through_gymnasium(env_id, keyword, sample):
    doubled(sample, "version")
    with pytest.raises(InputError, match='"version" is given twice'):
        gymnasium.make(f"playhead/{env_id}-v0", **{keyword: "mine.json"})


@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("run fading/point-easy1,fade_steps=3,fade_steps=4 --agent random", "fade_steps"),
        ('run fading/point-easy1,layout={"goal":[0,1],"goal":[1,1]} --agent random', "goal"),
        ("run stacky/random --agent mine:Policy,depth=1,depth=2", "depth"),
        ('run stacky/random --agent mine:Policy,sizes=[{"a":1,"a":2}]', "a"),
        ("eval stacky/random --agent random --set episodes=1 --set episodes=2", "episodes"),
        ("eval stacky/random --agent random --set episodes=1 --episodes 2", "episodes"),
        ("render stacky/random --set layer=1 --set layer=2 -o out.svg", "layer"),
        ("render shot.toml -o out.svg", "fps"),
        ("study study.toml", "attempts"),
    ],
)
def test_in_commands(command, key, capsys):
    Path("shot.toml").write_text("fps = 5\n" + (STORED_FORMATS / "shots" / "shot-v2.toml").read_text("utf-8"), "utf-8")
    Path("study.toml").write_text(
        (STORED_FORMATS / "studies/study-v1.toml").read_text("utf-8") + "attempts = 4", "utf-8"
    )
    assert run_command(command.split()) == 2
    assert re.search(rf"\b{key}\W* is given twice", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("a = 1\r\nb = 2\r\na = 3", "a"),
        ('list = []\nlist = [\n  "x = 1",\n  { b = 2 },\n  [3]\n]\n', "list"),
        ("clip = 1\n[[clip]]\n", "clip"),
        ('[[clip]]\n"to" = 1\n"to" = 2\n', '"to"'),
        ("a = { b = 1, b = 2 }", "'b'"),
        ("a = []\n[[a]]\n", "a"),
    ],
)
def test_in_toml(text, key):
    Path("a.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=rf"(key {key} |\('{key}',\))"):
        read_toml(Path("a.toml"))
