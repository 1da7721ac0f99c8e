from playhead.sim import play, write_recording


def test_the_return_that_keep_asks_for_follows_the_steps(open_window, tmp_path):
    run = play("stacky/random", "greedy")
    write_recording(tmp_path / "game.playhead", [run])
    gui = open_window("game.playhead")
    gui.menu("Debug", "Keep as a case…")
    whole = float(gui.ask("dialogs.top._expect").removeprefix("return>"))
    gui.click(gui.point("Steps (0 for all that are left)", along=0.1))
    gui.key("ctrl+a", "8", "Tab", "Return")
    short = float(
        gui.wait("dialogs.top._expect", until=lambda text: text != f"return>{whole:.2f}").removeprefix("return>")
    )
    assert 0 < short < run.rewards[:8].sum() and short < whole < run.total_reward
