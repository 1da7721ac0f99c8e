"""A file of each format as the second release, commit 255b348, wrote it. These files are never written again.

The expected values are what that release itself read from them. Its study and participant are in `../studies/`.
"""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest
from films import decode, render
from phyre_tasks import shelf
from playhead.app.state.scores import GameResult, Scores
from playhead.app.state.settings import Settings, WorkspaceLayout, load_settings, settings_path
from playhead.sim import check, open_file, phyre, play, registry, verify
from playhead.sim.core.learning import TrainRequest
from playhead.sim.core.runner import Runner
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.fading.layout_file import layout_at
from playhead.sim.learning.training import TrainingSession
from playhead.sim.phyre.tasks import archive
from playhead.sim.recordings.autosave import autosave_folder
from playhead.sim.stacky.briefs import read_brief, write_brief
from stored.facts import facts_of

SAMPLES = Path(__file__).parent
RUNS_AS_READ = json.loads((SAMPLES / "as-read.json").read_text(encoding="utf-8"))
TRAINED_ON = "stacky/original,grid=2x2x4"

pytestmark = pytest.mark.usefixtures("own_home")


def copied(name, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(SAMPLES / name, target))


@pytest.mark.parametrize(("name", "count"), [("recording.playhead", 4), ("runs.npz", 4), ("games-v0", 2)])
def test_runs_open_with_every_bit(name, count):
    with open_file(SAMPLES / name) as recording:
        assert [facts_of(run) for run in recording] == RUNS_AS_READ[:count]
        assert recording.load(1).actors == ["script", "other"]
        assert verify(recording.load(1)).matches


def test_an_autosave():
    copied("autosave.playhead", autosave_folder() / "autosave.playhead")
    with recoverable()[0].restore() as recording:
        assert [facts_of(run) for run in recording] == RUNS_AS_READ[:3]


def test_a_case():
    (result,) = check(SAMPLES / "case.playhead", "greedy")
    assert result.passed and "return>10 from frame 2" in result.text and "return 16" in result.text


def test_a_puzzle():
    assert phyre.load_task(str(SAMPLES / "puzzle.json")) == dataclasses.replace(shelf(), title="Off the shelf")


def test_a_brief(tmp_path):
    write_brief(tmp_path / "again.json", read_brief(SAMPLES / "brief.json"))
    stored, again = (json.loads(path.read_bytes()) for path in (SAMPLES / "brief.json", tmp_path / "again.json"))
    assert again == stored | {"version": again["version"]}


def test_a_layout():
    stored = json.loads((SAMPLES / "layout.json").read_bytes())
    scene = registry.open_scene(str(SAMPLES / "layout.json"))
    poses = layout_at(Runner.start(scene).run, 0).to_dict()
    assert json.loads(json.dumps(poses)) == {key: stored[key] for key in ("robot", "goal", "hazards", "vases")}


def test_progress(tmp_path):
    scores = Scores(copied("progress.sqlite", tmp_path / "progress.sqlite"))
    scores.refresh()
    assert scores.results("stacky/random") == [GameResult("stacky/random", 120.5, seed=7)]


def test_the_store_of_official_tasks():
    """It holds a task of our own."""
    copied("phyre-tasks.sqlite", archive.archive_path())
    assert phyre.load_task("99999:000", engine="pymunk") == dataclasses.replace(shelf(), id="99999:000")


def test_settings():
    copied("settings.json", settings_path())
    expected = Settings(
        is_dark=False,
        scale=1.3,
        colour_blind=True,
        layouts={"debug": WorkspaceLayout("[Docking][Data]\n", ["scores"])},
        recent_files=["runs/é.playhead"],
        flags={"guide done": True},
        own_agents=["mine:act"],
        agents={"stacky": "mine:act"},
    )
    assert load_settings() == (expected, "")


def test_the_shot_of_a_story_with_its_runs(tmp_path):
    _, length_s = decode(render(SAMPLES / "story.toml", "--size", "64x36", "--fps", 1, "-o", tmp_path / "story.gif"))
    assert length_s == 25


def test_a_trained_agent():
    run = play(TRAINED_ON, SAMPLES / "trained" / "stacky-ppo.npz")
    assert run.actions.tolist() == [[0, 0], [1, 0], [0, 0], [0, 1], [0, 1]]
    assert run.extras[0]["value"] == pytest.approx(0.808907, abs=1e-5)


def test_a_checkpoint_and_its_curve(tmp_path):
    folder = shutil.copytree(SAMPLES / "trained", tmp_path / "trained")
    training = TrainingSession(TrainRequest(TRAINED_ON, "ppo", folder), minutes=1)
    with open_file(folder / "curve.json") as recording:
        (curve,) = recording.curves
    assert training.is_resumed and training.curve().x == curve.x == (4096,)
    assert training.curve().y == curve.y == (-0.29199539776462896,)
