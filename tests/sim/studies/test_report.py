import shutil
from pathlib import Path

import pytest
from places import STORED_FORMATS
from playhead.app.state.pilot import Pilot
from playhead.app.state.viewer import Viewer
from playhead.sim import branch, open_file, play, registry
from playhead.sim.core.progress import finish
from playhead.sim.core.run import Marker
from playhead.sim.core.runner import Runner
from playhead.sim.exchange.opening import open_editable
from playhead.sim.studies import report
from playhead.sim.studies.design import read_study
from playhead.sim.studies.intervals import estimate
from playhead.sim.studies.pictures import picturing
from playhead.sim.studies.results import ATTEMPTS_NAME
from playhead.sim.studies.sitting import Sitting
from studies import NUDGE, OTHER_NUDGE, attempt, write_study


@pytest.mark.parametrize("agent", ["dqn", "mem", "rand"])
def test_a_ranking_agent_goes_down_its_ranking_from_the_top(agent, tmp_path):
    study = read_study(write_study(tmp_path, scenes=[NUDGE, "phyre/lever:000"], attempts=3, seed=7))
    item = study.scenes[1]
    ranking = play(item.address, agent, 0).extras[0]["ranked_actions"]
    tried = [run.actions[0].tolist() for run in report._agent_runs(study, item, agent)]
    assert len(tried) > 1 and tried == ranking[: len(tried)].tolist()


def test_branches_and_notes_change_no_score_and_outlive_the_next_report(tmp_path):
    study = read_study(write_study(tmp_path, scenes=[NUDGE, OTHER_NUDGE], attempts=2))
    with Sitting(study, "a") as sitting:
        attempt(sitting, solves=False)
    first = finish(report.reporting(study))
    for path in (sitting.folder / ATTEMPTS_NAME, first.recording_path):
        with open_editable(path) as recording:
            run = recording.load(0)
            run.note, run.markers = f"Seen in {path.parent.name}", [Marker(len(path.parts), "bookmark", "Here")]
            recording.update(run)
            recording.add(solution := branch(run, 0, "best"))
            recording.save()
    with Sitting(study, "a") as sitting:
        assert (len(sitting.runs), sitting.ending) == (1, "")
        attempt(sitting, solves=False)
    second = finish(report.reporting(study))
    finish(picturing(study, second))
    assert solution.outcome == "solved" and second.scores == [("participant", "a", "phyre", 1, 0.0, 0.0, *[None] * 10)]
    miss, _, kept = open_editable(second.recording_path)
    assert (miss.note, len(miss.markers), kept.uid, kept.parent_uid) == ("Seen in report", 2, solution.uid, miss.uid)


@pytest.mark.parametrize(
    ("values", "is_percent", "are_means", "expected"),
    [
        ([1, 2, 3, 4, 5], False, True, (3, 1.037, 4.963)),  # Student's t for 4 degrees of freedom is 2.776.
        ([40, 50, 60], True, True, (50, 25.159, 74.841)),  # For 2 it is 4.303.
        ([100] * 81 + [0] * 182, True, False, (30.798, 25.53, 36.62)),  # Wilson's interval for 81 of 263.
        ([0] * 20, True, True, (0, 0, 16.11)),
        ([70], True, True, (70, None, None)),
    ],
)
def test_intervals_are_as_in_the_tables(values, is_percent, are_means, expected):
    assert estimate(values, is_percent=is_percent, are_means=are_means) == pytest.approx(expected, abs=0.01)


def test_the_interval_of_people_is_over_participants_and_not_over_their_scenes(tmp_path):
    study = read_study(write_study(tmp_path, scenes=["stacky/random", "stacky/original"]))

    def person(*returns):
        tallies = [report.SceneTally(item, None, each, 0.0) for item, each in zip(study.scenes, returns, strict=True)]
        return report.StudyPlayer("participant", "", tallies)

    members = [person(0, 80), person(10, 90), person(20, 100)]
    people = report.StudyPlayer("people", "people", [each for one in members for each in one.tallies], members)
    row = dict(zip(report.Report.SCORE_COLUMNS, *report._scores(people), strict=True))
    assert [row["return"], row["return_low"], row["return_high"]] == pytest.approx([50, 25.159, 74.841], abs=0.01)


def test_results_name_no_folder_and_are_taken_up_again(tmp_path):
    puzzle = shutil.copy(STORED_FORMATS / "puzzle-v1.json", tmp_path)
    study = read_study(write_study(tmp_path, scenes=[str(puzzle)], attempts=2))
    with Sitting(study, "a") as sitting:
        sitting.end_attempt(play(str(puzzle), "random"))
    with Sitting(study, "a") as sitting:
        assert [run.spec for run in sitting.runs] == [study.scenes[0].spec]
    (tmp_path / "mine.py").write_text("def act(grid): return [0.9, 0.9, 0.1]")
    finish(report.reporting(study, [f"{tmp_path / 'mine.py'}:act"]))
    for path in filter(Path.is_file, study.folder.rglob("*")):
        texts = [vars(run) for run in open_file(path)] if path.suffix == ".playhead" else path.read_text()
        assert tmp_path.name not in repr(texts), path


def test_playing_on_from_a_game_that_time_cut_short_leaves_the_attempt_alone(tmp_path):
    study = read_study(write_study(tmp_path, scenes=["stacky/random"]))
    with Sitting(study, "a") as sitting:
        runner = Runner.start(registry.build(sitting.item.spec))
        runner.act((0, 0))
        sitting.end_attempt(runner.run)
    with open_editable(sitting.folder / ATTEMPTS_NAME) as recording:
        viewer = Viewer(recording)
        viewer.show(recording.load(0))
        viewer.playback.seek_end()
        Pilot(viewer).act((2, 2))
        assert [len(run.steps) for run in recording] == [1, 2]
