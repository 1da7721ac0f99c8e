"""Which runs are shared, what is left out of them, and notebooks. The viewer's tests are in tests/renderers/html."""

import base64
import json
import re
import sys
import zlib
from pathlib import Path

import av
import nbclient
import nbformat
import numpy as np
import probes
import pytest
from PIL import Image
from playhead.app import cli
from playhead.app.operations.replays import writing
from playhead.sim import InputError, PlayheadError, branch, open_file, play, render, verify, write_recording
from playhead.sim.core.privacy.paths import without_folders
from playhead.sim.core.run import Marker
from playhead.sim.exchange.opening import open_editable
from playhead.sim.phyre import load_task, save_puzzle
from sample_runs import contents, sample_run

EXAMPLES = Path(__file__).parents[3] / "examples"


def blocks_of(path):
    found = re.findall(r'"text/plain">([^<]*)', Path(path).read_text(encoding="utf-8"))
    return [zlib.decompress(base64.b64decode(block)) for block in found]


def head_of(path):
    block = blocks_of(path)[0]
    return json.loads(block[4 : 4 + int.from_bytes(block[:4], "little")])


def playhead(line):
    return cli.run_command(line.split())


def short(run, frame, parent=None):
    """The start of a run, as a run of its own or as a branch at frame 2."""
    made = run.branch(frame, run.agent)
    made.parent_uid, made.branch_frame = (parent.uid, 2) if parent else (None, None)
    return made


@pytest.fixture
def family(tmp_path, monkeypatch):
    """runs.playhead, where 2 and 4 are branches of 1, and 3 is one of 2."""
    monkeypatch.chdir(tmp_path)
    run = play("fading/point-easy1", "random")
    runs = [short(run, 4), short(run, 5)]
    for parent in (1, 2, 1):
        runs.append(short(run, len(runs) + 4, runs[parent]))
    runs[1].note, runs[1].markers = "It <turns> here", [Marker(3, "bookmark", "Look")]
    write_recording("runs.playhead", runs)
    return runs


@pytest.mark.parametrize(
    ("flags", "ids", "other"),
    [
        ("--run 1", "1234", "2"),
        ("--run 2", "231", "1"),
        ("--run 4,0", "40", None),
        ("--run 1 --no-branches", "1", None),
    ],
)
def test_a_replay_holds_a_run_with_its_branches_or_the_chosen_runs(family, flags, ids, other):
    assert playhead(f"render runs.playhead {flags} -o out/replay.html") == 0
    head = head_of("out/replay.html")
    assert [run["id"] for run in head["runs"]] == list(ids)
    assert [run["last"] for run in head["runs"]] == [family[int(number)].last_frame for number in ids]
    assert (head["opening"]["run"], head["opening"]["other"]) == (ids[0], other)


def test_a_replay_follows_the_flags_and_replaces_only_its_own(family, capsys):
    Path("mine.html").write_text("<p>My project page</p>")
    assert playhead("render runs.playhead -o mine.html") == 2
    assert Path("mine.html").read_text() == "<p>My project page</p>"
    assert playhead("render runs.playhead --overlay nothing -o a.html") == 2
    assert playhead("render runs.playhead -o a.html") == 0
    flags = "--ghost 1 --from 1 --to 3 --camera track --overlay none --overlay trails --theme dark --fps 5"
    assert playhead(f"render runs.playhead {flags} -o a.html") == 0
    assert "use for them: fps." in capsys.readouterr().err
    opening, (run, _) = head_of("a.html")["opening"], head_of("a.html")["runs"][:2]
    assert (opening["other"], opening["camera"], opening["theme"], run["first"], run["last"]) == (
        "1",
        "track",
        "dark",
        1,
        3,
    )
    assert [each["name"] for each in run["overlays"] if each["isOn"]] == ["trails"]


def test_too_large_a_selection_is_refused_with_its_size(family, capsys, monkeypatch):
    write_recording("many.playhead", [sample_run(seed, steps=299) for seed in range(170)])
    assert playhead("render many.playhead --run all -o a.html") == 2
    assert re.search(r"170 runs with 51,000 frames.*--run", capsys.readouterr().err)
    monkeypatch.setattr(writing, "MOST_BYTES", 1000)
    assert playhead("render runs.playhead -o a.html") == 2
    assert re.search(r"would take about \d+ MB.*--to", capsys.readouterr().err)
    assert sorted(path.name for path in Path().iterdir()) == ["many.playhead", "runs.playhead"]


