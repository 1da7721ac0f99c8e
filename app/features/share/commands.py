"""The Share command."""

from collections.abc import Sequence

from ...plugin import Command, Context


def _share(ctx: Context, numbers: Sequence[int] | None = None) -> None:
    from .dialog import ShareDialog

    if numbers is None or ctx.bench.viewer.run_number in numbers:
        ctx.bench.inquiry.keep_evidence()  # An answer that is on show goes with its run.
    ctx.ask(ShareDialog(ctx, numbers))


COMMANDS = (
    Command(
        "file.share",
        "Share…",
        _share,
        "Ctrl+Shift+E",
        "share-nodes",
        menu="File",
        group="save",
        when=lambda ctx: len(ctx.bench.viewer.recording),
    ),
)
