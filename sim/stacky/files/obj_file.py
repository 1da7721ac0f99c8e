"""A stack as a Wavefront OBJ file, with its colours in an MTL file beside it."""

import itertools
import re
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.run import Run
from ...core.system.files import write_text
from ..view.stage import block_colors
from ..world.setups import setup_of

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
# Anticlockwise from outside.
_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def write_obj(path: Path, run: Run, frame: int | None = None) -> Path:
    """Writes the blocks at `frame` (the last, by default), one object each, and returns the MTL file's path.

    A cell is one unit. As is usual in OBJ, y is up; the grid's z runs along -z, so that nothing is mirrored.
    """
    rules, frame = setup_of(run.spec).rules, run.last_frame if frame is None else frame
    if not 1 <= frame < len(run.frames):
        raise InputError(f"There is no block to export at frame {frame}. Drop some blocks first.")
    # `mtllib` takes a list of names, so one with a space in it would not be found.
    library = path.with_name(f"{_word(path.stem)}.mtl")
    if library == path:
        raise InputError(f"{path} is the name that the colours need. Give the model a name that ends in .obj.")
    if library.exists() and not (path.is_file() and path.read_bytes().startswith(f"mtllib {library.name}\n".encode())):
        raise InputError(f"{library}, which would take the colours, is another model's. Choose another name.")
    names = [f"{index}_{_word(block.name)}" for index, block in enumerate(rules.block_set)]
    colors = [" ".join(f"{channel:.4f}" for channel in color[:3]) for color in block_colors(rules)]
    lines = [f"mtllib {library.name}"]
    for index in range(frame):
        block = int(run.frames["block"][index + 1])
        vertices = run.frames["corner"][index + 1] + _CORNERS * rules.sizes[block]
        lines += [f"o {_word(rules.block_set[block].name)}_{index + 1}", f"usemtl {names[block]}"]
        lines += [f"v {x} {height} {-z}" for x, z, height in vertices.tolist()]
        lines += ["f " + " ".join(map(str, face)) for face in (_FACES + 8 * index + 1).tolist()]
    write_text(library, "".join(f"newmtl {name}\nKd {color}\n\n" for name, color in zip(names, colors, strict=True)))
    write_text(path, "\n".join(lines) + "\n")
    return library


def _word(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text)
