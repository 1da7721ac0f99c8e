"""Real pip and real uv, against indexes in local folders."""

import os
import shlex
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from places import ROOT
from playhead.sim.core.errors import MissingError
from playhead.sim.core.system import packages
from playhead.sim.core.system.packages import EXTRAS, fetch_wheel, install_command
from uv import find_uv_bin
from wheels import write_wheel


@pytest.fixture
def indexes(tmp_path, monkeypatch):
    """The URLs of two indexes whose wheels say where they are from. pip is set to the first."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV"))]:
        monkeypatch.delenv(name)
    urls = {}
    for name in ("pip's", "uv's"):
        folder = tmp_path / name.replace("'", "")
        wheel = write_wheel(folder / "sample", "sample", "1", {"origin.txt": name})
        wheel.with_name("index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
        urls[name] = folder.as_uri()
    for name in ("XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", urls["pip's"])
    monkeypatch.setenv("UV", find_uv_bin())
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.chdir(tmp_path)
    return urls


def origin(scratch):
    wheel = fetch_wheel("sample==1", "3.9", scratch)
    return ((wheel if wheel.is_dir() else zipfile.Path(wheel)) / "origin.txt").read_text()


def test_with_no_pip_its_settings_still_apply(indexes, tmp_path):
    assert origin(tmp_path) == "pip's"


@pytest.mark.parametrize("variable", ["UV_INDEX_URL", "UV_DEFAULT_INDEX"])
def test_uvs_variables_come_first(indexes, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, indexes["uv's"])
    assert origin(tmp_path) == "uv's"


def test_uvs_variables_apply_when_uv_is_out_of_reach(indexes, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", indexes["uv's"])
    monkeypatch.setenv("UV", str(tmp_path / "absent"))
    monkeypatch.setattr(packages, "_python_with_pip", lambda scratch: sys.executable)  # The first test makes one.
    assert origin(tmp_path) == "uv's"


def test_uvs_file_applies_and_no_other_index_is_tried(indexes, tmp_path):
    Path("uv.toml").write_text('[[index]]\nurl = "{}"\ndefault = true\n'.format(indexes["uv's"]))
    assert origin(tmp_path) == "uv's"
    Path("uv.toml").write_text("no-index = true\n")
    with pytest.raises(MissingError, match=r"^uv could not download sample==1 \(.*sample was not found.*\); check"):
        origin(tmp_path / "second")


def test_advice_names_the_running_python_and_an_installer_that_it_has(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setitem(sys.modules, "pip", None)
    assert shlex.split(install_command("torch")) == ["uv", "pip", "install", "--python", "/my env/python", "torch"]


def test_the_advised_packages_are_those_of_the_extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extra, names in EXTRAS.items():
        requirements = project["optional-dependencies"][extra]
        assert {name for each in requirements for name in each.split("]")[0].split(">")[0].split("[")} == set(names)
