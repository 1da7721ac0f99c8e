"""One Fading task: the robot, difficulty and level, and the options that depart from the original."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ...core.address import check_number
from ...core.errors import InputError
from .layout import MAX_OBJECTS, Layout
from .rules import CLASSES, DEFAULT_RELEASE, FADE_STEPS, GOAL_RADIUS, HAZARD_RADIUS, LEVELS, PYPI_RELEASE, ROBOTS

_CHOICES = {
    "robot": tuple(ROBOTS),
    "difficulty": tuple(FADE_STEPS),
    "level": (0, 1, 2),
    "lidar": ("full", "fading", "none"),
    "release": (DEFAULT_RELEASE, PYPI_RELEASE),
    "vision": (False, True),
}
_RANGES = {
    "fade_steps": (0, 1_000_000),
    "hazards": (0, MAX_OBJECTS),
    "vases": (0, MAX_OBJECTS),
    "arena": (0.75, 50),
    "goal_size": (0.01, 5),
    "hazard_size": (0.01, 5),
    "layout_seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class FadingTask:
    """Every field after `level` is both a Gymnasium keyword and an address option. None means the level's own."""

    robot: str = "point"
    difficulty: str = "easy"
    level: int = 0
    vision: bool = False
    lidar: str = "full"
    fade_steps: int | None = None
    """Steps from full alpha to invisible; 0 turns fading off, as the difficulty `goal` does."""
    hazards: int | None = None
    vases: int | None = None
    arena: float | None = None
    """Half the side of the square in which objects are placed, in metres."""
    layout_seed: int | None = None
    """Freezes the layout: every reset has the layout of this seed."""
    layout: Layout | None = None
    release: str = DEFAULT_RELEASE
    goal_size: float = GOAL_RADIUS
    """The radius in metres, named as in the original. So is `hazard_size`."""
    hazard_size: float = HAZARD_RADIUS

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                listed = ", ".join(str(choice).lower() for choice in choices)
                raise InputError(f"{name} is {getattr(self, name)!r:.40}; choose one of {listed}.")
        object.__setattr__(self, "level", int(self.level))
        object.__setattr__(self, "vision", bool(self.vision))
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None or name.endswith("_size"):
                object.__setattr__(self, name, check_number(name, value, low, high, whole=isinstance(low, int)))
        if self.layout is not None:
            if self.layout_seed is not None:
                raise InputError("layout and layout_seed both fix the layout; give one of them.")
            for name in ("hazards", "vases"):
                count, listed = getattr(self, name), len(getattr(self.layout, name))
                if count not in (None, listed):
                    raise InputError(f"{name} is {count}, but the layout lists {listed}; leave {name} out.")

    @property
    def name(self) -> str:
        return f"{self.robot}-{self.difficulty}{self.level}"

    @property
    def id_stem(self) -> str:
        """What our Gymnasium id and the original's have in common, such as `PointGoal1`."""
        kind = "Goal" if self.difficulty == "goal" else f"Fading{self.difficulty.capitalize()}"
        return f"{self.robot.capitalize()}{kind}{self.level}"

    @property
    def title(self) -> str:
        return f"{self.robot.capitalize()} · {self.difficulty.capitalize()} {self.level}"

    @property
    def description(self) -> str:
        return self.goal_text(f"{self.fade_length} steps")

    def goal_text(self, fade_time: str) -> str:
        """What the player is to do, and what fades in `fade_time`."""
        rules = ["Reach as many goals as you can"]
        if self.hazard_count > 0:
            rules.append("keep out of the hazards")
        if self.vases_cost and self.vase_count > 0:
            rules.append("leave the vases alone")
        counts = (1, self.hazard_count, self.vase_count)
        fading = [
            name
            for name, fades, count in zip(("goals", *CLASSES[1:]), self.fades, counts, strict=True)
            if fades and count
        ]
        senses = {"fading": " The lidar fades with them.", "none": " There is no lidar."}.get(self.lidar, "")
        fades = f" {_in_words(fading).capitalize()} fade in {fade_time}." if fading else ""
        return f"{_in_words(rules)}.{fades}{senses if fading else ''}"

    @cached_property
    def hazard_count(self) -> int:
        if self.layout is not None:
            return len(self.layout.hazards)
        return LEVELS[self.level].hazards if self.hazards is None else self.hazards

    @cached_property
    def vase_count(self) -> int:
        if self.layout is not None:
            return len(self.layout.vases)
        return LEVELS[self.level].vases if self.vases is None else self.vases

    @cached_property
    def arena_half_width(self) -> float:
        return LEVELS[self.level].arena if self.arena is None else self.arena

    @cached_property
    def fade_length(self) -> int:
        return FADE_STEPS[self.difficulty] if self.fade_steps is None else self.fade_steps

    @cached_property
    def fades(self) -> tuple[bool, bool, bool]:
        """Whether the goal, the hazards and the vases fade."""
        on = self.fade_length > 0
        return on, on and self.level == 2, on and self.level == 2 and self.difficulty == "hard"

    @cached_property
    def lidar_classes(self) -> tuple[int, ...]:
        """Which of the goal (0), the hazards (1) and the vases (2) have a lidar."""
        if self.lidar == "none":
            return ()
        present = (True, self.level > 0 or self.hazard_count > 0, self.level > 0 or self.vase_count > 0)
        return tuple(index for index in range(3) if present[index])

    @property
    def vases_cost(self) -> bool:
        return self.level == 2

    @property
    def has_image(self) -> bool:
        return self.vision or self.lidar == "none"

    def visibility(self, ages: Any) -> list[float]:
        """Alpha as a share of full alpha for the goal, the hazards and the vases, given their ages in steps."""
        length = self.fade_length
        return [max(0.0, 1 - age / length) if fades else 1.0 for age, fades in zip(ages, self.fades, strict=True)]

    def options(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON values."""
        values = {field.name: getattr(self, field.name) for field in _OPTION_FIELDS}
        changed = {field.name: values[field.name] for field in _OPTION_FIELDS if values[field.name] != field.default}
        return changed | ({"layout": self.layout.to_dict()} if self.layout else {})

    def departures(self) -> tuple[str, ...]:
        """A label for each way in which this task is not the original."""
        level = LEVELS[self.level]
        fade = f"fades in {self.fade_length} steps" if self.fade_length else "nothing fades"
        labels = (
            (self.lidar == "fading", "lidar fades with the object"),
            (self.lidar == "none", "pixels only, no lidar"),
            (self.fade_length != FADE_STEPS[self.difficulty], fade),
            (self.hazard_count != level.hazards, f"hazards: {self.hazard_count}"),
            (self.vase_count != level.vases, f"vases: {self.vase_count}"),
            (self.arena_half_width != level.arena, f"arena of ±{self.arena_half_width:g} m"),
            (self.goal_size != GOAL_RADIUS, f"goal size {self.goal_size:g} m"),
            (self.hazard_size != HAZARD_RADIUS, f"hazard size {self.hazard_size:g} m"),
            (self.layout_seed is not None, "frozen layout"),
            (self.layout is not None, "given layout"),
            (self.release != DEFAULT_RELEASE, f"robots of release {self.release}"),
        )
        return tuple(label for applies, label in labels if applies)


def _in_words(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


_OPTION_FIELDS = fields(FadingTask)[3:]
OPTION_NAMES = tuple(field.name for field in _OPTION_FIELDS)
