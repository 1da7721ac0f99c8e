"""No output replaces one of its command's inputs or another output, whatever they are called, even with --force."""

import os
import shutil
from pathlib import Path

import pytest
import typer
from places import STORED_FORMATS
from playhead import assets
from playhead.app.cli import full_app, run_command
from playhead.sim import InputError, keep, open_file, play, render, write_recording

SHOT = 'format = "playhead-shot"\nversion = 2\nsize = "64x64"\n'
STACKY = "stacky/random --agent"
needs_links = pytest.mark.skipif(os.name == "nt", reason="Links need a privilege on Windows")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    runs = [play("stacky/random", "random", seed) for seed in range(2)]
    for name in ("games.playhead", "other.playhead", "shots/ghost.playhead"):
        write_recording(folder / name, runs)
    write_recording(folder / "cases/deep/one.playhead", [keep(runs[0], 1, "return>=0", 2)])
    shutil.copy(STORED_FORMATS / "stacky-brief-v1.json", folder / "brief.json")
    shutil.copy(STORED_FORMATS / "puzzle-v1.json", folder / "puzzle.json")
    shutil.copy(STORED_FORMATS / "fading-layout-v1.json", folder / "layout.json")
    shutil.copytree(STORED_FORMATS / "minari-run-v1", folder / "set-v0")
    shutil.copy(folder / "games.playhead", folder / "set-v0/data/inside.playhead")
    texts = {
        "logs/a.csv": "task_id,x,y,r\nnudge:000,0.25,0.5,0.125\n",
        "mine.py": "def policy(observation, **_):\n    return [0, 0]\n",
        "team/agents/__init__.py": "def policy(observation):\n    return [0, 0]\n",
        "weights.txt": "1 2 3",
        "zoo/model.zip": "never opened",
        "zoo/Stacky-v0/vecnormalize.pkl": "never opened",
        "zoo/config.json": "{}",
        "zoo/torch_save/epoch-1.pt": "never opened",
        "shots/runs.toml": SHOT + 'source = "../games.playhead"\nghost = { source = "ghost.playhead" }\n',
        "shots/scene.toml": SHOT + 'source = "../brief.json"\nagent = "../trained/agent.npz"\n',
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "trained").mkdir()
    shutil.copy(Path(assets.__file__).parent / "agents/stacky-ppo.npz", folder / "trained/agent.npz")
    return folder


@pytest.fixture(autouse=True)
def folder(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "work"))


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


# A command with {} for its output, an ending that it accepts, and an input.
CASES = [
    ("run brief.json --agent random -o {}", "", "brief.json"),
    ("run brief.json,order=shuffled --agent random -o {}", "", "brief.json"),
    ("run fading/point-easy1,layout=layout.json --agent random -o {}", "", "layout.json"),
    (f"run {STACKY} trained/agent.npz -o {{}}", "", "trained/agent.npz"),
    (f"run {STACKY} mine:policy -o {{}}", "", "mine.py"),
    (f"run {STACKY} team.agents:policy -o {{}}", "", "team/agents/__init__.py"),
    (f"run {STACKY} ./mine.py:policy,weights=weights.txt -o {{}}", "", "mine.py"),
    (f'run {STACKY} mine:policy,weights=["weights.txt"] -o {{}}', "", "weights.txt"),
    (f"eval {STACKY} zoo/model.zip -o {{}}", "", "zoo/Stacky-v0/vecnormalize.pkl"),
    (f"eval {STACKY} random --agent zoo -o {{}}", "", "zoo/torch_save/epoch-1.pt"),
    (f"eval {STACKY} mine:policy --sweep weights=weights.txt,none -o {{}}", "", "weights.txt"),
    ("render logs --chart -o {}", ".csv", "logs/a.csv"),
    (f"hunt {STACKY} zoo/torch_save/epoch-1.pt -o {{}}", "", "zoo/config.json"),
    ("hunt brief.json --agent random -o {}", "", "brief.json"),
    ("diagnose zoo -o {}", "", "zoo/torch_save/epoch-1.pt"),
    (f"diagnose {STACKY} trained/agent.npz -o {{}}", ".html", "trained/agent.npz"),
    ("import games.playhead -o {}", "", "games.playhead"),
    ("import logs -o {}", "", "logs/a.csv"),
    ("import logs --scene puzzle.json -o {}", "", "puzzle.json"),
    ("export logs/a.csv --to csv -o {}", ".csv", "logs/a.csv"),
    ("export logs --to npz -o {}", "", "logs/a.csv"),
    ("export games.playhead --to playhead --run 0 -o {}", "", "games.playhead"),
    ("export set-v0/data/main_data.hdf5 --to npz -o {}", "", "set-v0/data/metadata.json"),
    ("branch logs/a.csv --at 0 -o {}", "", "logs/a.csv"),
    ("branch games.playhead --at 1 --agent mine:policy -o {}", "", "mine.py"),
    ("probe logs -o {}", "", "logs/a.csv"),
    ("whatif logs -o {}", "", "logs/a.csv"),
    ("confirm logs -o {}", "", "logs/a.csv"),
    ("confirm games.playhead --agent mine:policy -o {}", "", "mine.py"),
    ("keep games.playhead --at 1 --expect return>=0 -o {}", ".playhead", "games.playhead"),
    ("check cases --agent random -o {}", "", "cases/deep/one.playhead"),
    ("check cases --agent random --junit {}", "", "cases/deep/one.playhead"),
    ("check cases --agent zoo/model.zip --junit {}", "", "zoo/config.json"),
    ("map puzzle.json -o {}", ".png", "puzzle.json"),
    ("map phyre/nudge:000 --attempts logs -o {}", ".png", "logs/a.csv"),
    ("render games.playhead other.playhead -o {}", ".png", "other.playhead"),
    ("render games.playhead --story -o {}", ".toml", "games.playhead"),
    (f"render {STACKY} random --ghost trained/agent.npz -o {{}}", ".html", "trained/agent.npz"),
    ("render shots/runs.toml -o {}", ".mp4", "shots/runs.toml"),
    ("render shots/runs.toml -o {}", ".svg", "games.playhead"),
    ("render shots/runs.toml -o {}", ".html", "shots/ghost.playhead"),
    ("render shots/scene.toml -o {}", ".gif", "brief.json"),
    ("render shots/scene.toml -o {}", ".pdf", "trained/agent.npz"),
]


