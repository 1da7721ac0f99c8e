"""Which trainings or agents are seeds of one method, and short names that tell methods apart."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from ...core.address import COMMON_STEMS, shared_agent_name, split_options
from ...core.errors import InputError
from ...core.privacy.fields import numbered
from ...core.privacy.secrets import without_secrets
from ...policies.loading import AGENT_FILE_SUFFIXES

# As in seed0, seed=42 and ppo_s1. CleanRL ends a name with the seed and the time.
_SEED = re.compile(r"[-_. ,]?seeds?[-_= ]?[0-9]+|(?:^|[-_. ])s[0-9]+(?=$|[-_ ])|__[0-9]+__[0-9]{9,}$", re.IGNORECASE)
_TIME = re.compile(r"[-_ ]?(?:20[0-9]{2}(?:[-_][0-9]{2}){2,5}|20[0-9]{6}[-_T][0-9]{4,6})")
_TASK = re.compile(r"(?<=.)-\{[\w-]+\}|^[\w-]+-v[0-9]+__(?=.)")
_LAST_NUMBER = re.compile(r"(.*?)([-_ ]?)([0-9]{1,10})")


@dataclass(frozen=True)
class MethodMember:
    """A training or an agent, which may be one of a method's seeds.

    Attributes:
        parts: Its folders and its name.
        source: The number of the file or folder that it came from, among those that the user gave.
        seed, settings: What its files record, if anything.
    """

    parts: tuple[str, ...]
    source: int = 0
    seed: int | None = None
    settings: Mapping[str, object] = field(default_factory=dict)


def agent_member(agent: str) -> MethodMember:
    """An agent as its folders and its name, with no interpreter, no secret and no file ending."""
    shared, comma, options = shared_agent_name(agent).partition(",")
    path = PureWindowsPath(split_options(agent)[0])  # It takes both kinds of slash, and recordings travel.
    parts = [*path.parts[:-1], shared]
    if path.suffix.lower() in AGENT_FILE_SUFFIXES:
        parts[-1] = path.stem
        if path.stem in COMMON_STEMS and path.parent.name:
            parts[-2:] = [path.parent.name if path.stem == "model" else f"{path.parent.name}/{path.stem}"]
    parts[-1] += comma + options
    return MethodMember(tuple(parts))


def agent_labels(agents: Sequence[str]) -> dict[str, str]:
    """Labels agents as charts label methods: by the shortest telling end of each path, with no file ending."""
    distinct = list(dict.fromkeys(agents))
    return dict(zip(distinct, _shortest_names([agent_member(each).parts for each in distinct]), strict=True))


def methods_of(
    members: Sequence[MethodMember], labels: Sequence[str], notes: list[str], *, by_number: bool
) -> list[str]:
    """The name of each member's method. Members are of one method if their names differ only in a seed.

    Args:
        labels: The user's names: one for each member, each method or each source. Those of one name are one method.
        notes: Gains a sentence on each group that was made, or could not be.
        by_number: Whether a plain number, as in ppo_1 and ppo_2, may be a seed. Among checkpoints it is a step.
    """
    if len(labels) == len(members):
        return list(labels)
    keys = [_without_seed(member.parts) for member in members]
    if by_number:
        keys = _without_counting(members, keys)
    own_notes: list[str] = []
    groups = _agreeing_groups(members, keys, own_notes)
    names = _shortest_names([keys[group[0]] if len(group) > 1 else members[group[0]].parts for group in groups])
    names = _without_shared_task(names)
    if len(labels) == len(groups):
        names = list(labels)
    elif labels and len(labels) == len({member.source for member in members}) and _are_numbered_by_source(members):
        sources = sorted({member.source for member in members})
        return [labels[sources.index(member.source)] for member in members]
    elif labels:
        raise InputError(f"Give one --label for each of these, in order: {', '.join(names)}.")
    for name, group in zip(names, groups, strict=True):
        if len(group) > 1:
            own_names = _shortest_names([members[at].parts for at in group])
            notes.append(f"Taken as seeds of {name}: {', '.join(own_names)}.")
    notes += own_notes
    name_at = {at: name for name, group in zip(names, groups, strict=True) for at in group}
    return [name_at[at] for at in range(len(members))]


def _are_numbered_by_source(members: Sequence[MethodMember]) -> bool:
    """Whether the trainings in each source differ only in a folder that is a number, as ppo/42 and ppo/123 do."""
    shapes = {(each.source, *("" if part.isdecimal() else part for part in each.parts)) for each in members}
    return len(shapes) == len({member.source for member in members})


def _without_shared_task(names: list[str]) -> list[str]:
    """Takes out the task that OmniSafe and CleanRL put in each name, if it is the same in all."""
    tasks = {match[0] if (match := _TASK.search(name)) else "" for name in names}
    return [_TASK.sub("", name, count=1) for name in names] if len(tasks) == 1 else names


def _without_seed(parts: tuple[str, ...]) -> tuple[str, ...]:
    """A path without what calls itself a seed, and without the time at which that seed was started."""
    if not any(map(_SEED.search, parts)):
        return parts
    return tuple(_TIME.sub("", _SEED.sub("", part)).strip("-_. ") for part in parts)


def _without_counting(members: Sequence[MethodMember], keys: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Takes off the numbers that end a name and count trainings. Those of hidden_64 and hidden_128 stay."""
    keys = list(keys)
    for depth in range(1, max(map(len, keys)) + 1):
        families: dict[tuple[str, ...], list[tuple[int, re.Match[str]]]] = defaultdict(list)
        for at, key in enumerate(keys):
            is_open = key == members[at].parts and depth <= len(key)
            if is_open and (match := _LAST_NUMBER.fullmatch(key[-depth])):
                families[(*key[:-depth], match[1], *key[len(key) - depth + 1 :])].append((at, match))
        for key, family in families.items():
            if len(family) > 1 and _are_seeds([(members[at], match) for at, match in family]):
                for at, _ in family:
                    keys[at] = key
    return keys


