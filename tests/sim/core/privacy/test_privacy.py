"""No file that is passed on names a folder, a user or a secret, and other words stay as they were."""

import base64
import re
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import branch, open_file, play, render, write_recording
from playhead.sim.core.address import short_agent_name
from playhead.sim.core.learning import Curve
from playhead.sim.core.privacy.paths import in_shell_terms
from playhead.sim.core.sharing.cleaner import Cleaner
from playhead.sim.phyre import load_task, save_puzzle

KEY = "plum-tree-77"
PRIVATE = ("zelda", "Hyrule", KEY)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (r"at C:\Users\Jo D'Arc\exp\a.zip.", "at a.zip."),
        (r"C:\Users\Piet van der Berg\OneDrive - Big Lab Inc\a.pt is gone", "a.pt is gone"),
        (r"No such file: 'D:\\new\\test.onnx'", "No such file: 'test.onnx'"),
        ("/lab7/2026-05-04T09:00/seed=1,lr=0.3/jo/a.zip", "a.zip"),
        ("/Users/jo/Library/Application Support/x/y.bin", "y.bin"),
        ("/home/张伟/实验/模型.zip", "模型.zip"),
        ("//server/jo/a.zip, jo@box:/srv/b.zip, $HOME/jo/c.zip", "a.zip, b.zip, c.zip"),
        ("exp/jo/a.zip broke", "a.zip broke"),
        ("in /home/jo and went 3/4", "in ~ and went 3/4"),
        (r"in C:\Users\Jo Lee today", "in ~ today"),
        ("saved to /tmp/out and went left/right", "saved to out and went left/right"),
        ("OPENAI_API_KEY=abcd, {'password': 'a b'}", "OPENAI_API_KEY=***, {'password': '***'}"),
        ("Bad key sk-abcdefghijklmnop1234.", "Bad key ***."),
        ("https://jo:pw@example.org/v1?key=abc&n=1", "https://***@example.org/v1?key=***&n=1"),
    ],
)
def test_a_free_text_loses_its_folders_and_secrets(text, left):
    assert Cleaner().text(text) == left


@pytest.mark.parametrize(
    "text",
    [
        *("y = p /q + r/s", "take 2 /3 or 4/5", "try /left/ first", "go /up/down/left", "x /= 2; y /2.5/z"),
        *(r"Plan B:\nwait\nthen go", r"\\frac{1}{2}\\times y", r"\\alpha\\beta", r"f:\alpha\beta", r"\\d+\w"),
        *("key=left, token=5", "the secret: go left", "org/model-7b", "see example.org/a/b.json", "// a /* b */"),
    ],
)
def test_other_words_stay(text):
    assert Cleaner().text(text) == text


@pytest.mark.parametrize(
    ("name", "shared"),
    [
        ("/data/jo/best_model.zip", "best_model.zip"),
        ("exp/lr=0.1,bs=32/jo/a.zip,deterministic=true", "a.zip,deterministic=true"),
        (r"C:\Users\Jo D'Arc\m.py:P,dir=exp/one,w=a/b.pt,python=/envs/jo", "m:P,dir=one,w=b.pt"),
        ("m:a,apiKey=12,hf_token=x,user=jo,pin=4321", "m:a,apiKey=***,hf_token=***,user=***,pin=***"),
        ('m:a,cfg={"token":"abc","d":"/a/b"}', 'm:a,cfg={"token":"***","d":"b"}'),
        *[(name, name) for name in ("m:a,model=org/model-7b,max_tokens=4096,obs_key=lidar", "openai/gpt-4.1")],
    ],
)
def test_an_agents_name_says_what_is_private(name, shared):
    assert Cleaner().agent(name) == shared


def test_what_a_name_showed_is_known_in_any_text_and_agents_stay_apart():
    odd = "/x/cats and dogs; old|new"
    cleaner = Cleaner([f"{odd}/a/model.zip,auth={KEY},key=left", f"{odd}/b/model.zip,auth={KEY},key=left"])
    assert cleaner.text(f"Refused {KEY}: see {odd}/a/log and go left") == "Refused ***: see log and go left"
    assert cleaner.agent(f"{odd}/b/model.zip,auth={KEY},key=left") == "model.zip,auth=***,key=*** (2)"
    assert Cleaner([f"m:a,out={odd}"]).text(f"No file '{odd}/cfg'") == "No file 'cfg'"
    assert short_agent_name(f"m:a,auth={KEY},depth=2") == "m:a,auth=***,depth=2"


