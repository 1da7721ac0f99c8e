"""A study's report: a row for each attempt, and people's scores beside agents'."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from .. import registry
from ..core.errors import InputError, at_place
from ..core.learning import Curve, EvalRequest
from ..core.learning.puzzles import auccess, success_curve
from ..core.progress import Progress, Work, finish
from ..core.run import Run
from ..core.sharing.cleaner import Cleaner
from ..core.system.files import make_folder, replacing
from ..core.system.inputs import note_written
from ..exchange.write.tables import as_text
from ..learning.evaluation import evaluate
from ..policies.host import PolicySpec, open_policy
from ..policies.loading import agent_entries
from ..policies.playing import play
from ..recordings.recording import Recording
from ..recordings.writer import write_recording
from . import results
from .design import Item, Study
from .intervals import Estimate, estimate

_COLUMNS = (
    *("participant", "scene", "seed", "practice", "position", "attempt", "outcome", "solved", "solved_in_the_end"),
    *("thinking_s", "playing_s", "elapsed_s", "ended_at", "return", "cost", "steps", "run"),
)
_SCORE_NAMES = ("solved_percent", "auccess", "return", "cost")


class SceneTally(NamedTuple):
    """How someone did at one scene. A game's return and cost are those of the best attempt, and 0 with none."""

    item: Item
    solved_at: int | None
    total_reward: float
    total_cost: float

    @classmethod
    def of(cls, item: Item, runs: Sequence[Run]) -> "SceneTally":
        solved_at = next((number for number, run in enumerate(runs, 1) if run.outcome == "solved"), None)
        best = max(runs, key=lambda run: run.total_reward, default=None)
        return cls(item, solved_at, best.total_reward if best else 0.0, best.total_cost if best else 0.0)


class StudyPlayer(NamedTuple):
    """`kind` is participant, people (all who have finished, together) or agent. Only people have `members`."""

    kind: str
    name: str
    tallies: list[SceneTally]
    members: Sequence["StudyPlayer"] = ()


@dataclass(frozen=True)
class Report:
    """`scores` are rows under `SCORE_COLUMNS`. `notes` say what a reader of them must know."""

    SCORE_COLUMNS = (
        *("kind", "name", "simulator", "scenes", *_SCORE_NAMES),
        *(f"{name}_{end}" for name in _SCORE_NAMES for end in ("low", "high")),
    )

    folder: Path
    scores: list[tuple[Any, ...]]
    curves: list[Curve]
    notes: list[str]

    @property
    def recording_path(self) -> Path:
        return self.folder / "attempts.playhead"


def reporting(study: Study, own_agents: Sequence[str] = ()) -> Work[Report]:
    """Writes the report's tables and its recording. Only one participant's runs are in memory at a time."""
    folders = results.participant_folders(study)
    if not folders:
        raise InputError(f"Nobody has taken {study.path.name} yet: {study.folder} holds no results. Use --participant.")
    standings = sorted(((results.read_standing(study, each), each) for each in folders), key=lambda pair: pair[1])
    folder, notes, cleaner = study.folder / "report", [], Cleaner(own_agents)
    rows: list[dict[str, Any]] = []
    players: list[StudyPlayer] = []
    for done, (standing, source) in enumerate(standings):
        yield Progress(done, len(standings), standing.participant)
        if any(player.name == standing.participant for player in players):
            raise InputError(f"{source} is a second folder of {standing.participant}'s. Move one of the two away.")
        players.append(_read_participant(study, standing, source, rows, notes))
    make_folder(folder)
    action_names = dict.fromkeys(name for row in rows for name in row if name not in _COLUMNS)
    columns = (*_COLUMNS, *action_names)
    _write_table(folder / "attempts.csv", columns, ([row.get(name) for name in columns] for row in rows))

    finishers = [player for player in players if len(player.tallies) == len(study.scenes)]
    if finishers:
        tallies = [each for player in finishers for each in player.tallies]
        players.append(StudyPlayer("people", "people", tallies, finishers))
    if late := [each.name for each in players if each.kind == "participant" and each not in finishers]:
        notes.append(f"Not finished, and so not among the people: {', '.join(late)}.")
    for agent in dict.fromkeys([*study.design.agents, *own_agents]):
        name = cleaner.agent(agent)
        players.append((yield from _agent_playing(study, agent, name, notes, is_own=agent in own_agents)))

    curves = [curve for player in players if (curve := _curve(study, player))]
    report = Report(folder, [row for player in players for row in _scores(player)], curves, notes)
    _write_table(folder / "scores.csv", Report.SCORE_COLUMNS, report.scores)
    points = ((c.facts["kind"], c.facts["agent"], int(x), y) for c in curves for x, y in zip(c.x, c.y, strict=True))
    _write_table(folder / "curves.csv", ("kind", "name", "attempts", "solved_percent"), points)
    runs = (run for _, source in standings for _, run in results.read_attempts(source))
    runs = map(cleaner.run, _with_earlier_work(runs, report.recording_path))
    write_recording(report.recording_path, runs, curves, force=True)
    return report


