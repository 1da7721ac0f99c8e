"""Pictures for runs that were played with nobody watching, such as those of a score. Their environment replays them."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Protocol

from ..core.assets import Asset
from ..core.errors import PlayheadError
from ..core.run import APPROXIMATE, Run
from ..core.system.trust import UntrustedError

_MAX_KEPT = 2000


class Replayer(Protocol):
    def picture_at(self, run: Run, frame: int) -> Asset | None: ...


class LatePictures:
    """Makes pictures when they are first asked for, in a scene of its own, so that no live state is disturbed."""

    def __init__(self, make_scene: Callable[[], Replayer]) -> None:
        self._make_scene = make_scene
        self._scene: Replayer | None = None
        self._kept: OrderedDict[tuple[str, int], Asset | None] = OrderedDict()
        self._has_failed = False

    def at(self, run: Run, frame: int) -> Asset | None:
        """The picture of a frame, or None if the environment is not trusted, is missing, or does not replay the run."""
        key = run.uid, frame
        if key not in self._kept:
            if self._has_failed or APPROXIMATE in run.labels:
                return None
            self._scene = self._scene or self._make_scene()
            try:
                self._kept[key] = self._scene.picture_at(run, frame)
            except UntrustedError:  # The user may yet agree.
                return None
            except PlayheadError:
                self._has_failed = True
                return None
            if len(self._kept) > _MAX_KEPT:
                self._kept.popitem(last=False)
        return self._kept[key]
