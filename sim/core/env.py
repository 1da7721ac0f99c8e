"""What our Gymnasium environments share."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import gymnasium

from . import pixels
from .address import check_number
from .drawing import Drawing, Drawing3D
from .errors import InputError, at_place, unknown
from .run import Run
from .runner import TIME_LIMIT, Runner
from .scene import Scene

CASE_OPTION = "case"  # A key of a reset's options, and of its info.
LATER_AGENT = ""  # Stands for whoever plays on from a kept start, until `Record` names them.
_LEAST_WINDOW_PX = 600


class KeptStart(NamedTuple):
    """A situation from which an episode may start: the last frame of `run`. Its `name` is its file's."""

    name: str
    run: Run

    def resume(self, scene: Scene) -> Run:
        """Makes it a scene's live state, and returns a new run with its past. No time limit is carried over."""
        with at_place(self.name):
            run = Runner.branch(scene, self.run, self.run.last_frame, LATER_AGENT).run
        run.parent_uid = run.branch_frame = None
        run.info.pop(TIME_LIMIT, None)
        return run


def case_among(options: Mapping[str, Any] | None) -> Any:
    """The case that a reset's options name, or None. It decides the whole start, so it takes no other option."""
    given = {key: value for key, value in (options or {}).items() if value is not None}
    case, others = given.pop(CASE_OPTION, None), list(given)
    if case is not None and others:
        raise InputError(f"The options case and {others[0]} both say how the episode starts. Give one of them.")
    return case


def other_scene_error(run: Run, own: str) -> InputError:
    """The error for a start that was kept under other rules than those of an environment, which plays `own`."""
    address = run.spec.address
    kept_in = address if len(address) <= 80 else f"{address[:80]}…"  # A layout is spelt out in it.
    return InputError(f"It was kept in {kept_in}, and this environment plays {own}. Make the environment to match.")


def plain_seed(seed: Any) -> Any:
    """A seed with a NumPy integer turned into Python's own, since Gymnasium refuses NumPy's."""
    return int(seed) if isinstance(seed, Integral) and not isinstance(seed, bool) else seed


def choose_camera(camera_name: str | None, camera_id: int | None, numbered: Sequence[str], default: str) -> str:
    """The name of the camera that a name or an id asks for. A name outranks an id, since some callers give both."""
    if camera_name is not None:
        return camera_name
    if camera_id is None:
        return default
    return numbered[int(check_number("camera_id", camera_id, 0, len(numbered) - 1, whole=True))]


def check_picture_size(width: int, height: int) -> tuple[int, int]:
    """A picture's width and height in pixels, as ints. Raises `InputError` unless each is from 1 to 8192."""
    return check_number("width", width, 1, 8192, whole=True), check_number("height", height, 1, 8192, whole=True)


def render_in_mode(drawing: Drawing, render_mode: str, size_px: tuple[int, int]) -> Any:
    """Renders a drawing as Gymnasium's render mode asks: as depths for `depth_array`, and else as RGB pixels."""
    if render_mode == "depth_array" and isinstance(drawing, Drawing3D):
        return pixels.render_depth(drawing, *size_px)
    return pixels.render_pixels(drawing, *size_px, samples=4)


class SceneEnv(gymnasium.Env[Any, Any]):
    """An environment that can keep its episode as a run.

    If `keeps_runs` is set or a watcher asks for it, `reset` puts a new run in `run` and `step` extends it, exactly as a
    `Runner` would. Otherwise an environment does none of that work. A run from an unseeded reset has no seed, and is
    restored from its checkpoint at frame 0.

    Attributes:
        watchers: Called before each reset, whichever wrapper causes it, while `run` still holds the old episode. Each
            returns whether it wants the next one kept. A copy of the environment has none.
        step_count: Steps since the last reset, or -1 before the first.
    """

    keeps_runs: bool = False
    run: Run | None = None
    watchers: tuple[Callable[[], bool], ...] = ()
    step_count: int = -1
    size_px: tuple[int, int] = (512, 512)
    _viewer: pixels.PlainWindow | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "watchers": (), "_viewer": None}

    def start_run(self) -> None:
        """Puts a run of the present episode in `run`. The episode must have no steps yet."""
        raise NotImplementedError

    def check_start(self, run: Run) -> None:
        """Raises `InputError` unless an episode of this environment can go on from a run's last frame."""
        raise NotImplementedError

    def draw(self) -> Drawing:
        """The drawing of the live state that `render` shows."""
        raise NotImplementedError

    def render(self) -> Any:
        """A picture of the live state, or in the mode `human` a window, which `reset` and `step` also show."""
        if self.render_mode == "human":
            self.show(self.draw(), 0.0)
        elif self.render_mode is not None:
            return render_in_mode(self.draw(), self.render_mode, self.size_px)

    def show(self, drawing: Drawing, duration_s: float) -> None:
        """Shows a drawing for `duration_s` in the environment's window, which opens on first use."""
        if self._viewer is None:
            scale = max(_LEAST_WINDOW_PX / max(self.size_px), 1.0)
            title = f"Playhead: {self.spec.id}" if self.spec else "Playhead"
            self._viewer = pixels.open_viewer(title, *(round(scale * side) for side in self.size_px))
        self._viewer.show(drawing, duration_s)

    def close(self) -> None:
        """Closes its window, if it has one."""
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None

    def _end_episode(self) -> bool:
        """Tells the watchers that a reset is coming, and returns whether to keep the next episode as a run."""
        answers = [watcher() for watcher in self.watchers]
        return self.keeps_runs or any(answers)

    def set_render_mode(self, render_mode: str | None) -> None:
        """Sets the render mode, or raises `InputError` for one that it lacks."""
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