def test_a_small_recording_has_the_run_and_its_branches_whole(family):
    assert playhead("export runs.playhead --run 1 --to playhead -o bug.playhead") == 0
    with open_file("bug.playhead") as small:
        assert [contents(run) for run in small] == [contents(run) for run in family[1:]]
        assert [small.summary(number).parent for number in range(4)] == [None, 0, 1, 0]
    assert playhead("export runs.playhead --run 0 --to playhead -o bug.playhead") == 2
    assert playhead("export runs.playhead --run 0 --to playhead -o runs.playhead --force") == 2
    assert playhead("export runs.playhead --run 9 --to playhead -o other.playhead") == 2
    assert playhead("export runs.playhead --run 1 --no-branches --to playhead -o bug.playhead --force") == 0
    assert (len(open_file("bug.playhead")), len(open_file("runs.playhead"))) == (1, 5)


def test_neither_holds_a_path_from_this_machine(tmp_path):
    folder = tmp_path / "secret place"
    folder.mkdir()
    save_puzzle(load_task("nudge:000"), folder / "puzzle.json")
    run = play(str(folder / "puzzle.json"), "best")
    run.agent = f"{folder}/policy.py:Policy,python={folder}/venv/bin/python"
    run.name, run.note = f"From {folder}/a.csv", rf"See C:\Users\secret\log.txt and {folder}/b.png"
    run.markers, run.extras = [Marker(0, "bookmark", f"{folder}/c")], {0: {"said": np.array(f"Loaded '{folder}/d.pt'")}}
    run.info = {"error": f'File "{folder}/policy.py", line 3', "more": {"files": [str(folder / "e")]}}
    write_recording(source := folder / "runs.playhead", [run])
    assert cli.run_command(["export", str(source), "--to", "playhead", "-o", str(tmp_path / "bug.playhead")]) == 0
    with open_file(tmp_path / "bug.playhead") as small:
        shared = small.load(0)
    assert (shared.spec.address, shared.agent) == ("puzzle.json", "policy:Policy")
    assert (shared.note, str(shared.extras[0]["said"])) == ("See log.txt and b.png", "Loaded 'd.pt'")
    assert verify(shared).matches
    page = render(source, tmp_path / "a.html", to=3)
    stored = [
        repr(vars(shared)).encode(),
        (tmp_path / "bug.playhead").read_bytes(),
        page.read_bytes(),
        *blocks_of(page),
    ]
    assert not [word for word in (b"secret", tmp_path.name.encode()) for data in stored if word in data]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("/home/Ann Lee/my runs/best.zip failed", "best.zip failed"),
        ("~/work/a.py:Policy,weights=../../b/c.pt", "a.py:Policy,weights=c.pt"),
        (r"(\\server\share\x.onnx) or D:/data/y.csv", "(x.onnx) or y.csv"),
        ("file:///home/ann/x.html, error:/srv/runs/y", "x.html, error:y"),
        ("/data/a.csv and /data/b.csv", "a.csv and b.csv"),
        *[
            (text, text)
            for text in ("</b></script>", "0.2 m/s, 3/4 / 5/6", "https://example.org/a/b", "phyre/nudge:000")
        ],
    ],
)
def test_a_path_keeps_its_last_name_and_other_text_stays(text, left):
    assert without_folders(text) == left


def test_runs_and_recordings_print_briefly_and_become_tables(family, monkeypatch):
    run, recording = family[1], open_editable("runs.playhead")
    run.name = "<b>\n" + "long " * 100
    run.extras = {1: {"value": np.array(0.5), "plan": np.array("go left"), "xy": np.array([1.0, 2.0])}}
    recording.add(branched := branch(run, 1, "random"))
    branched.name = "<i>"
    recording.update(branched)
    assert all(len(text) < 200 and "\n" not in text for text in (repr(run), repr(recording)))
    assert "fading/point-easy1" in repr(run) and "6 runs" in repr(recording)
    assert recording._repr_html_().count("<tr>") == 7 and "&lt;i&gt;" in recording._repr_html_()

    steps = run.to_dataframe()
    assert steps[["reward", "cost"]].to_numpy().tolist() == np.column_stack([run.rewards, run.costs]).tolist()
    assert steps[["thrust", "turn"]].to_numpy().tolist() == run.actions.tolist()
    assert (steps["extras/value"].sum(), steps["text/plan"][1], steps["extras/xy"][1].tolist()) == (
        0.5,
        "go left",
        [1, 2],
    )
    runs = recording.to_dataframe()
    assert runs["steps"].tolist() == [4, 5, 6, 7, 8, 1000]
    assert runs["parent"].dropna().tolist() == [1, 2, 1, 1]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(PlayheadError, match="install pandas"):
        run.to_dataframe()


