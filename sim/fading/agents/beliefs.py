"""Remembering what has faded. Places are in the map of `Odometry`."""

import cmath
import math

from ...core.columns import Array
from ..world.rules import GOAL_RADIUS, HAZARD_RADIUS, LIDAR_BINS, LIDAR_RANGE
from ..world.task import FadingTask
from .senses import Odometry, lidar_points

# Odometry is good to a few centimetres, so a goal that is not met this near its remembered place is not there.
_GIVE_UP_M = 0.1
_NEAR_GOAL_M = GOAL_RADIUS + 0.3
_JUMP_M = 0.25
_SAME_OBJECT_M = 0.25
_INSIDE_HAZARD_READING = 1 - HAZARD_RADIUS / LIDAR_RANGE
_BIN_RAD = math.tau / LIDAR_BINS
_SURVEY_STEPS = 4
_MISSING_M = 0.06
_SAME_SIGHTING_M = 0.12
_PATIENCE_STEPS = 240
_HEADWAY_M = 0.4
_GOLDEN_ANGLE = 2.399963


class _Timer:
    """A copy of one class's fade timer. A faded reading gives a distance only to an agent that keeps it."""

    def __init__(self, task: FadingTask, index: int) -> None:
        self.fades = task.lidar == "fading" and task.fades[index]
        self._length = task.fade_length
        self.age = -1

    @property
    def visibility(self) -> float:
        return max(0.0, 1 - self.age / self._length) if self.fades else 1.0


class GoalBelief:
    def __init__(self, task: FadingTask) -> None:
        self._task, self._timer = task, _Timer(task, 0)
        self.place: complex | None = None
        self.is_seen = False

    def read_lidar(self, readings: Array, odometry: Odometry) -> None:
        timer = self._timer
        timer.age += 1
        expected = None if self.place is None else odometry.from_map(self.place)
        seen = lidar_points(self._task, readings, timer.visibility)
        is_near = expected is not None and abs(expected) < _NEAR_GOAL_M
        has_jumped = is_near and timer.visibility > 0 and (not seen or abs(seen[0] - expected) > _JUMP_M)  # pyright: ignore
        if has_jumped or readings.max() > timer.visibility:
            # The goal was met, and the next has appeared at full strength.
            timer.age, self.place = 0, None
            seen = lidar_points(self._task, readings)
        if self.notice(seen[0] if seen else None, odometry):
            # It was probably met a few steps ago, and the next lies beyond the lidar's range.
            timer.age = 0

    def notice(self, seen: complex | None, odometry: Odometry) -> bool:
        """Take in a sighting, or its absence. True if the remembered goal has turned out not to be there."""
        self.is_seen = seen is not None
        if seen is not None:
            self.place = odometry.to_map(seen)
        elif self.place is not None and abs(self.place - odometry.place) < _GIVE_UP_M:
            self.place = None
            return True
        return False


class ObstacleMap:
    """The hazards (`index` 1) or the vases (2)."""

    def __init__(self, task: FadingTask, index: int) -> None:
        self._task, self._timer, self._are_hazards = task, _Timer(task, index), index == 1
        self._places: list[complex] = []

    def read_lidar(self, readings: Array, odometry: Odometry) -> list[complex]:
        """Where the obstacles are now, as seen from the robot."""
        timer = self._timer
        if not timer.fades:
            return lidar_points(self._task, readings)
        timer.age += 1
        if readings.max() > min(timer.visibility, _INSIDE_HAZARD_READING if self._are_hazards else 1.0):
            timer.age = 0
        # The lidar shows every restart of the hazards' timer, but not every one of the vases'.
        if self._are_hazards or timer.age == 0:
            fresh = [odometry.to_map(point) for point in lidar_points(self._task, readings, timer.visibility)]
            self._places = fresh + [
                old for old in self._places if all(abs(old - new) > _SAME_OBJECT_M for new in fresh)
            ]
        return [odometry.from_map(place) for place in self._places]


