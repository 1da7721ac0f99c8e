"""What a run stores of its environment, so that it can be shown where the environment is not installed."""

import math
from typing import Any

import msgspec

from ..core.address import SceneSpec
from ..core.errors import InputError
from .source import Source

SIMULATOR_NAME = "gym"


class ModelFacts(msgspec.Struct, frozen=True, omit_defaults=True):
    """A MuJoCo model's parts, in lists by their ids. A body or a geom with no name has the empty text."""

    actuator_names: list[str]
    body_names: list[str]
    body_masses_kg: list[float]
    body_roots: list[int]
    geom_names: list[str]
    geom_types: list[int]
    geom_bodies: list[int]
    geom_frictions: list[float]
    geom_priorities: list[int]
    driven_joints: list[int] = []  # Those that an actuator moves directly.
    body_quaternions: list[list[float]] = []  # In the parent's frame, with every joint at rest.


class Facts(msgspec.Struct, frozen=True, omit_defaults=True):
    """An environment as it was after a reset with the seed 0. `guest/describing.py` gathers this.

    Attributes:
        action_space, observation_space: As `guest/spaces.py` describes them.
        env_id: Its id in Gymnasium's registry, or "". A factory's environment has the id of what it wraps.
        classes: The class of the unwrapped environment and then its bases, each as "module:Class".
        max_steps: Its time limit, or 0 if it states none.
        observation_parts: The name and the size of each stretch of the flattened observation.
        model: None for an environment without MuJoCo.
        has_pictures: Whether runs keep its `rgb_array` frames.
        needs_render_mode: Whether it gives those only if it is made with `render_mode`.
        picture_problem: Why it gives none although it offers them, or "".
        code_checksum: Of the user's own modules.
        is_recorded: Whether these facts come from a recording of somebody's own loop, and not from hosting.
        obstacle: Why a recorded environment cannot be made again and what to do, or "".
        versions: Those of Python and of the packages that it ran on.
    """

    action_space: dict[str, Any]
    observation_space: dict[str, Any]
    frame_s: float
    env_id: str = ""
    classes: list[str] = []
    max_steps: int = 0
    action_names: list[str] = []
    observation_parts: list[tuple[str, int]] = []
    model: ModelFacts | None = None
    cameras: list[str] = []
    has_cost: bool = False
    has_pictures: bool = False
    needs_render_mode: bool = False
    picture_problem: str = ""
    code_checksum: int = 0
    is_recorded: bool = False
    obstacle: str = ""
    versions: dict[str, str] = {}


class GymSetup(msgspec.Struct, frozen=True, omit_defaults=True):
    """A spec's `setup`. An address resolves to one with no facts, since finding those out runs code."""

    source: Source
    facts: Facts | None = None

    def spec(self, address: str) -> SceneSpec:
        return SceneSpec.of(SIMULATOR_NAME, address, msgspec.to_builtins(self))


def setup_of(spec: SceneSpec) -> GymSetup:
    """Reads a spec, which may come from a damaged file."""
    try:
        setup = msgspec.convert(spec.setup, GymSetup)
    except msgspec.ValidationError as error:
        raise damaged(spec, error) from None
    if setup.facts is not None and not 0 < setup.facts.frame_s < math.inf:
        raise damaged(spec, "its frames have no length")
    return setup


def damaged(spec: SceneSpec, cause: object) -> InputError:
    """The error for a spec that cannot be read."""
    return InputError(f"The stored scene {spec.address} is damaged ({cause}). Use another copy of the file.")
