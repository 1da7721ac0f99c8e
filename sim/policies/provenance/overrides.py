"""The options that overrule what a policy's files say, and the caveats that then label its runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...core.address import check_option_names
from ...core.errors import InputError

_CHOICES = {"task": ("any",), "wrappers": ("skip",), "actions": ("rescale", "unchanged"), "memory": ("keep",)}


class Caveat(NamedTuple):
    """A way in which a policy plays otherwise than in training: a few words for a label, and a sentence."""

    label: str
    text: str


@dataclass(frozen=True)
class Overrides:
    """An agent's options.

    Attributes:
        is_deterministic: None leaves it to the kind of file.
        normaliser_path: The user's choice of file. With `is_raw`, the user wants no normaliser.
        actions: "rescale", "unchanged", or "" to go by the files.
        keeps_memory: Whether the recurrent state is reported with each action.
    """

    is_deterministic: bool | None = None
    normaliser_path: Path | None = None
    is_raw: bool = False
    plays_any_task: bool = False
    skips_wrappers: bool = False
    actions: str = ""
    keeps_memory: bool = False

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> Self:
        check_option_names(options, ("deterministic", "normalizer", *_CHOICES))
        is_deterministic = options.get("deterministic")
        if "deterministic" in options and is_deterministic not in (True, False):
            raise InputError(f"The option deterministic is {is_deterministic!r}. It must be true or false.")
        for name, choices in _CHOICES.items():
            if name in options and options[name] not in choices:
                raise InputError(f"The option {name} is {options[name]!r:.40}. It must be {' or '.join(choices)}.")
        normaliser = str(options.get("normalizer", ""))
        is_raw = normaliser.lower() == "none"
        return cls(
            None if is_deterministic is None else bool(is_deterministic),
            Path(normaliser).expanduser() if normaliser and not is_raw else None,
            is_raw,
            "task" in options,
            "wrappers" in options,
            options.get("actions", ""),
            "memory" in options,
        )

    @property
    def chooses_normaliser(self) -> bool:
        return self.is_raw or self.normaliser_path is not None
