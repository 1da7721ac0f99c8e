"""A sweep in the window, by real mouse."""

import csv

import probes
from playhead.sim.policies.playing import play


def fill(gui, **texts):
    for name, text in texts.items():
        gui.click(gui.point(name, along=0.2))
        gui.xdotool("key", "--delay", 0, "ctrl+a")  # All within one frame, as on a busy machine.
        gui.type(text)


def test_a_refused_sweep_is_mended_and_started_and_a_point_opens_its_runs(open_window, tmp_path):
    gui = open_window("stacky/random", "--agent", "random")
    gui.wait(probes.has_no_listed_job)
    gui.menu("Debug", "Sweep…", "greedy")
    fill(gui, Option="z", Values="0, 2, 99", Episodes="2")
    gui.click("Start")
    gui.wait(probes.texts, until=lambda texts: any("z is 99" in text for text in texts))
    fill(gui, Values="0, 0.5, 2")
    gui.click("Start")
    gui.wait(probes.sweep_pixels)
    gui.settle()
    gui.click(gui.ask(probes.sweep_pixels)["greedy at z=0.5\nReturn"])
    gui.wait(probes.listed_runs, equals=[["stacky/random,z=0.5", "greedy", seed] for seed in (0, 1)])
    returns = [play("stacky/random,z=0.5", "greedy", seed).total_reward for seed in (0, 1)]
    assert gui.ask(probes.total_reward) == min(returns)

    gui.menu("Numbers…", "Save")
    gui.wait(probes.message_with, "Wrote figure.csv (6 rows)")
    with (tmp_path / "figure.csv").open() as file:
        means = {(row["series"], row["z"]): float(row["mean"]) for row in csv.DictReader(file)}
    assert means["greedy", "0.5"] == sum(returns) / 2