def _are_seeds(family: Sequence[tuple[MethodMember, re.Match[str]]]) -> bool:
    """Whether the numbers are the seeds that the files record, or else stand apart and count up from 0 or 1."""
    if all(member.seed == int(match[3]) for member, match in family):
        return True
    seeds = [member.seed for member, _ in family if member.seed is not None]
    if len(set(seeds)) < len(seeds) or not all(match[2] or not match[1] for _, match in family):
        return False
    if any(re.search(r"[0-9]e$", match[1]) for _, match in family):  # As in lr_1e-1.
        return False
    numbers = sorted(int(match[3]) for _, match in family)
    return numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _agreeing_groups(members: Sequence[MethodMember], keys: Sequence[Hashable], notes: list[str]) -> list[list[int]]:
    """The members of each key, by number. Those whose files record different settings stay apart."""
    by_key: dict[Hashable, list[int]] = defaultdict(list)
    for at, key in enumerate(keys):
        by_key[key].append(at)
    groups = []
    for group in by_key.values():
        values: dict[str, set[str]] = defaultdict(set)
        for at in group:
            for name, value in members[at].settings.items():
                values[name].add(repr(value))
        if differing := [name for name, own in values.items() if len(own) > 1]:
            names = ", ".join(_shortest_names([members[at].parts for at in group]))
            notes.append(f"Not taken as seeds of one method, since their {differing[0]} differs: {names}.")
            groups += [[at] for at in group]
        else:
            groups.append(group)
    return groups


def _shortest_names(paths: Sequence[tuple[str, ...]]) -> list[str]:
    """The last part of each path, and as many before it as tell it from the others. Equal ones are numbered."""
    paths = [tuple(part for part in path if part.strip("/\\")) for path in paths]
    names: list[str] = []
    for path in paths:
        others = [other for other in paths if other != path]
        depth = 1
        while depth < len(path) and any(other[-depth:] == path[-depth:] for other in others):
            depth += 1
        while depth < len(path) and path[-depth].isdecimal():  # A number alone says nothing.
            depth += 1
        names.append(numbered(without_secrets("/".join(path[-depth:])) or "agent", names))
    return names
