"""What every operation promises a caller that is no command: guarded inputs, plain data, and silence."""

import dataclasses
import importlib
import pkgutil
import typing
from pathlib import Path

import msgspec
import pytest
from playhead.app import operations
from playhead.app.operations import encoding, evaluating, playing
from playhead.app.operations.calling import Role, UserNote, named_by
from playhead.app.operations.debug import answering, branching, cases, hunting
from playhead.sim import AgentError, InputError, open_file, play, write_recording
from playhead.sim.core.progress import finish
from playhead.sim.core.system.inputs import check_not_input
from playhead.sim.recordings.file.summary import RunSummary

TIRED = """
steps = []
def act(observation):
    steps.append(1)
    assert len(steps) < 3, "tired"
    return [2, 2]
"""
GAMES = Path("games.playhead")
OUT = Path("out.playhead")


@pytest.fixture(autouse=True)
def games(tmp_path, monkeypatch, own_home):
    monkeypatch.chdir(tmp_path)
    write_recording(GAMES, [play("stacky/random", "random", 3)])


def all_operations():
    for found in pkgutil.walk_packages(operations.__path__, f"{operations.__name__}."):
        for value in vars(importlib.import_module(found.name)).values():
            is_wrapped_here = hasattr(value, "__wrapped__") and value.__module__ == found.name
            if is_wrapped_here and "request" in (hints := typing.get_type_hints(value)):
                yield value, hints["request"]


def test_every_request_is_frozen_has_only_keywords_and_gives_each_path_a_role():
    found = list(all_operations())
    assert {"run_episodes", "whatif", "evaluate", "train"} <= {function.__name__ for function, _ in found}
    for _, request in found:
        assert request.__dataclass_params__.frozen and request.__doc__
        for field in dataclasses.fields(request):
            assert field.kw_only
            assert field.type not in (Path, Path | None), f"{request.__name__}.{field.name} needs a role"


@pytest.mark.parametrize("record", [evaluating.EvaluationRequest, evaluating.Evaluation, answering.WhatifResult])
def test_a_schema_can_be_made_with_every_field_and_the_words_on_them(record):
    schema = msgspec.json.schema(record, schema_hook=lambda kind: {Path: {"type": "string"}}[kind])
    own = schema["$defs"][record.__name__]
    assert list(own["properties"]) == [field.name for field in dataclasses.fields(record)]
    assert own["description"].startswith(record.__doc__.splitlines()[0])


def test_a_request_is_made_from_json_and_says_what_it_names():
    given = {"file": "a.playhead", "frame": 3, "agent": "mine.py:act", "output": "b.playhead"}
    request = msgspec.convert(given, branching.BranchRequest, dec_hook=lambda kind, text: kind(text))
    assert list(named_by(request)) == [
        (Role.INPUT, "a.playhead"),
        (Role.AGENT, "mine.py:act"),
        (Role.OUTPUT, "b.playhead"),
    ]


def test_no_output_replaces_a_file_that_the_request_names():
    Path("weights.txt").write_text("kept")
    request = playing.RunRequest(
        address="stacky/random", agent="mine:Policy,weights=weights.txt", output=Path("weights.txt"), force=True
    )
    with pytest.raises(InputError, match="is an input"):
        finish(playing.run_episodes(request))
    scoring = evaluating.EvaluationRequest(
        setup="stacky/random", agents=("random",), options={"x": "weights.txt"}, output=Path("weights.txt"), force=True
    )
    with pytest.raises(InputError, match="is an input"):
        finish(evaluating.evaluate(scoring))
    assert Path("weights.txt").read_text() == "kept"


def test_an_operation_under_way_does_not_guard_its_inputs_from_its_caller():
    work = answering.whatif(answering.WhatifRequest(file=GAMES))
    next(work)
    check_not_input(GAMES)
    with pytest.raises(InputError, match="is an input"):
        finish(cases.keep(cases.KeepRequest(file=GAMES, frame=1, expect="cost<=0", output=GAMES, force=True)))
    work.close()


@pytest.mark.parametrize(
    "start",
    [
        lambda agent: playing.run_episodes(playing.RunRequest(address="stacky/random", agent=agent, output=OUT)),
        lambda agent: branching.branch(branching.BranchRequest(file=GAMES, frame=0, agent=agent, output=OUT)),
        lambda agent: hunting.hunt(hunting.HuntRequest(address="stacky/random", agent=agent, output=OUT, tries=1)),
        lambda agent: evaluating.evaluate(
            evaluating.EvaluationRequest(setup="stacky/random", agents=(agent,), output=OUT)
        ),
    ],
    ids=["run", "branch", "hunt", "eval"],
)
def test_the_run_that_broke_an_agent_is_saved_and_reported_before_the_error(start, capfd):
    Path("tired.py").write_text(TIRED)
    early = []
    with pytest.raises(AgentError, match="tired"):
        finish(start("tired.py:act"), lambda progress: early.append(progress.partial))
    assert isinstance(early[-1], RunSummary | hunting.HuntResult | evaluating.Evaluation)
    with open_file(OUT) as recording:
        run = recording.load(len(recording) - 1)
    assert "tired" in run.info["error"]
    assert [marker.frame for marker in run.markers if marker.kind == "agent_error"] == [2]
    assert capfd.readouterr().out == ""


def test_a_check_that_is_abandoned_still_saves_its_failures_and_a_true_report():
    for name in "ab":
        finish(cases.keep(cases.KeepRequest(file=GAMES, frame=1, expect="return>999", output=Path(f"c/{name}"))))
    request = cases.CheckRequest(path=Path("c"), agent="random", junit=Path("report.xml"), output=OUT)
    work = cases.check(request)
    first = next(progress.partial for progress in work if progress.partial is not None)
    work.close()
    assert list(encoding.encode(first)) == ["case", "ok", "text", "labels"]
    assert [run.name for run in open_file(OUT)] == ["a"]
    assert 'tests="2" failures="1" errors="1"' in Path("report.xml").read_text()

    early = []
    result = finish(cases.check(dataclasses.replace(request, output=None, saves_failed=False)), early.append)
    assert (result.failed, result.recording) == (2, None)
    assert not any(isinstance(progress.partial, UserNote) for progress in early)
