"""The user's package installer, pip or uv: advice that names it, and downloads that follow its index settings."""

import importlib.metadata
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import MissingError

EXTRAS = {"train": ("torch", "stable-baselines3", "sb3-contrib"), "cluster": ("dask", "distributed"), "mcp": ("mcp",)}
# What uv reads from the environment, and pip's name for the same setting.
_UV_VARIABLES = {
    "UV_INDEX_URL": "PIP_INDEX_URL",
    "UV_DEFAULT_INDEX": "PIP_INDEX_URL",
    "UV_EXTRA_INDEX_URL": "PIP_EXTRA_INDEX_URL",
    "UV_INDEX": "PIP_EXTRA_INDEX_URL",
    "UV_FIND_LINKS": "PIP_FIND_LINKS",
    "UV_OFFLINE": "PIP_NO_INDEX",
}


def install_command(*packages: str) -> str:
    """The command to type, in any folder, to add `packages` to the Python that runs this."""
    installer = ["uv", "pip", "install", "--python", sys.executable]
    words = [*(installer if _is_managed_by_uv() else [sys.executable, "-m", "pip", "install"]), *packages]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def extra_advice(extra: str) -> str:
    """The sentence that tells a user how to install one of Playhead's optional `EXTRAS`."""
    return f"Run `{install_command(*EXTRAS[extra])}`, which adds Playhead's extra [{extra}]."


def fetch_wheel(requirement: str, python_version: str, scratch: Path) -> Path:
    """Fetches a wheel for Linux x86-64 into `scratch`, and runs none of it. uv unpacks it, so the path may be a folder.

    One installer is tried, so that a private index that fails never leads to the public one.
    """
    target, environment = scratch / "wheel", dict(os.environ)
    wanted = ["--no-deps", "--only-binary", ":all:", "--python-version", python_version, requirement]
    uv = shutil.which(os.environ.get("UV", "uv")) if _is_managed_by_uv() else None
    pip = None if uv and _has_index_settings(uv) else _python_with_pip(scratch)
    if pip:
        if _is_managed_by_uv():  # uv itself may be out of reach.
            environment |= {
                ours: os.environ[theirs] for theirs, ours in _UV_VARIABLES.items() if os.environ.get(theirs)
            }
        command = [pip, "-P", "-m", "pip", "download", "--platform", "manylinux1_x86_64", "--no-input", "--dest"]
    elif uv:
        command = [uv, "pip", "install", "--python", sys.executable, "--python-platform", "linux"]
        command += ["--quiet", "--color", "never", "--no-cache", "--target"]
    else:
        raise MissingError(f"neither pip nor uv is here to download {requirement}; install one")
    done = _run(*command, target, *wanted, environment=environment)
    if done.returncode:
        said = done.stderr.split("ERROR: ")[-1].split("\n\n")[0]  # Warnings come before it, and hints after.
        cause = " ".join(said.split()) or "no message"
        tool = "pip" if pip else "uv"
        raise MissingError(
            f"{tool} could not download {requirement} ({cause}); check the network and its index settings"
        )
    return next(target.glob("*.whl"), target)


def _run(*command: str | Path, environment: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end with no input, and captures its output as text."""
    return subprocess.run(command, env=environment, input="", capture_output=True, encoding="utf-8", errors="replace")


def _is_managed_by_uv() -> bool:
    """Whether packages here are installed with uv: it installed Playhead, or there is no pip."""
    installers = [each.read_text("INSTALLER") or "" for each in importlib.metadata.distributions(name="playhead")]
    return "uv" in map(str.strip, installers) or importlib.util.find_spec("pip") is None


def _has_index_settings(uv: str) -> bool:
    """Whether the user has told uv to use a package index of their own.

    uv knows where its settings files are, so it is asked for its indexes with and without them.
    """
    ask = [uv, "pip", "compile", "-", "--python", sys.executable, "--no-cache", "--no-header"]
    ask += ["--emit-index-url", "--emit-find-links"]
    return any(map(os.environ.get, _UV_VARIABLES)) or _run(*ask).stdout != _run(*ask, "--no-config").stdout


def _python_with_pip(scratch: Path) -> str | None:
    """The path of a Python that has pip: this one, or a throwaway one in `scratch`. None if none can be made."""
    if importlib.util.find_spec("pip") is not None:
        return sys.executable
    if _run(sys.executable, "-I", "-m", "venv", scratch / "pip").returncode:
        return None
    return str(scratch / "pip" / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
