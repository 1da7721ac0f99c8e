"""The commands for hunts and cases. Each loads its dialog when it is run, so that the window starts sooner."""

import functools

from ....sim import registry
from ...plugin import Command, Context
from ...plugin.parts import has_run


def _keep(ctx: Context) -> None:
    from .cases import keep_here

    keep_here(ctx)


def _hunt(ctx: Context) -> None:
    from .hunting import HuntDialog

    ctx.ask(HuntDialog(ctx))


def _confirm(ctx: Context) -> None:
    from .confirming import ConfirmDialog

    ctx.ask(ConfirmDialog(ctx))


def _check(ctx: Context) -> None:
    from .cases import CheckDialog

    ctx.ask(CheckDialog(ctx))


def _has_original(ctx: Context) -> bool:
    """Whether the shown run's scene was rebuilt from a package that Playhead can play."""
    if not has_run(ctx):
        return False
    spec = ctx.bench.viewer.run.spec
    return registry.simulators()[spec.simulator].original(spec) is not None


_why = functools.partial(Command, menu="Debug", group="why", when=has_run)
COMMANDS = (
    _why("why.keep", "Keep as a case…", _keep, icon="thumbtack"),
    _why("why.hunt", "Hunt for failures…", _hunt, icon="crosshairs"),
    _why("why.confirm", "Confirm on the original…", _confirm, icon="check-double", when=_has_original),
    _why("why.check", "Check an agent on cases…", _check, icon="list-check"),
)
