"""A hosted environment in the window: pushing its bodies, and taking over with sliders, buttons or keys."""

from collections.abc import Callable

from ....sim import registry
from ...plugin import Command, Context, Kit


def _compose_address(ctx: Context, title: str, address: str, accept: Callable[[str], object]) -> None:
    from .address_dialog import EnvironmentDialog

    ctx.ask(EnvironmentDialog(title, address, accept))


def _open_environment(ctx: Context) -> None:
    def open_typed(address: str) -> None:
        registry.trust_typed(address)
        ctx.open_scene(address)

    viewer = ctx.bench.viewer
    _compose_address(ctx, "Your environment", viewer.run.spec.address if viewer.has_scene else "", open_typed)


KIT = Kit(
    f"{__name__}.tool:EnvironmentTool",
    title="Environments",
    commands=[Command("environment.compose", "", _compose_address, menu="")],
    new_scene=Command("gym.open", "Your environment…", _open_environment, icon="plus", menu="File", group="open"),
    gestures={
        "Drag a body": "Push it",
        "Drag a slider": "Take over, and play on until a pause",
        "W, A, S, D": "Act while held: move the first two numbers of the action, or go that way",
        "1 to 9": "Take that one of the actions on the buttons",
    },
)