@pytest.mark.parametrize(("command", "suffix", "source"), CASES)
def test_an_input_is_refused_under_every_name(command, suffix, source, refusal):
    os.link(source, f"hard{suffix}")
    names = [f"hard{suffix}"]
    if os.name != "nt":
        Path(f"soft{suffix}").symlink_to(source)
        names.append(f"soft{suffix}")
    if source.endswith(suffix):
        names += [source, f"logs/../{source}", str(Path(source).absolute())]
    before = everything()
    for name in names:
        for force in ([], ["--force"]):
            said = refusal(*command.format(name).split(), *force)
            assert everything() == before
        assert "an input" in said and "--force" not in said


def test_every_command_with_an_output_is_among_the_cases():
    commands = typer.main.get_command(full_app()).commands
    writing = {name for name, command in commands.items() if any("--force" in each.opts for each in command.params)}
    tried = {command.split()[0] for command, _, _ in CASES}
    assert writing - tried == {"train", "export-recorder"}  # The first is below, and the second has no input.


@pytest.mark.parametrize(
    ("command", "output", "source"),
    [
        ("export out.runs.csv --to csv -o out.csv", "out.runs.csv", "logs/a.csv"),
        ("export steps.csv --to csv -o .", "steps.csv", "logs/a.csv"),
        ("export set-v0 --to minari -o set-v0", None, None),
        ("export set-v0/data/inside.playhead --to minari -o set-v0", None, None),
        ("render out/frame_000000.png -o out", "out/frame_000000.png", "games.playhead"),
        ("train out/curve.json --agent ppo -o out", "out/curve.json", "brief.json"),
    ],
)
def test_side_outputs_and_folders(command, output, source, refusal):
    if output:
        Path(output).parent.mkdir(exist_ok=True)
        shutil.copy(source, output)
    before = everything()
    assert "an input" in refusal(*command.split(), "--force") and everything() == before


@needs_links
def test_a_file_that_an_input_folder_links_to(refusal):
    Path("logs/linked.playhead").symlink_to("../games.playhead")
    assert "linked.playhead, an input" in refusal("import", "logs", "-o", "games.playhead", "--force")


@pytest.mark.parametrize(
    "second", ["out.playhead", "logs/../out.playhead", pytest.param("link.xml", marks=needs_links)]
)
def test_two_outputs_need_two_names(second, refusal):
    if second == "link.xml":
        Path(second).symlink_to("out.playhead")
    assert "two outputs" in refusal("check", "cases", "--agent", "random", "-o", "out.playhead", "--junit", second)
    assert not Path("out.playhead").exists()


@pytest.mark.parametrize(
    "command",
    [
        f"run {STACKY} trained/agent.npz -o trained/games.playhead",
        f"run {STACKY} greedy -o greedy",
        "check cases --agent random --junit cases/junit.xml",
        "render logs --size 64x64 -o logs/picture.svg",
        "render games.playhead --size 64x64 --title out.svg -o out.svg",
        "branch games.playhead --at 1 -o games.playhead",
    ],
)
def test_what_only_resembles_an_input_is_replaced(command):
    assert [run_command([*command.split(), "--force"]) for _ in range(2)] == [0, 0]


def test_from_python():
    os.link("logs/a.csv", "picture.svg")
    before = everything()
    with open_file("logs") as attempts, open_file("games.playhead") as games:
        for write in (
            lambda: write_recording("logs/a.csv", attempts, force=True),
            lambda: write_recording("games.playhead", games, force=True),
            lambda: write_recording("logs/a.csv", (run for each in ["logs"] for run in open_file(each)), force=True),
            lambda: render("logs/a.csv", "picture.svg", force=True),
            lambda: render(attempts, "picture.svg", force=True),
        ):
            with pytest.raises(InputError, match="an input"):
                write()
        assert everything() == before
        write_recording("other.playhead", [games.load(1)], force=True)
    assert [run.seed for run in open_file("other.playhead")] == [1]
