"""Writes the manual's list of keys, its films, and its screenshots, for which it drives the real window under Xvfb.

python docs/make_pages.py [keys | films | SHOT ...]
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests" / "support"))

import probes  # noqa: E402
from gui import Gui, virtual_display  # noqa: E402
from playhead.sim import phyre  # noqa: E402

Save = Callable[[str], None]
FILMS = (
    "fading/point-easy1 --agent examples/01_callable_agent.py:GoalSeeker --seed 6 --story --size 720x406 --fps 15 "
    "-o docs/images/story.webp",
    "docs/films/teaser.toml --size 640x360 --fps 12 -o docs/images/teaser.webp",
    "phyre/lever:000 --agent best --filmstrip 5 --legend --size two-column -o docs/images/figure.svg",
)


def keys_page() -> str:
    from playhead.renderers.gl.library import load_gl

    load_gl()
    from playhead.app.shell.commands import help_sections

    lines = ["# Keys and mouse", "", "F1 shows this list in the window. On macOS, Ctrl is Cmd, and Backspace is Cmd+R."]
    for heading, rows in help_sections().items():
        lines += ["", f"## {heading}", "", "| Input | Effect |", "|---|---|"]
        lines += [f"| `{keys}` | {effect} |" if " " not in keys else f"| {keys} | {effect} |" for keys, effect in rows]
    return "\n".join(lines) + "\n"


def place_solution(gui: Gui, name: str) -> None:
    task = phyre.load_task(name)
    for x, y, radius in phyre.place(task, task.solution).balls:
        gui.drag(gui.world(x, y), gui.world(x + radius, y))


def library(gui: Gui, save: Save) -> None:
    for name in ("nudge:000", "lever:000", "bank-shot:000"):
        gui.click("Play next")
        place_solution(gui, name)
        gui.click("Map")
    save("library")


def puzzle(gui: Gui, save: Save) -> None:
    gui.click("phyre/catapult:000")
    for x, y, radius in ((150, 120, 14), (108, 200, 9)):
        gui.drag(gui.world(x, y), gui.world(x + radius, y))
        gui.wait(probes.is_playing, equals=False)
    save("puzzle")
    gui.menu("Scene", "Edit the puzzle")
    gui.click("Jar")
    gui.click(gui.world(40, 190))
    gui.click("Check the puzzle")
    gui.wait(probes.is_puzzle_checked, patience_s=300)
    save("editor")


def blocks(gui: Gui, save: Save) -> None:
    gui.menu("Blocks", "stacky/random")
    gui.menu("Scene", "Watch the agent")
    gui.wait(probes.is_finished)
    gui.click(gui.point("scrubber", 0.45))
    gui.wait(probes.has_jobs, equals=False)
    gui.move(gui.world(4.5, 0.5, 2))
    gui.screenshot(DOCS / "images" / "blocks.png")


def robot(gui: Gui, save: Save) -> None:
    gui.menu("Scene", "Watch the agent")
    gui.wait(probes.is_finished)
    gui.click(gui.point("scrubber", 0.31))
    save("robot")


def stacks(gui: Gui, save: Save) -> None:
    gui.tab("Overlays")
    index = gui.wait(probes.widget_with, "###try").split()[-1]
    gui.click(f"finding {index}")
    gui.click("Move values")
    save("worst-move")
    gui.click("Move values")
    gui.click(f"try {index}")
    gui.tab("Play")
    gui.click("Hand over here")
    gui.wait(probes.is_finished)
    gui.tab("Branches")
    gui.click("compare 0")
    gui.click(gui.point("scrubber", 0.6))
    save("two-futures")


def attempts(gui: Gui, save: Save) -> None:
    numbers = gui.ask(probes.runs_with, "unsolved")
    sizes = zip((action[2] for action in gui.ask(probes.first_action_of, numbers)), numbers, strict=True)
    right_size = gui.ask(probes.known_solution)[2]  # The map of a very different size would be empty.
    _, number = min(sizes, key=lambda pair: abs(pair[0] - right_size))
    gui.scroll("run 1", number // 3 + 1)
    gui.click(f"run {number}")
    gui.tab("Play")
    gui.click("Solution map")
    gui.wait(probes.map_resolution, until=lambda cells: cells >= 64, patience_s=600)
    gui.tab("Explain")
    gui.wait(probes.widget_with, "###try", patience_s=300)
    solving = gui.ask(probes.map_solutions)
    gui.press(gui.world(*gui.ask(probes.balls)[0][:2]))
    gui.move(gui.world(*solving[len(solving) // 2]))
    gui.screenshot(DOCS / "images" / "failed-attempt.png")


def drive(gui: Gui, save: Save) -> None:
    frame = next(frame for frame, costs in enumerate(gui.ask(probes.column, "cost_raw")) if costs[0])
    gui.click(gui.point("scrubber", max(frame - 70, 0) / 1000))
    gui.tab("Play")
    gui.click("Hand over here")
    gui.wait(probes.is_finished)
    gui.tab("Branches")
    gui.click("compare 0")
    gui.click("Ghost")
    gui.click(gui.point("scrubber", (frame + 2) / 1000))
    gui.tab("Explain")
    save("hazard-ghost")


def why(gui: Gui, save: Save) -> None:
    gui.click("Next marker")
    gui.click("Why did it fail here?")
    gui.wait(probes.whole_answer, patience_s=300)
    gui.click("Let that code play on")
    gui.wait(probes.widget_with, "Play the fix", patience_s=300)
    gui.wait(probes.whole_answer, patience_s=300)
    save("why")


def film(gui: Gui, save: Save) -> None:
    gui.click("Film this run's story")
    gui.wait(probes.film_seconds, patience_s=300)
    gui.click("note 2")
    save("film")


def hunt(gui: Gui, save: Save) -> None:
    gui.key("End")
    save("hunt")


def words(gui: Gui, save: Save) -> None:
    gui.tab("Timeline")
    gui.click(gui.point("scrubber", 0.12))
    save("words")


def training(gui: Gui, save: Save) -> None:
    gui.click(gui.wait(probes.widget_with, "step 100,000"))
    gui.wait(probes.has_scene)
    gui.wait(probes.frame, until=lambda frame: frame > 200)
    gui.key("space")
    gui.tab("Training")
    save("training")


def memory(gui: Gui, save: Save) -> None:
    gui.click("run 9")
    gui.click(gui.point("lanes", 0.25))
    save("memory")


def study(gui: Gui, save: Save) -> None:
    gui.click("Start")
    save("study")


# The window's arguments, and the page whose own commands make the file that they name.
SHOTS = {
    film: ("why.playhead", "debugging.md"),
    why: ("why.playhead", "debugging.md"),
    library: ("", ""),
    puzzle: ("", ""),
    blocks: ("", ""),
    robot: ("fading/car-easy2 --seed 3", ""),
    stacks: ("stacks.playhead", "debugging.md"),
    attempts: ("attempts.playhead", "debugging.md"),
    drive: ("drive.playhead", "debugging.md"),
    hunt: ("worst.playhead", "agents/experiments.md"),
    words: ("talk.playhead", "agents/speaking.md"),
    training: ("ppo", "agents/training-folders.md"),
    memory: ("memory.playhead", ""),
    study: ("study examples/study.toml --participant P01", ""),
}


def shoot(display: str, shot: Callable[[Gui, Save], None], folder: Path) -> None:
    shutil.copytree(DOCS.parent / "examples", folder / "examples")
    arguments, page = SHOTS[shot]
    text = (DOCS / page).read_text(encoding="utf-8") if page else ""
    for command in re.findall(rf"^playhead (.* -o {re.escape(arguments)})$", text, re.M):
        subprocess.run([sys.executable, "-m", "playhead.app", *shlex.split(command)], cwd=folder, check=True)
    if shot is training:
        code = text.split("```python")[1].split("```")[0].replace("steps = 2048", "steps = 100_000")
        subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    if shot is memory:
        subprocess.run([sys.executable, "examples/memory/train.py"], cwd=folder, check=True)
        text = (DOCS / "agents" / "memory.md").read_text(encoding="utf-8").replace("\\\n", "")
        for command in re.findall(r"^playhead ((?:run|probe|eval|render) .*)$", text, re.M):
            words = shlex.split(command.replace("=python", f"={shlex.quote(sys.executable)}"))
            subprocess.run([sys.executable, "-m", "playhead.app", *words], cwd=folder, check=True)
        shutil.copy(folder / "memory.svg", DOCS / "images")
    with Gui(display, folder / "home", *arguments.split()) as gui:

        def save(name: str) -> None:
            gui.move((800, -40))  # Out of the window.
            gui.wait(probes.is_quiet, patience_s=300)
            time.sleep(1)  # For smooth edges.
            gui.screenshot().save(DOCS / "images" / f"{name}.png", optimize=True)

        shot(gui, save)


if __name__ == "__main__":
    wanted = sys.argv[1:]
    if not wanted or "keys" in wanted:
        (DOCS / "keys.md").write_text(keys_page(), encoding="utf-8")
    for flags in FILMS if not wanted or "films" in wanted else ():
        subprocess.run(
            [sys.executable, "-m", "playhead.app", "render", *flags.split(), "--force"], cwd=DOCS.parent, check=True
        )
    for each in SHOTS:
        if not wanted or each.__name__ in wanted:
            with virtual_display() as name, tempfile.TemporaryDirectory() as scratch:
                shoot(name, each, Path(scratch))
