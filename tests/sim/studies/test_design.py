import collections
import contextlib
import shutil
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from places import STORED_FORMATS
from playhead.sim.core.errors import InputError
from playhead.sim.studies.design import Design, read_study
from playhead.sim.studies.results import folder_of, participant_id
from studies import NUDGE, OTHER_NUDGE, write_study

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "study.toml"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"attempts": 0}, '"attempts" is 0; give a whole number from 1 to 100'),
        ({"seconds": "2:00"}, '"seconds" is "2:00"; give a number from 0 to 86400'),
        ({"order": "random"}, '"order" is "random"; give one of fixed, shuffled'),
        ({"atempts": 3}, 'unknown key "atempts"; did you mean "attempts"?'),
        ({"scenes": []}, '"scenes" is []; give a [list] of 1 to 1,000 addresses'),
        ({"scenes": [NUDGE] * 1001}, "give a [list] of 1 to 1,000 addresses"),
        ({"scenes": [NUDGE, 3]}, "scenes[1] is 3; give a name in quotes"),
        (
            {"scenes": [NUDGE, "phyre/levr:000"]},
            "scenes[1]: Unknown address 'phyre/levr:000'. Nearest: phyre/lever",
        ),
        ({"scenes": ["gone.json"]}, "scenes[0]: There is no file"),
        ({"practice": [NUDGE]}, f"scenes[0]: {NUDGE} is the same puzzle as practice[0]"),
        ({"agents": ["os:getcwd"]}, "agents[0]: Unknown built-in agent 'os:getcwd'"),
        ({"version": 2}, "Update Playhead"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, keys, words):
    with pytest.raises(InputError, match=r"study\.toml") as refusal:
        read_study(write_study(tmp_path, **{"scenes": [NUDGE], **keys}))
    assert words in str(refusal.value)


def test_all_mistakes_are_told_at_once_and_bad_toml_by_its_line(tmp_path):
    path = write_study(tmp_path, scenes=["stacky/nope", NUDGE], attempts=-1, theme="blue")
    with pytest.raises(InputError, match=r'3 mistakes. \(1\) "attempts".*\(2\) "theme".*\(3\) scenes\[0\]'):
        read_study(path)
    path.write_text('format = "playhead-study"\nversion = 1\norder = shuffled\n')
    with pytest.raises(InputError, match="line 3"):
        read_study(path)


_LEAVES = st.integers() | st.floats() | st.booleans() | st.text(max_size=8) | st.dates() | st.just(OTHER_NUDGE)
_VALUES = st.recursive(_LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner))


@given(key=st.sampled_from(Design.__struct_fields__), value=_VALUES)
def test_any_value_is_taken_as_it_is_or_refused_by_its_key(tmp_path, key, value):
    try:
        study = read_study(write_study(tmp_path, **{"scenes": [NUDGE], key: value}))
    except InputError as error:
        assert key in str(error).partition("study.toml")[2]
    else:
        assert getattr(study.design, key) == value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_is_the_same_study(tmp_path, encoding):
    text = EXAMPLE.read_text(encoding="utf-8").replace("Thank you.", "Merci, c'était très bien.")
    (tmp_path / "clean.toml").write_text(text, encoding="utf-8")
    (tmp_path / "saved.toml").write_text(text, encoding=encoding, newline="\r\n")
    assert read_study(tmp_path / "saved.toml").design == read_study(tmp_path / "clean.toml").design


def test_a_scene_file_is_found_beside_the_study_and_a_game_listed_again_gets_a_new_seed(tmp_path):
    shutil.copy(STORED_FORMATS / "puzzle-v1.json", tmp_path / "mine.json")
    study = read_study(write_study(tmp_path, scenes=["mine.json", "stacky/random", "stacky/random"], seed=7))
    assert [(item.is_puzzle, item.seed) for item in study.scenes] == [(True, 7), (False, 8), (False, 9)]


def test_a_shuffle_keeps_the_practice_first_and_makes_every_order_as_likely(tmp_path):
    study = read_study(write_study(tmp_path, practice=[NUDGE], scenes=["stacky/random"] * 3, order="shuffled"))
    orders = collections.Counter(tuple(item.place for item in study.order_for(f"P{n}")) for n in range(600))
    assert {order[0] for order in orders} == {"practice[0]"}
    assert len(orders) == 6 and all(70 < count < 130 for count in orders.values())  # 100, give or take 9.


@given(st.text(max_size=120) | st.sampled_from(["../x", "CON", "a/b", "..", "𠀀" * 100, "=1+1"]))
def test_any_id_is_refused_or_gets_a_folder_of_its_own(tmp_path, text):
    study = read_study(write_study(tmp_path, scenes=[NUDGE]))
    with contextlib.suppress(InputError):
        participant = participant_id(text)
        folder = folder_of(study, participant)
        folder.mkdir(parents=True, exist_ok=True)
        assert folder.resolve().parent == (study.folder / "participants").resolve()
        assert folder.name.casefold() != folder_of(study, f"{participant}.").name.casefold()


def test_an_id_is_the_same_however_it_was_typed():
    assert participant_id(" Zoe\u0308 ") == "Zo\u00eb"
    with pytest.raises(InputError, match="1 to 100 printable"):
        participant_id("a\nb")
