"""Every command and Python block in the manual runs, prints the figures beside it, and every link leads somewhere."""

import contextlib
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys

import pytest
import typer.main
from gui import Gui, virtual_display
from places import ROOT
from playhead.app import cli
from playhead.sim.studies.design import read_study
from playhead.sim.studies.sitting import Sitting
from stored.figures import figures_beside_commands, is_printed
from studies import attempt

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = {name for names in cli._COMMANDS_BY_MODULE.values() for name in names}
CLUSTER_PORT = "8786"
# Figures that stand beside a page's commands, and are about something else.
NOT_FROM_THE_COMMANDS = {
    "videos.md": {"frame 0"},
}
# Commands that print a figure which a page's own do not, or not once they are shortened.
VARIANTS = {
    "experiments.md": "check cases --agent greedy",
}


def shortened(words):
    """A command that would take minutes gets a smaller budget. A later flag overrides an earlier one."""
    is_setup = words[1:] and words[1].endswith("_template")
    few_tasks = "--set tasks=1 --set actions=150"
    eval_budget = "--episodes 2"
    if is_setup:
        eval_budget = few_tasks
    elif "--attempts" in words or "stacky/random" in words:  # These are quick, and the manual quotes their scores.
        eval_budget = ""
    budgets = {
        "render": f"--size 320x180 --quality draft {'--fps 1' if '--story' in words else '--speed 16'}",
        "map": "--resolution 32",
        "diagnose": "--episodes 12",
        "eval": eval_budget,
        "train": f"{few_tasks} --set steps=3" if is_setup else "--minutes 0.01",
    }
    if words[:2] == ["render", "scores.playhead"]:  # A film's flags would ask for a run, and not for the chart.
        del budgets["render"]
    words = shlex.split(re.sub(r" --set tasks=\d+", "", shlex.join(words)))  # An option is given only once.
    return [*words, *budgets.get(words[0], "").split()]


def start_cluster(text, stack):
    """Runs a block's `dask` lines on a free port of this machine, and returns the block with that port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    text = text.replace(CLUSTER_PORT, port)
    for words in map(str.split, re.findall(r"^dask (.*) &$", text, re.M)):
        extra = ["--port", port] if words[0] == "scheduler" else ["--host", "127.0.0.1"]
        process = stack.enter_context(
            subprocess.Popen([sys.executable, "-m", "dask", *words, *extra, "--no-dashboard"])
        )
        stack.callback(process.terminate)
    return text


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(text):
    for line in text.replace("\\\n", " ").splitlines():
        if match := re.match(r"(?:playhead|python3 main\.py)(?: (.*))?$", line):
            yield shlex.split(match[1] or "", comments=True)


def run_page(page, folder, stack):
    for language, text in blocks(page):
        text = start_cluster(text, stack) if text.startswith("dask ") else text
        if language == "csv":
            (folder / "attempts.csv").write_text(text, encoding="utf-8")
        if language == "python" and "from recorder" not in text:  # That one is for the original packages.
            # A block with no imports is a file that the page asks the reader to save.
            (script := folder / ("block.py" if "import " in text else "mine.py")).write_text(text, encoding="utf-8")
            subprocess.run([sys.executable, script], cwd=folder, check=True)
        for words in commands(text) if language in ("", "sh") else ():
            if words[:1] == ["exec"]:  # It takes over its process.
                subprocess.run([sys.executable, "-m", "playhead.app", *words], check=True)
            elif words and words[0] in COMMANDS:
                assert cli.run_command(shortened(words)) == 0, words
            else:
                with virtual_display() as display, Gui(display, folder / "home", *words, cwd=folder) as gui:
                    assert gui.ask("viewer.has_scene") == bool(words and "--follow" not in words), words


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_page_runs_and_prints_its_figures(page, tmp_path, monkeypatch, request, capfd):
    if not shutil.which("Xvfb") and not os.environ.get("CI"):
        pytest.skip("The window's commands need Xvfb")
    text = page.read_text(encoding="utf-8")
    if re.search(r"^playhead (tasks|eval \w+_template)", text, re.M):
        request.getfixturevalue("official_tasks")
    if re.search(r"^playhead doctor", text, re.M):  # The manual shows a new install.
        request.getfixturevalue("own_home")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with contextlib.ExitStack() as stack:
        run_page(page, tmp_path, stack)
    if page.name in VARIANTS:
        cli.run_command(VARIANTS[page.name].split())
    printed = "".join(capfd.readouterr())
    missing = {figure for figure in figures_beside_commands(text) if not is_printed(figure, printed)}
    assert missing <= NOT_FROM_THE_COMMANDS.get(page.name, set()), printed


def test_a_figure_that_is_a_little_off_is_noticed():
    sentence = "With Python 3.11 they part at frame 6, and return 53.4."
    page = f"```sh\nplayhead diff\n```\n\n{sentence}\n\n```text\n  9 tries\n```\n"
    figures = figures_beside_commands(page)
    assert figures == ["frame 6", "53.4", "9 tries"]
    assert all(is_printed(figure, "At frame 6: 53.44\n9  tries") for figure in figures)
    assert not any(is_printed(figure, "At frame 61: 53.46\n19 tries") for figure in figures)


def test_the_study_s_report_is_the_one_in_the_manual(tmp_path, capsys):
    shown = dict(reversed(blocks(ROOT / "docs" / "studies" / "people.md")))
    (tmp_path / "study.toml").write_text(shown["toml"], encoding="utf-8")
    with Sitting(read_study(tmp_path / "study.toml"), "P01") as sitting:
        for _ in sitting.items:
            attempt(sitting, solves=True)
            sitting.leave_scene()
    assert cli.run_command(["study", str(tmp_path / "study.toml"), "--report"]) == 0
    table = shown["console"].partition("--report\n")[2]
    assert is_printed(" ".join(table.split()), capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_named_flags_exist(page):
    text, group = page.read_text(encoding="utf-8"), typer.main.get_command(cli.full_app())
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for name, rest in re.findall(r"`playhead ([a-z-]+) ([^`]*)`", text):
        if name in COMMANDS and name != "tasks":
            flags = {flag for parameter in group.commands[name].params for flag in parameter.opts} | {"--help"}
            assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", rest)) <= flags, (name, rest)


def test_the_list_of_keys_is_the_command_table_s():
    code = f"import runpy; print(runpy.run_path({str(ROOT / 'docs' / 'make_pages.py')!r})['keys_page'](), end='')"
    made = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], encoding="utf-8")
    assert made == (ROOT / "docs" / "keys.md").read_text(encoding="utf-8"), "Run: python docs/make_pages.py keys"
