"""Installs an add-on simulator as pip would, with no download of a build back end."""

import os
import tomllib
from pathlib import Path

LANDER = Path(__file__).parents[2] / "examples" / "fourth_simulator"


def with_lander(folder, source=LANDER):
    """The environment variables under which Playhead finds the lander whose modules are in `source`."""
    project = tomllib.loads((LANDER / "pyproject.toml").read_text())["project"]
    record = folder / "site" / "playhead_lander-1.0.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    ((group, points),) = project["entry-points"].items()
    (record / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))
    return {"PYTHONPATH": os.pathsep.join(map(str, (record.parent, source)))}