def _with_earlier_work(attempts: Iterable[Run], path: Path) -> Iterator[Run]:
    """The attempts with the names, notes and bookmarks that the last report's recording has, then its branches."""
    note_written(path)  # It is read here, but is no input: the report may replace it.
    with Recording.open(path, missing_ok=True) as earlier:
        for run in attempts:
            if (number := earlier.index_of(run.uid)) is not None:
                before = earlier.load(number)
                run.name, run.note = before.name, before.note or run.note
                run.markers = sorted(dict.fromkeys([*before.markers, *run.markers]), key=lambda marker: marker.frame)
            yield run
        for number in range(len(earlier)):
            if not results.is_attempt(earlier.summary(number).info):
                yield earlier.load(number)


def _read_participant(
    study: Study, standing: results.Standing, folder: Path, rows: list[dict[str, Any]], notes: list[str]
) -> StudyPlayer:
    """Adds to `rows` and `notes`. A scene is scored once it is solved, out of attempts or time, or left behind."""
    design, tallies = study.design, []
    by_place: dict[str, list[tuple[results.Attempt, Run]]] = {}
    for attempt, run in results.read_attempts(folder):
        by_place.setdefault(attempt.place, []).append((attempt, run))
    for index, item in enumerate(study.order_for(standing.participant)):
        made = by_place.get(item.place, [])
        tally = SceneTally.of(item, [run for _, run in made])
        is_late = index == standing.done and 0 < design.seconds <= standing.elapsed_s
        is_over = index < standing.done or tally.solved_at or len(made) >= design.attempts or is_late
        if is_over and not item.is_practice:
            tallies.append(tally)
        if any(run.spec.setup_json != item.spec.setup_json for _, run in made):
            notes.append(f"{item.name} has changed since {standing.participant} played it.")
        position = index + 1 - (0 if item.is_practice else len(study.practice))
        names = registry.build(item.spec).describe().action_names if item.is_puzzle and made else ()
        for attempt, run in made:
            cells = (
                *(standing.participant, item.name, run.seed, item.is_practice, position, attempt.number, run.outcome),
                *(run.outcome == "solved", tally.solved_at is not None),
                *(attempt.thinking_s, attempt.playing_s, attempt.elapsed_s, attempt.ended_at),
                *(run.total_reward, run.total_cost, len(run.steps), len(rows)),
            )
            action = zip((f"action_{name}" for name in names), run.actions.ravel().tolist(), strict=False)
            rows.append(dict(zip(_COLUMNS, cells, strict=True)) | dict(action))
    return StudyPlayer("participant", standing.participant, tallies)


