"""Every command and Python block in the manual runs, page by page, and every link leads somewhere."""

import contextlib
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from gui import Gui, virtual_display
from playhead.app import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = {name for names in cli._COMMANDS_BY_MODULE.values() for name in names}
CLUSTER_PORT = "8786"


def shortened(words):
    """A command that would take minutes gets a smaller budget. A later flag overrides an earlier one."""
    is_setup = words[1:] and words[1].endswith("_template")
    few_tasks = "--set tasks=1 --set actions=150"
    budgets = {
        "render": f"--size 320x180 --quality draft {'--fps 1' if '--story' in words else '--speed 16'}",
        "map": "--resolution 32",
        "eval": few_tasks if is_setup else "" if "--attempts" in words else "--episodes 2",
        "train": f"{few_tasks} --set steps=3" if is_setup else "--minutes 0.01",
    }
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
def test_the_page_runs(page, tmp_path, monkeypatch, request):
    if not shutil.which("Xvfb") and not os.environ.get("CI"):
        pytest.skip("The window's commands need Xvfb")
    if re.search(r"^playhead (tasks|eval \w+_template)", page.read_text(encoding="utf-8"), re.M):
        request.getfixturevalue("official_tasks")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with contextlib.ExitStack() as stack:
        run_page(page, tmp_path, stack)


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
