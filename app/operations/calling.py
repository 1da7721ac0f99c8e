"""What all operations share: the kinds of field in a request, the guard of their inputs, and notes for the user."""

import contextlib
import contextvars
import dataclasses
import enum
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from ...sim.core.address import join_options
from ...sim.core.progress import Progress, Work
from ...sim.core.system import confinement
from ...sim.core.system.inputs import guarding_inputs, note_input
from ...sim.core.system.named_files import note_address, note_agent
from .encoding import JsonValue

Request = TypeVar("Request")
Result = TypeVar("Result")


class Role(enum.Enum):
    """What a request's field names outside the request. It goes in the field's `Annotated` type."""

    INPUT = "a file or folder that is read"
    OUTPUT = "a file or folder that is written"
    ADDRESS = "a scene, which may be a file, and whose options may name files"
    AGENT = "an agent, which may be a file, a folder or the user's code"


InputPath = Annotated[Path, Role.INPUT]
OutputPath = Annotated[Path, Role.OUTPUT]
Address = Annotated[str, Role.ADDRESS]
AgentName = Annotated[str, Role.AGENT]
Options = Annotated[Mapping[str, JsonValue], Role.ADDRESS]  # They may name files, as those of an address do.


@dataclass(frozen=True)
class UserNote:
    """A sentence for the user that is no part of the result: a warning, or where a file went."""

    text: str


def note(text: str) -> Progress:
    """Makes what an operation yields to tell the user `text`. It says nothing of how far the work is."""
    return Progress(partial=UserNote(text))


def operation(function: Callable[[Request], Work[Result]]) -> Callable[[Request], Work[Result]]:
    """Makes a generator function an operation: none of its outputs can replace a file that it names or reads."""

    def guarded(request: Request) -> Work[Result]:
        with guarding_inputs():
            _note_inputs(request)
            return (yield from function(request))

    @functools.wraps(function)
    def start(request: Request) -> Work[Result]:
        return (yield from _in_own_context(guarded(request)))

    return start


def named_by(request: Any) -> Iterator[tuple[Role, str]]:
    """Lists the paths, addresses and agents in a request, each with its role. Empty fields are left out."""
    for field in dataclasses.fields(request):
        roles = list(_roles_in(field.type))
        if not roles:
            continue
        value = getattr(request, field.name)
        if value and isinstance(value, Mapping):
            value = join_options("", value)
        values = value if isinstance(value, list | tuple) else [value]
        for role in roles:
            yield from ((role, str(each)) for each in values if each)


def _roles_in(annotation: Any) -> Iterator[Role]:
    """Finds the roles anywhere in a type, so that `AgentName | None` and `tuple[AgentName, ...]` have theirs."""
    if isinstance(annotation, Role):
        yield annotation
    for part in get_args(annotation):
        yield from _roles_in(part)


def _note_inputs(request: Any) -> None:
    for role, name in named_by(request):
        if role in (Role.INPUT, Role.OUTPUT):
            confinement.check_named(name)  # Before any work, which would end in the same refusal.
        if role is Role.INPUT:
            note_input(Path(name))
        elif role is Role.ADDRESS:
            note_address(name)
        elif role is Role.AGENT:
            note_agent(name)


def _in_own_context(work: Work[Result]) -> Work[Result]:
    """Runs work with context variables of its own. Otherwise its guard would bind the caller between two yields."""
    context = contextvars.copy_context()
    with contextlib.ExitStack() as stack:
        stack.callback(context.run, work.close)
        while True:
            try:
                progress = context.run(next, work)
            except StopIteration as stop:
                return stop.value
            yield progress


def relaying(work: Work[Result], take: Callable[[Any], object]) -> Work[Result]:
    """Runs other work, and hands each of its early results to `take`. What that returns, if anything, is passed on."""
    with contextlib.closing(work):
        while True:
            try:
                progress = next(work)
            except StopIteration as stop:
                return stop.value
            if progress.partial is None or isinstance(progress.partial, UserNote):
                yield progress
            else:
                yield dataclasses.replace(progress, partial=take(progress.partial))


def ending_with(work: Work[Result], wrap_up: Callable[[], Sequence[Progress]]) -> Work[Result]:
    """Runs work, then calls `wrap_up` however the work ended, and yields what that returns.

    It stands for a `finally` that has something to say, where a `yield` would be an error once the caller has gone.
    """
    try:
        result = yield from work
    except GeneratorExit:
        wrap_up()
        raise
    except BaseException:
        yield from wrap_up()
        raise
    yield from wrap_up()
    return result