def _agent_playing(study: Study, agent: str, name: str, notes: list[str], *, is_own: bool) -> Work[StudyPlayer]:
    """At a puzzle it has the participants' number of attempts. It plays a game once, on their seed."""
    tallies, labels = [], set()
    for done, item in enumerate(study.scenes):
        yield Progress(done, len(study.scenes), f"{name} plays {item.name}")
        if not is_own and all(entry.name != agent for entry in agent_entries(item.spec)):
            continue  # It is another simulator's.
        with at_place(study.path.name, item.place):
            runs = _agent_runs(study, item, agent)
        tallies.append(SceneTally.of(item, runs))
        labels.update(label for run in runs for label in run.labels)
    if labels:  # Such as that it searches with the simulator, which people cannot.
        notes.append(f"The runs of {name} are labelled: {'; '.join(sorted(labels))}.")
    return StudyPlayer("agent", name, tallies)


def _agent_runs(study: Study, item: Item, agent: str) -> list[Run]:
    if item.is_puzzle and registry.simulator(item.spec.simulator).benchmarks():
        runs: list[Run] = []
        options = {"attempts": study.design.attempts, "details": False}
        request = EvalRequest(item.address, agent, seed=item.seed, options=options)
        finish(evaluate(request), lambda progress: runs.extend(progress.partial or ()))
        return runs
    scene = registry.build(item.spec)
    with open_policy(PolicySpec(agent), scene) as player:
        if not item.is_puzzle:
            return [play(scene, player, item.seed)]
        # A puzzle is the same for every seed, which only moves the agent on to its next choice.
        return [play(scene, player, seed) for seed in range(study.design.attempts)]


def _scores(player: StudyPlayer) -> Iterator[tuple[Any, ...]]:
    """A row for each simulator, since their returns do not add up."""
    for simulator in dict.fromkeys(tally.item.spec.simulator for tally in player.tallies):
        own = _tallies_of(player, simulator)
        is_puzzle = all(tally.item.is_puzzle for tally in own)
        # People's scores vary from person to person, and one player's from scene to scene.
        samples = [_tallies_of(each, simulator) for each in player.members] or [[tally] for tally in own]
        columns = zip(*(_two_scores(sample, is_puzzle=is_puzzle) for sample in samples), strict=True)
        found = [estimate(values, is_percent=is_puzzle, are_means=bool(player.members)) for values in columns]
        blank = [Estimate(None, None, None)] * 2
        estimates = found + blank if is_puzzle else blank + found
        cells = (*(each.mean for each in estimates), *(end for each in estimates for end in (each.low, each.high)))
        yield (player.kind, player.name, simulator, len({tally.item.place for tally in own}), *cells)


def _tallies_of(player: StudyPlayer, simulator: str) -> list[SceneTally]:
    return [tally for tally in player.tallies if tally.item.spec.simulator == simulator]


def _two_scores(tallies: Sequence[SceneTally], *, is_puzzle: bool) -> tuple[float, float]:
    """The share solved and AUCCESS, or else the mean return and cost."""
    if is_puzzle:
        solved_at = [tally.solved_at for tally in tallies]
        return 100 * float(success_curve(solved_at)[-1]), auccess(solved_at)
    return fmean(tally.total_reward for tally in tallies), fmean(tally.total_cost for tally in tallies)


def _curve(study: Study, player: StudyPlayer) -> Curve | None:
    puzzles = [tally for tally in player.tallies if tally.item.is_puzzle]
    if not puzzles:
        return None
    solved_at, limit = [tally.solved_at for tally in puzzles], study.design.attempts
    facts = {"kind": player.kind, "agent": player.name, "auccess": auccess(solved_at), "attempts": limit}
    facts["tasks"] = len({tally.item.place for tally in puzzles})
    shares = tuple((100 * success_curve(solved_at)[1 : limit + 1]).tolist())
    return Curve(player.name, "attempts", "tasks solved (%)", tuple(map(float, range(1, limit + 1))), shares, facts)


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
