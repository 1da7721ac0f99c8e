"""The HTML file: the viewer, and the replay as Base64, which no text of a user's can break out of."""

import base64
import functools
import hashlib
import html
import importlib.resources
import re
import string
from typing import Any

from ..gl import meshes
from .blocks import Blocks, pack
from .parts import style_of
from .subject import BACKDROPS

# The viewer's modules, each after those that it imports.
_MODULES = (
    *("dom", "blocks", "columns", "pictures", "reel", "compose", "projection", "flat", "surfaces", "solids", "labels"),
    *("player", "stage", "timeline", "panels", "answers", "keys", "link", "main"),
)
# The window's shaders, in the dialect of WebGL 2. It has no buffer textures, and lines already divide by depth.
_DIALECT = {
    "uniform samplerBuffer rows;": "uniform highp sampler2D rows;",
    "texelFetch(rows, index)": "texelFetch(rows, ivec2(index % 1024, index / 1024), 0)",
    "noperspective ": "",
}
# The viewer comes last in the file, so this comes first, and speaks up if the viewer never starts.
_GUARD = """addEventListener("load", () => {
if (document.documentElement.dataset.whole) return;
const alert = Object.assign(document.createElement("p"), { id: "cut", role: "alert" });
alert.append("This file was cut short, so the replay cannot play. Download it again, or ask for a new copy.");
document.body.prepend(alert);
});"""


def page_text(title: str, replay: dict[str, Any], blocks: Blocks, report: str = "") -> str:
    """The whole page. `replay` is a `Replay` of viewer/types.d.ts, without what every replay has.

    `report` is markup, as `report_markup` gives it. With no runs, the page shows only that.
    """
    blobs = [pack(replay | {"backdrops": BACKDROPS, **_graphics()}, {}), *blocks.contents]
    style_of.cache_clear()  # Or it would keep the runs' meshes and textures in memory.
    script, style = _script(), _read("style.css")
    if report:
        style += _read("report.css")
    style = re.sub(r"/\*.*?\*/|^ +", "", style, flags=re.M | re.S)
    return string.Template(_read("page.html")).substitute(
        title=html.escape(title),
        report=report,
        style=style,
        script=script,
        guard=_GUARD,
        guard_hash=_hash(_GUARD),
        style_hash=_hash(style),
        script_hash=_hash(script),
        data="\n".join(f'<script type="text/plain">{base64.b64encode(blob).decode()}</script>' for blob in blobs),
    )


@functools.cache
def _script() -> str:
    """The modules as one, since a page on disk cannot import. Their types are in comments, and are left out."""
    source = "".join(_read(f"viewer/{name}.js") for name in _MODULES)
    source = re.sub(r"^import [^;]*;\n|^export |/\*\*.*?\*/|^ *//[^\n]*\n", "", source, flags=re.M | re.S)
    source = "\n".join(filter(None, map(str.strip, source.splitlines())))
    return f"/* TWGL.js\n{_read('vendor/twgl-LICENSE.txt')}*/\n{_read('vendor/twgl.js')}{source}"


@functools.cache
def _graphics() -> dict[str, Any]:
    """The shaders and the unit meshes, as a `Replay` has them."""
    shaders = {}
    for name in ("common", "material", "place", "floor", "line", "shadow", "silhouette", "sky", "solid"):
        shaders[name] = re.sub(r" *//.*", "", _read(f"shaders/{name}.glsl", "gl"))
        for desktop, web in _DIALECT.items():
            shaders[name] = shaders[name].replace(desktop, web)
    shapes = {"box": meshes.box(), "plane": meshes.plane(), "cylinder": meshes.cylinder(48), "ball": meshes.ball(20)}
    return {
        "shaders": shaders,
        "meshes": {
            name: {"vertices": vertices.astype(float).round(3).ravel().tolist(), "indices": indices.tolist()}
            for name, (vertices, indices) in shapes.items()
        },
    }


def _read(name: str, folder: str = "html") -> str:
    """The text of a file in one of the renderers' folders."""
    return (importlib.resources.files(f"playhead.renderers.{folder}") / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    """The digest by which the page's security policy allows a script or a style."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
