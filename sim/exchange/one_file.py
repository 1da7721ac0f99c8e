"""Assembles the one-file recorder from `recorder.py.txt` and the modules that it includes."""

import ast
import re
from pathlib import Path

_INCLUDE = re.compile(r"^# include: (\S+)\n", re.MULTILINE)


def recorder_source() -> str:
    """The recorder's text. Each included module takes the place of the line that names it, from the folder `sim`."""
    template = Path(__file__).with_name("recorder.py.txt").read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda line: _included(line[1]), template)


def _included(name: str) -> str:
    """A module under a heading, without its docstring and its imports of the other modules and of `__future__`."""
    source = (Path(__file__).parents[1] / name).read_text(encoding="utf-8")
    lines, (docstring, *statements) = source.splitlines(keepends=True), ast.parse(source).body
    imports = [each for each in statements if isinstance(each, ast.ImportFrom)]
    left_out = [docstring, *(each for each in imports if each.level or each.module == "__future__")]
    for statement in reversed(left_out):
        del lines[statement.lineno - 1 : statement.end_lineno]
    return f"\n# ---- Playhead's sim/{name}\n\n{''.join(lines).strip()}\n\n"