def test_this_users_name_is_no_last_name(monkeypatch):
    monkeypatch.setenv("LOGNAME", "zelda")
    assert Cleaner().text("/scratch/zelda and /scratch/zelda_best.zip") == "~ and user_best.zip"


@pytest.fixture
def private_runs(tmp_path, monkeypatch):
    """runs.playhead, whose runs and curves name a user, a folder and a key wherever a text can stand."""
    monkeypatch.chdir(tmp_path)
    (folder := Path("zelda/Hyrule's lab, old")).mkdir(parents=True)
    save_puzzle(load_task("nudge:000"), folder / "puzzle.json")
    agent = f"{folder.absolute()}/policy.py:act,api_key={KEY},weights={folder}/w.pt"
    game = play("stacky/original", "random")
    game.agent = agent
    runs = [game, branch(game, 2, "random"), play(str(folder / "puzzle.json"), "best")]
    for run in runs[:2]:
        run.extras[0] = {"said": np.array(f"Sent {KEY} after reading {folder.absolute()}/notes")}
    for run in runs:
        run.info |= {"error": f"The agent {agent} raised", "file": f"{folder}/log.csv"}
    curves = [
        Curve("return (zelda/Hyrule/one)", "step", "return", (0.0,), (1.0,), {"log": "zelda/Hyrule/one/progress.csv"}),
        Curve("zelda/model.zip on x", "seed", "return", (0.0,), (1.0,), {"agent": "/a/zelda/model.zip"}),
        Curve("return of zelda/two", "step", "return", (0.0,), (1.0,), {"folder": "zelda/two"}),
    ]
    write_recording("runs.playhead", runs, curves)
    return runs


def texts_of(path):
    """All that a reader can get out of a file or a folder, as bytes."""
    for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
        yield (data := file.read_bytes())
        yield from (zlib.decompress(base64.b64decode(each)) for each in re.findall(rb'"text/plain">([^<]*)', data))
        if file.suffix == ".npz":
            with np.load(file) as arrays:
                yield from (str(array.tolist()).encode() for array in arrays.values() if array.dtype.kind == "U")
        if file.suffix == ".hdf5":
            with h5py.File(file) as episodes:
                yield from (b"".join(episode["infos/agent"][()]) for episode in episodes.values())
    if path.suffix in (".playhead", ".npz") or path.name.endswith("-v0"):
        with open_file(path) as recording:
            yield repr([[vars(run) for run in recording], recording.curves]).encode()


def leaks(*texts):
    return [word for word in PRIVATE if any(word.encode() in text for text in texts)]


@pytest.mark.parametrize(
    "line",
    [
        "export runs.playhead --to playhead -o out.playhead",
        "export runs.playhead --to npz -o out.npz",
        "export runs.playhead --to minari -o out-v0",
        "export runs.playhead --to csv -o out",
        "render runs.playhead --run 0-2 --to 2 -o out.html",
        "render runs.playhead --run 0-2 --frame 0 --words all -o out.svg",
    ],
)
def test_no_format_leaks(private_runs, line):
    assert leaks(*texts_of(Path("runs.playhead"))) == list(PRIVATE)
    assert run_command(line.split()) == 0
    texts = list(texts_of(Path(line.split()[-1])))
    assert leaks(*texts) == []
    assert any(b"api_key=***" in text or b"Sent *** after reading notes" in text for text in texts)


def test_a_figures_titles_and_a_notebooks_output_do_not_leak(private_runs):
    run = private_runs[0]
    figure = render(run, "out.svg", frame=0, title=run.agent, caption=f"With {KEY}", label=run.agent).read_bytes()
    assert leaks(figure) == [] and b"With ***" in figure
    with open_file("runs.playhead") as recording:
        tables = (recording.to_dataframe().to_csv(), run.to_dataframe().to_csv())
        shown = [recording._repr_html_(), *map(repr, recording), *tables]
    assert leaks(*(text.encode() for text in shown)) == []


@pytest.mark.skipif(sys.platform == "win32", reason="It asks a POSIX shell.")
@pytest.mark.parametrize("path", ["/home/zelda/env/python", "/home/zelda/my env/python", "/big/zelda/x", "/Hyrule/a"])
def test_doctors_paths_name_no_user_and_a_shell_still_follows_them(path, monkeypatch):
    for name, value in (("HOME", "/home/zelda"), ("USER", "zelda"), ("PLAYHEAD_HOME", "/Hyrule")):
        monkeypatch.setenv(name, value)
    command = in_shell_terms(shlex.join(["echo", path]))
    assert leaks(command.encode()) == []
    assert subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True).stdout == f"{path}\n"
