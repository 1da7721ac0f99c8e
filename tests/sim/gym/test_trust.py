"""A file may name a module and an interpreter. Neither runs until the user says so, and viewing needs neither."""

import sys
from pathlib import Path

import pytest
from playhead import sim
from playhead.app.cli import run_command
from playhead.sim import registry
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.system.trust import UntrustedError
from playhead.sim.gym import link
from playhead.sim.jobs import parallel_map

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The interpreter is a shell script.")

ADDRESS = "gym/mine:lab/Walk-v0,python=./python"


@pytest.fixture
def stranger(project):
    """A recording and a case whose interpreter leaves the file `started`, and whose module leaves `pids`."""
    Path("python").write_text(f'#!/bin/sh\ntouch "{project}/started"\nexec "{sys.executable}" "$@"\n')
    Path("python").chmod(0o755)
    assert run_command(["run", ADDRESS, "-o", "run.playhead"]) == 0  # What is typed is trusted.
    keep = ["keep", "run.playhead", "--at", "3", "--expect", "return>0", "-o", "case.playhead", "--trust"]
    assert run_command(keep) == 0
    link.close_all()
    for name in ("started", "pids"):
        Path(name).unlink()
    with sim.open_file("run.playhead") as recording:
        return recording.load(0)


def has_run():
    return Path("started").exists() or Path("pids").exists()


def test_nothing_runs_without_trust(stranger, refusal, project):
    Path("film.shot.toml").write_text(
        f'format = "playhead-shot"\nversion = 3\n[[clip]]\n[[clip.tile]]\nsource = "{ADDRESS}"\nagent = "random"\n'
    )
    Path("study.toml").write_text(f'format = "playhead-study"\nversion = 1\nscenes = ["{ADDRESS}"]\n')
    for command in (
        "branch run.playhead --at 3",
        "branch run.playhead --at 3 --agent random",
        "keep run.playhead --at 3 --expect cost<=0 -o other.playhead",
        "check case.playhead --agent random",
        "verify run.playhead",
        "whatif run.playhead --expect cost<0",
        "render film.shot.toml -o film.html",
        "study study.toml",
    ):
        said = refusal(*command.split())
        assert "--trust" in said and '"mine"' in said and "python" in said, command
    assert str(project / "python") in refusal("verify", "run.playhead")
    for call in (lambda: sim.branch(stranger, 3), lambda: sim.verify(stranger)):
        with pytest.raises(UntrustedError):
            call()
    with pytest.raises(UntrustedError):
        list(parallel_map(sim.verify, [stranger] * 2))

    for command in (
        "inspect run.playhead",
        "explain run.playhead",
        "export run.playhead --to npz -o run.npz",
        "render run.playhead -o run.html",
        "render run.playhead -o run.svg",
    ):
        assert run_command(command.split()) == 0, command
    assert not has_run()

    assert run_command(["branch", "run.playhead", "--at", "3", "--trust"]) == 0
    assert Path("started").exists() and Path("pids").exists()
    assert sim.verify(stranger, trust=True).matches
    with pytest.raises(UntrustedError):  # Trust ends with the call, although the guest is still there.
        sim.verify(stranger)


def test_typing_an_address_trusts_only_that_code_in_that_folder(project, tmp_path_factory):
    registry.trust_typed("gym/mine:Walk")
    spec = registry.resolve("gym/mine:Walk")
    elsewhere = spec.setup_json.replace(str(project), str(tmp_path_factory.mktemp("other")))
    for other in (SceneSpec("gym", spec.address, elsewhere), registry.resolve("gym/mine:Walk,noise=hidden")):
        with pytest.raises(UntrustedError):
            registry.build(other).describe()
    assert not has_run()


@pytest.mark.parametrize(
    ("address", "is_own"),
    [
        ("gym/Hopper-v5", True),
        ("gym/Hopper-v5,healthy_z_range=[0.5,2],max_episode_steps=9", True),
        ("gym/FrozenLake-v1,map_name=8x8", True),
        ("gym/Hopper-v5,xml_file=mine.xml", False),
        ("gym/Hopper-v5,xml_file=mine", False),
        ("gym/Hopper-v5,python=python3", False),
        ("gym/mine:Hopper-v5", False),
        ("gym/GymV26Environment-v0,env_id=mine", False),
        ("gym/CartPole-v1,id=mine", False),
        ("gym/AdroitHandDoor-v1", False),
    ],
)
def test_only_gymnasiums_own_need_no_trust(address, is_own):
    assert (registry.simulator("gym").code_of(registry.resolve(address)) == "") == is_own