def test_render_from_python_takes_the_command_s_options(family):
    render(family[4], "a.mp4", size=(96, 64), fps=50, from_=2, to=7, ghost=family[0], overlay=["none", "trails"])
    with av.open("a.mp4") as video:
        assert [frame.to_ndarray(format="rgb24").shape for frame in video.decode(video=0)] == [(64, 96, 3)] * 6
    render(family[:2], "a.png", size="160x90", colour_blind=True, label=["-a", "b"], orbit=(-20, 5, 2))
    line = "render runs.playhead --run 0,1 --size 160x90 --colour-blind --label=-a --label b --orbit=-20,5,2 -o b.png"
    assert playhead(line) == 0
    assert np.array_equal(Image.open("a.png"), Image.open("b.png"))
    for subject, options, cause in ((family[0], {"sise": 3}, "size"), (family[0], {"fps": "x"}, "fps"), (3, {}, "Run")):
        with pytest.raises(InputError, match=cause):
            render(subject, "c.mp4", **options)


def test_the_example_notebook_goes_from_a_training_folder_to_a_fix(tmp_path):
    notebook = nbformat.read(EXAMPLES / "from_training_to_a_fix.ipynb", 4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [
        out["data"].get("text/html", "") for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out
    ]
    assert any("<iframe" in each for each in shown) and any("<table" in each for each in shown)
    failed, fixed = head_of(tmp_path / "failure-and-fix.html")["runs"]
    costs = [
        next(each["values"][-1] for each in run["series"] if each["name"] == "Total cost") for run in (failed, fixed)
    ]
    assert costs[0] > costs[1]


def test_share_in_the_window(family, open_window):
    gui = open_window("runs.playhead", workspace=None)
    gui.click("run 1")
    gui.key("Home", "Right", "Right", "bracketright")
    gui.menu("File", "Share…", "Save…", "Save")
    gui.wait(probes.message_with, "Wrote runs-run-1.html")
    head = head_of("runs-run-1.html")
    assert [run["id"] for run in head["runs"]] == list("1234")
    assert (head["opening"]["frame"], head["opening"]["camera"]) == (2, "chase")

    gui.click("Filter runs")
    gui.type("steps>6")
    gui.click("Share the listed runs")
    gui.menu("Small recording", "Save…", "Save")
    gui.wait(probes.message_with, "Wrote runs-run-3.playhead")
    assert [run.uid for run in open_file("runs-run-3.playhead")] == [run.uid for run in family[3:]]


def test_an_answer_is_shared_with_its_run(open_window, tmp_path):
    write_recording(tmp_path / "game.playhead", [play("stacky/random", lambda observation: [2, 2])])
    gui = open_window("game.playhead", workspace=None)
    gui.menu("Next marker", "Why did it fail here?")
    gui.wait(probes.whole_answer)
    gui.menu("Share…", "Save…", "Save")
    gui.wait(probes.message_with, "Wrote game-run-0.html")
    first, *branches = head_of(tmp_path / "game-run-0.html")["runs"]
    assert branches and all(each["note"] and each["parent"] == first["id"] for each in branches)


def test_share_offers_no_other_run_for_a_puzzle_that_nobody_has_tried(open_window):
    gui = open_window("phyre/nudge:000")
    gui.click(gui.world(128, 220))
    gui.key("Return")
    gui.wait(probes.run_count, equals=1)
    gui.key("n")
    gui.wait("bench.viewer.run_number", equals=None)
    gui.menu("File", "Share…")
    gui.wait(probes.texts, until=lambda texts: any("has no run yet" in text for text in texts))
    assert not gui.has("Save…")
    gui.click("Runs to share")
    gui.type("0")
    gui.wait(probes.widget_rect, "Save…")
