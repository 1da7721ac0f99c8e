"""The results of `playhead check` as JUnit XML, which CI services show."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from ..core.system.files import write_text
from .cases import Checked

_HEADER = '<?xml version="1.0" encoding="utf-8"?>\n'
_START = f'{_HEADER}<testsuites name="playhead check"'


def write_junit(path: Path, results: Sequence[Checked]) -> None:
    errors = sum(each.is_agent_error for each in results)
    counts = {"tests": len(results), "failures": sum(not each.passed for each in results) - errors, "errors": errors}
    root = ElementTree.Element("testsuites", name="playhead check")
    suite = ElementTree.SubElement(
        root, "testsuite", {key: str(count) for key, count in counts.items()}, name="playhead"
    )
    for each in results:
        names = {"name": _legal(each.name), "classname": _legal(each.run.spec.address)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.3f}")
        if not each.passed:
            ElementTree.SubElement(case, "error" if each.is_agent_error else "failure", message=_legal(each.text))
    ElementTree.indent(root)
    write_text(path, f"{_HEADER}{ElementTree.tostring(root, 'unicode')}\n")


def is_own_junit(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_START)) == _START.encode()


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
