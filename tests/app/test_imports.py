"""Other people's files in the window."""

import json

import probes
from playhead.app.cli import run_command


def test_recorded_rewards_are_shown_and_our_replay_is_one_click_away(open_window, tmp_path):
    game = {"blocks": [3] * 5, "actions": [[0, 0]] * 5, "rewards": [1, 2, 3, 4, 5]}
    (tmp_path / "game.json").write_text(json.dumps(game))
    gui = open_window("game.json")
    assert gui.ask(probes.total_reward) == 15
    gui.click("Compare with our replay")
    gui.wait(probes.run_count, equals=2)
    assert gui.ask(probes.total_reward) == 15 and gui.ask(probes.is_ghost) is False


def test_the_first_run_is_shown_while_the_rest_arrive(open_window, tmp_path):
    games = (json.dumps({"seed": seed, "actions": [[0, 0], [4, 4], [2, 2]]}) for seed in range(100_000))
    (tmp_path / "games.jsonl").write_text("\n".join(games))
    gui = open_window("games.jsonl")
    count = gui.ask(probes.run_count)
    assert gui.ask(probes.seed) == 0 and count < 100_000
    gui.wait(probes.run_count, until=lambda now: now > count)


def test_the_window_opens_at_a_run_and_a_frame(open_window, tmp_path, capsys):
    games = (json.dumps({"seed": seed, "actions": [[0, 0], [4, 4], [2, 2]]}) for seed in range(10, 14))
    (path := tmp_path / "games.jsonl").write_text("\n".join(games))
    gui = open_window("games.jsonl", "--run", "3", "--frame", "2")
    assert (gui.ask(probes.seed), gui.ask("viewer.frame")) == (13, 2)
    assert run_command([str(path), "--run", "3", "--frame", "9"]) == 2
    assert "Choose one from 0 to 3" in capsys.readouterr().err
