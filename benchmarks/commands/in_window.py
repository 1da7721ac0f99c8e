"""What the benchmark does inside the window's process, through `Gui.ask`. It sets up what a person would."""

import time
from pathlib import Path
from typing import Any


def start_afresh(app: Any) -> None:
    """Closes the dialogs and the recordings of the case before, and forgets its messages."""
    bench = app.bench
    bench.jobs.cancel_all()
    for dialog in list(app.dialogs.stack):
        dialog.close()
    for recording in list(bench.documents.recordings):
        if recording is not bench.documents.playground:
            bench.close_recording(recording)
    app.viewer.close_scene()
    app.messages.shown.clear()
    app.run("workspace.debug")
    app.later(app.reveal, "runs")


def run(app: Any, command_id: str) -> None:
    app.run(command_id)


def open_path(app: Any, path: str) -> None:
    app.run("file.open_path", Path(path))


def open_scene(app: Any, address: str, seed: int) -> None:
    from playhead.sim import registry

    registry.trust_typed(address)
    app.later(app.open_scene, address, seed)


def go_to(app: Any, number: int, frame: int) -> None:
    app.bench.show(app.viewer.recording, number)
    app.viewer.playback.pause()
    app.viewer.playback.seek(frame)


def pick_agent(app: Any, name: str) -> None:
    app.bench.pick_agent(name)


def choose_agent(app: Any, name: str) -> None:
    app.bench.choose_agent(name)


def let_agent_play(app: Any, command_id: str) -> None:
    """Starts the agent, and pauses the playhead, so that only the playing counts and not the watching."""
    app.run(command_id)
    app.later(app.viewer.playback.pause)


def fill_in(app: Any, panel_id: str | None, fields: dict[str, Any]) -> None:
    """Sets the fields of a panel, or with None, of the dialog on top."""
    owner = app.docking.panels[panel_id] if panel_id else app.dialogs.top
    for name, value in fields.items():
        assert hasattr(owner, name), f"{owner} has no {name}"
        setattr(owner, name, value)


def film_up_to(app: Any, last_frame: int) -> None:
    app.viewer.playback.in_frame, app.viewer.playback.out_frame = 0, last_frame
    if app.applies("film.new"):
        app.run("film.new")
    app.run("film.export")


def change_film(film: Any, size_px: list[int]) -> None:
    film.change(size=tuple(size_px), look="debug")


def size_ball(tool: Any, radius_px: int) -> None:
    tool.draft.radius_px = radius_px


def is_at_work(app: Any) -> bool:
    return bool(app._queue or app.bench.jobs or app.bench.saves or app.bench.pilot.agents or app.files._openings)


def faults(app: Any) -> list[str]:
    return [message.text for message in app.messages.shown if message.tone == "bad"]


def drop_side_work(app: Any) -> None:
    """Cancels what showing a run has started, such as its explanation, which is no part of the next case."""
    app.bench.jobs.cancel_all()


def hide_thumbnails(app: Any) -> None:
    """They would add a job of their own to each case that lists new runs."""
    app.screen.thumbnails.paint = lambda *arguments: None


def choose_path(app: Any, path: str) -> None:
    app.dialogs.top._finish(app, Path(path))


def is_asking_for_a_path(app: Any) -> bool:
    return hasattr(app.dialogs.top, "_finish")


def draw_rarely(window: Any) -> None:
    """From now on the window draws once a second while it waits, so that a busy machine adds few frames to a case."""
    draw, drawn_at_s = window._draw, 0.0

    def draw_if_due(elapsed_s: float) -> None:
        nonlocal drawn_at_s
        bench = window.app.bench
        if not (bench.jobs or bench.pilot.agents) or time.monotonic() > drawn_at_s + 1:
            drawn_at_s = time.monotonic()
            draw(elapsed_s)

    window._draw = draw_if_due


def watch_jobs(app: Any) -> None:
    """From now on `take_jobs` lists the jobs that start."""
    board, app.started_jobs = app.bench.jobs, []
    start = board.start

    def noting(job: Any, **options: Any) -> Any:
        app.started_jobs.append(job.title)
        return start(job, **options)

    board.start = noting


def take_jobs(app: Any) -> list[str]:
    """The titles of the jobs that have started since the last call."""
    titles, app.started_jobs = app.started_jobs, []
    return titles
