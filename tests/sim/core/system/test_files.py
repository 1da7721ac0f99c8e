"""Writing files whole, and naming them."""

import json
import os
from pathlib import Path

import pytest
from playhead.app.cli import run_command
from playhead.sim import InputError, registry
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.system.files import (
    check_format,
    decode_text,
    file_stem,
    read_document,
    read_toml,
    sqlite_uri,
    write_text,
)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("command", ["run stacky/random --agent random", "export-recorder", "render stacky/random"])
def test_a_pipe_or_a_device_is_never_replaced(command, tmp_path, capsys):
    os.mkfifo(pipe := tmp_path / "pipe.png")
    assert run_command([*command.split(), "-o", str(pipe)]) == 2
    assert "not a plain file" in capsys.readouterr().err
    assert pipe.is_fifo()
    assert not registry.is_scene_file(pipe)


def test_the_current_folder_is_refused_as_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not a plain file"):
        write_text(Path(), "text")
    assert not list(tmp_path.iterdir())


def test_a_long_name_and_any_text_are_written(tmp_path):
    path, document = tmp_path / f"{'積' * 82}.json", {"title": "é \udcff"}
    write_text(path, json.dumps(document, ensure_ascii=False))
    assert read_document(path) == document


@pytest.mark.parametrize(("title", "stem"), [("Été: a/b?", "été-a-b"), ("..", "brief"), ("CON", "brief-con")])
def test_a_title_becomes_a_name_that_windows_accepts(title, stem):
    assert file_stem(title, "brief") == stem


def test_a_windows_network_path_gives_sqlite_no_host():
    class Shared:
        def absolute(self):
            return self

        def as_uri(self):
            return "file://lab/runs/a%20b.playhead"

    assert sqlite_uri(Shared(), "mode=rw") == "file:////lab/runs/a%20b.playhead?mode=rw"


@pytest.mark.parametrize("simulator", ["phyre", "stacky", "fading"])
@pytest.mark.parametrize("text", ["{", "[1]"])
def test_a_set_up_that_is_no_json_object_is_refused(simulator, text):
    with pytest.raises(InputError, match="damaged"):
        registry.build(SceneSpec(simulator, "a/b", text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("title", ["plain", "Zoë", "€5", "½ × ¾", "naïve — “best”", "coding: cp1251"])
@pytest.mark.parametrize("padding", ["", " "])  # Only an even number of bytes can pass for UTF-16.
def test_a_document_reads_the_same_in_each_encoding(encoding, title, padding, tmp_path):
    document = {"title": title, "format": "playhead-puzzle", "version": 1, "bodies": [], "goal": [0, 1]}
    (tmp_path / "a.json").write_bytes((json.dumps(document, indent=2, ensure_ascii=False) + padding).encode(encoding))
    assert read_document(tmp_path / "a.json") == document


@pytest.mark.parametrize("is_own", [False, True])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n  "a": 1,\n}', "line 3, column 1: there is a comma too many"),
        ('{\n  // why\n  "a": 1}', "line 2, column 3: JSON has no comments"),
        ("{'a': 1}", "line 1, column 2: JSON needs plain double quotes"),
        ('{"a": True}', "line 1, column 7: JSON spells these true, false and null"),
        ('{"a": [1, 2', "cut short"),
        ('{"a": 1}\n}', "line 2, column 1: more follows the closing brace"),
        ('{"a": ' + "[" * 5000, "nests deeper"),
        ("[1]", "holds no JSON object"),
        ("<mujoco/>", "is XML"),
        (" \n", "is empty"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_in_a_document_is_named(text, message, is_own, tmp_path):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=rf"a\.json.*{message}"):
        read_document(tmp_path / "a.json", is_own=is_own)


def test_a_name_in_an_unknown_code_page_does_not_stop_a_table_from_being_read():
    assert decode_text("task_id,x,y,r,agent\n00000:000,0,0,0,ー\n".encode("cp932")).count("00000:000,0,0,0,") == 1


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({}, '"format" is missing. It must be "kind"'),
        ({"format": "other"}, "\"format\" is 'other'"),
        ({"format": "kind"}, '"version" is missing. It must be a whole number, such as 2'),
    ],
)
def test_a_wrong_format_or_version_is_told_from_a_missing_one(document, message):
    with pytest.raises(InputError, match=message):
        check_format(document, "kind", 2, "a.toml")


@pytest.mark.parametrize("path", [r"C:\Users\logo.png", r"art\logo.png"])
def test_a_windows_path_in_toml_gets_a_remedy(tmp_path, path):
    (tmp_path / "shot.toml").write_text(f'logo = "{path}"')
    with pytest.raises(InputError, match=r"line 1.*write / in place of \\"):
        read_toml(tmp_path / "shot.toml")