class Survey(ObstacleMap):
    """A map that is sharper than any one reading, for a robot that faces along its body's +x.

    A reading gives an object's distance exactly, but neighbours blur its bearing, and a nearer object hides it. So a
    known object is moved only as far as a reading demands, and dropped only once the lidar sees past it.
    """

    def read_lidar(self, readings: Array, odometry: Odometry) -> list[complex]:
        if self._timer.fades:
            return super().read_lidar(readings, odometry)
        self._timer.age += 1
        points = [odometry.from_map(place) for place in self._places]
        if self._timer.age % _SURVEY_STEPS:
            return points
        bins = readings.tolist()
        unseen, seen = [point for point in points if not _is_missing(point, bins)], []
        for index, strength in enumerate(bins):
            before, after = bins[index - 1], bins[index + 1 - LIDAR_BINS]
            if strength > before and strength >= after:
                # An object shares its strength between the bins on either side, by where it lies in its own.
                low, high = 1 - before / strength, after / strength
                middle = cmath.rect(LIDAR_RANGE * (1 - strength), (index + (low + high) / 2) * _BIN_RAD)
                seen.append(_claim(middle, max(high - low, 0.0) * _BIN_RAD / 2, unseen))
        points = seen + [old for old in unseen if all(abs(old - new) > _SAME_OBJECT_M for new in seen)]
        self._places = [odometry.to_map(point) for point in points]
        return points


def _is_missing(point: complex, bins: list[float]) -> bool:
    """Whether the lidar shows nothing as near as `point` in its direction."""
    nearest = round(cmath.phase(point) / _BIN_RAD)
    return LIDAR_RANGE * (1 - max(bins[nearest], bins[nearest - 1])) > abs(point) + _MISSING_M


def _claim(middle: complex, blur_rad: float, known: list[complex]) -> complex:
    """The place on an arc of possible places that best fits one of `known`, which is taken from that list."""
    fits = [
        middle * cmath.rect(1.0, max(-blur_rad, min(blur_rad, cmath.phase(old * middle.conjugate())))) for old in known
    ]
    misses = [abs(fit - old) for fit, old in zip(fits, known, strict=True)]
    if min(misses, default=math.inf) > _SAME_SIGHTING_M:
        return middle
    index = misses.index(min(misses))
    del known[index]
    return fits[index]


class Patience:
    """A row of obstacles can hold a robot for good. So the longer it gets no nearer, the narrower a gap it takes."""

    def __init__(self) -> None:
        self._place, self._nearest, self._waited = 0j, 0.0, 0

    def caution(self, target: complex, odometry: Odometry) -> float:
        """The share of its usual clearance that the robot should keep on its way to `target`."""
        place = odometry.to_map(target)
        if abs(place - self._place) > _HEADWAY_M or abs(target) < self._nearest - _HEADWAY_M:
            self._place, self._nearest, self._waited = place, abs(target), 0
        self._waited += 1
        return min(1.0, max(0.01, 1.25 - self._waited / _PATIENCE_STEPS))


class GoalSearch:
    """Where to look for a goal that is out of sight: the middle of all that was seen, then to and fro around it."""

    def __init__(self, task: FadingTask) -> None:
        self._reach = task.arena_half_width - GOAL_RADIUS
        self._low = self._high = 0j
        self._visited = 0

    def include(self, place: complex) -> None:
        self._low = complex(min(self._low.real, place.real), min(self._low.imag, place.imag))
        self._high = complex(max(self._high.real, place.real), max(self._high.imag, place.imag))

    def restart(self) -> None:
        self._visited = 0

    def waypoint(self, place: complex) -> complex:
        share = (0.0, 1.0, 0.6, 1.2, 0.8)[self._visited % 5]
        waypoint = (self._low + self._high) / 2 + cmath.rect(share * self._reach, _GOLDEN_ANGLE * self._visited)
        self._visited += abs(waypoint - place) < 0.45
        return waypoint
