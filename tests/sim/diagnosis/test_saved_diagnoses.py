"""A recording of a diagnosis gives that diagnosis back, with no episode played."""

import copy
import dataclasses
import math
import shutil
from pathlib import Path

import pytest
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.app.operations.debug import diagnosing
from playhead.app.state.policy.diagnosis import holds_diagnosis
from playhead.app.state.settings import Settings
from playhead.app.state.workbench import Workbench
from playhead.sim import InputError, open_file, play, registry, write_recording
from playhead.sim.core.run import SAVED_DIAGNOSIS
from playhead.sim.core.sharing.cleaner import Cleaner
from playhead.sim.diagnosis import saved
from playhead.sim.diagnosis.findings import Diagnosis, FindingPlot, PlotSeries, PolicyFinding
from playhead.sim.diagnosis.saved import store_diagnosis, stored_diagnosis
from playhead.sim.exchange.opening import open_editable
from playhead.sim.jobs import pool
from playhead.sim.recordings.editable import EditableRecording

SAMPLE = STORED_FORMATS / "diagnoses" / "diagnosis-v1.playhead"


def plain(diagnosis):
    findings = [
        vars(each) | {"runs": [run.uid for run in each.runs], "pair": each.pair and [run.uid for run in each.pair]}
        for each in diagnosis.findings
    ]
    return vars(diagnosis) | {"findings": findings}


@pytest.fixture
def made():
    """A diagnosis whose first finding has a pair of runs, and whose second has one run."""
    runs = [play("stacky/random", "random", seed) for seed in range(3)]
    plot = FindingPlot("x", "y", (PlotSeries("dots", (1.0, 2.0), (3.0, math.inf)),))
    alike = {"kind": "ignores", "text": "It does.", "effect": 1.5, "interval": (-math.inf, 2.0), "measure": "cost"}
    findings = (
        PolicyFinding(subject="a", runs=(runs[0], runs[1]), pair=(runs[0], runs[1]), frame=2, plot=plot, **alike),
        PolicyFinding(subject="b", runs=(runs[2],), is_fault=False, **alike),
    )
    diagnosis = Diagnosis(address="stacky/random", agent="random", findings=findings, notes=("A note.",), episodes=9)
    store_diagnosis(diagnosis, runs[0])
    return diagnosis


def test_what_the_command_found_comes_back_whole_with_no_scene_built(tmp_path, monkeypatch, capsys, own_home):
    found, path = [], tmp_path / "found.playhead"
    monkeypatch.setattr(pool, "core_count", lambda: 1)
    monkeypatch.setattr(diagnosing, "store_diagnosis", lambda *args: (found.append(args[0]), store_diagnosis(*args)))
    assert run_command(["diagnose", "stacky/random", "--agent", "random", "--episodes", "4", "-o", str(path)]) == 0
    assert run_command(["inspect", str(path), "--json"]) == 0 and SAVED_DIAGNOSIS not in capsys.readouterr().out
    monkeypatch.setattr(registry, "build", None)
    with open_file(path) as recording:
        stored = stored_diagnosis(recording)
    assert stored.is_whole and found[0].findings and plain(stored.diagnosis) == plain(found[0])


def test_it_holds_no_folder_and_outlasts_an_export(made, tmp_path):
    agent = "/home/ada/nets/model.zip"
    for run in made.runs:
        run.agent = agent
    store_diagnosis(dataclasses.replace(made, agent=agent, notes=(f"{agent} is slow.",)), made.runs[0])
    assert "ada" not in str(made.runs[0].info[SAVED_DIAGNOSIS])
    write_recording(tmp_path / "a.playhead", map(Cleaner().run, made.runs))
    with open_file(tmp_path / "a.playhead") as recording:
        found = stored_diagnosis(recording).diagnosis
    assert plain(found) == plain(made) | {"agent": "model.zip", "notes": ("model.zip is slow.",)}


def test_a_run_that_was_deleted_or_changed_no_longer_stands_for_its_finding(made):
    first, ghost, third = made.runs
    third.actions[0, 0] += 1
    recording = EditableRecording(made.runs)
    recording.remove(ghost.uid)
    found = stored_diagnosis(recording).diagnosis
    assert [(each.runs, each.pair) for each in found.findings] == [((first,), None), ((), None)]
    assert "deleted or changed" in found.notes[-1]


def test_a_record_that_was_edited_or_is_of_a_later_release_is_refused(made):
    sound = made.runs[0].info[SAVED_DIAGNOSIS]

    def edited(key, value, *, mends_checksum):
        record = copy.deepcopy(sound)
        record["facts"]["findings"][0][key] = value
        return record | {"checksum": saved._checksum(record["facts"])} if mends_checksum else record

    faults = {"text": 3, "frame": -1, "pair": ["one"], "plot": ["x", "y", [["dots", [1], [], "dots"]], False]}
    damaged = [None, "text", {}, {"version": 1}, edited("effect", 9.0, mends_checksum=False)]
    damaged += [edited(key, value, mends_checksum=True) for key, value in faults.items()]
    for record, message in [
        *((each, "damaged or were edited") for each in damaged),
        (sound | {"version": 2}, "Update"),
    ]:
        made.runs[0].info = {SAVED_DIAGNOSIS: record}
        with pytest.raises(InputError, match=message):
            stored_diagnosis(EditableRecording(made.runs))


def test_the_window_plays_a_stored_samples_pair_from_its_file_and_changes_nothing(tmp_path, own_home):
    bench = Workbench(Settings(), print)
    bench.show(recording := bench.documents.open(Path(shutil.copy(SAMPLE, tmp_path))), 0)
    assert bench.diagnosis.shows_saved
    finding = next(each for each in bench.diagnosis.saved().diagnosis.findings if each.pair)
    bench.diagnosis.watch(finding, then=lambda: None)
    assert (bench.viewer.run, bench.viewer.comparison.run) == finding.pair and finding.subject == "next block"
    assert bench.viewer.recording is recording and not recording.is_dirty and not bench.jobs


def test_the_windows_own_findings_are_saved_with_their_runs(made, tmp_path, own_home):
    bench = Workbench(Settings(), print)
    made.runs[0].info = {}
    bench.diagnosis.found = made
    bench.diagnosis.watch(made.findings[1], then=lambda: None)
    assert not holds_diagnosis(bench.viewer.recording)
    bench.diagnosis.list_runs().save(tmp_path / "a.playhead")
    with open_editable(tmp_path / "a.playhead") as recording:
        stored = stored_diagnosis(recording)
    assert plain(stored.diagnosis) == plain(made) and not stored.is_whole
