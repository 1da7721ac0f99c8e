"""How `inspect` prints one moment of a run, and its events."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .output import print_text

if TYPE_CHECKING:
    from ..operations.files.moments import InspectedMoment, RunEvent

_MOST_NUMBERS = 64


def print_event(event: "RunEvent") -> None:
    frames = str(event.frame) if event.last_frame is None else f"{event.frame}-{event.last_frame}"
    print_text(f"  frame {frames:>9}  {event.text or event.note}")


def print_moment(moment: "InspectedMoment") -> None:
    print_text(f"Run {moment.run}, frame {moment.frame}")
    if moment.step is None:
        print_text("No step starts here.")
    else:
        earned = f"reward {_shown(moment.reward)}, cost {_shown(moment.cost)}"
        print_text(f"Step {moment.step}, by {moment.actor}: {earned}")
        numbers = np.array(moment.action, object).ravel().tolist()
        is_named = len(numbers) == len(moment.action_names)
        _print_part("Action", dict(zip(moment.action_names, numbers, strict=True)) if is_named else {"": numbers})
    _print_part("Observation", moment.observation)
    _print_part("Extras", moment.extras)
    states = {
        each.name: ", ".join(f"{name} {_shown(value)}" for name, value in each.state.items()) for each in moment.objects
    }
    _print_part("Objects", states)
    _print_part("Edits that `branch --edit` takes", dict(usage.split(": ", 1) for usage in moment.edits))


def _print_part(title: str, values: Mapping[str, Any]) -> None:
    """Prints a heading, and under it a line for each name. With no values it prints nothing."""
    if not values:
        return
    print_text(title)
    width = max(map(len, values))
    for name, value in values.items():
        print_text(f"  {name:<{width}}  {_shown(value)}".rstrip())


def _shown(value: Any) -> str:
    """Writes a text, a number or a few numbers. Of many, it gives the shape."""
    if isinstance(value, list):
        numbers = np.array(value, object)
        if numbers.size > _MOST_NUMBERS:
            return f"{' x '.join(map(str, numbers.shape))} numbers, which --json gives"
        return " ".join(map(_shown, numbers.ravel().tolist()))
    if value is None:  # A number that is not finite.
        return "nan"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
