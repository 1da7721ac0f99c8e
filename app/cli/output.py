"""What commands print. Results go to standard output; progress, notes and users' own prints go to standard error."""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, TextIO, TypeVar

import typer
from rich.cells import cell_len

from ...sim.core.progress import Progress, Work, finish
from ..operations.calling import UserNote
from ..operations.encoding import encode, to_json_line

T = TypeVar("T")

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

_LOG_EVERY_S = 5.0

_real_stdout: list[TextIO] = []
_live_bars: list[Any] = []


@contextlib.contextmanager
def guarded_stdout() -> Iterator[None]:
    """While users' code runs in this process: what it prints, even from C, goes to standard error.

    The functions of this module still reach standard output.
    """
    if _real_stdout:
        yield
        return
    with contextlib.ExitStack() as stack:
        real = sys.stdout
        real.flush()
        if real is sys.__stdout__:
            copy = os.dup(1)
            real = stack.enter_context(os.fdopen(copy, "w", encoding=real.encoding, errors="backslashreplace"))
            os.dup2(2, 1)
            stack.callback(os.dup2, copy, 1)
            stack.callback(sys.stdout.flush)
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        _real_stdout.append(real)
        stack.callback(_real_stdout.clear)
        yield


def print_json(result: object) -> None:
    """Prints a result as one line of JSON."""
    _write(to_json_line(result))


def print_text(text: str) -> None:
    """One line of a result, for people."""
    _write(printable(text))


def print_note(text: str) -> None:
    """One line on standard error: a warning, or where a file went."""
    print(printable(text), file=sys.stderr, flush=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, a line per row, with nothing cut off. Numbers are set right, and None is left blank."""
    values = [list(row) for row in rows]
    lines = [list(headers), *([_cell(value) for value in row] for row in values)]
    columns = range(len(headers))
    widths = [max(cell_len(line[column]) for line in lines) for column in columns]
    is_numeric = [all(isinstance(encode(row[column]), int | float | None) for row in values) for column in columns]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, is_numeric, strict=True)]
        _write("  ".join(cells).rstrip())


def printable(text: str) -> str:
    """Text from a file must not steer the terminal, nor break a line."""
    return text if text.isprintable() else "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def run_work(title: str, work: Work[T], on_partial: Callable[[Any], object] | None = None) -> T:
    """Runs work in this process under a progress bar, prints its notes, and returns its result.

    Args:
        on_partial: Is called with each early result.
    """
    with guarded_stdout(), progress_bar(title) as show:
        return _run(work, show, on_partial)


def run_quick(work: Work[T], on_partial: Callable[[Any], object] | None = None) -> T:
    """Does what `run_work` does, for work that is too short for a progress bar."""
    return _run(work, show=lambda progress: None, on_partial=on_partial)


def run_mostly_quick(title: str, work: Work[T]) -> T:
    """Does what `run_work` does, but starts the bar, which is slow to import, only if the work reports progress."""
    with contextlib.ExitStack() as stack:
        start_bar = functools.cache(lambda: stack.enter_context(progress_bar(title)))
        return _run(work, show=lambda progress: start_bar()(progress), on_partial=None)


def _run(work: Work[T], show: Callable[[Progress], None], on_partial: Callable[[Any], object] | None) -> T:
    def report(progress: Progress) -> None:
        if isinstance(progress.partial, UserNote):
            print_note(progress.partial.text)
            return
        show(progress)
        if on_partial is not None and progress.partial is not None:
            on_partial(progress.partial)

    return finish(work, report)


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[Progress], None]]:
    """Yields a function that shows progress: a bar on a terminal, and else a plain line every few seconds."""
    if not sys.stderr.isatty():
        yield _progress_log(title)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[text]}", markup=False),
    )
    with bars.Progress(*columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(title), total=None, text="")
        _live_bars.append(bar)
        try:
            yield lambda now: bar.update(task, completed=now.done, total=now.total or None, text=printable(now.text))
        finally:
            _live_bars.remove(bar)


def _progress_log(title: str) -> Callable[[Progress], None]:
    logged_at = time.monotonic()

    def log(progress: Progress) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at >= _LOG_EVERY_S:
            logged_at = time.monotonic()
            share = f" {progress.done / progress.total:.0%}" if progress.total else ""
            print_note(f"{title}:{share} {progress.text}".rstrip())

    return log


def _write(line: str) -> None:
    stream = _real_stdout[0] if _real_stdout else sys.stdout
    if _live_bars and stream.isatty():
        _live_bars[-1].console.out(line, highlight=False)  # The same terminal: this keeps the line above the bar.
    else:
        print(line, file=stream, flush=True)


def _cell(value: object) -> str:
    plain = encode(value)
    if plain is None:
        return ""
    return f"{plain:.2f}" if isinstance(plain, float) else printable(str(plain))
