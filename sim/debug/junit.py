"""The results of `playhead check` as JUnit XML, which CI services show."""

import time
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from ..core.sharing.cleaner import Cleaner
from ..core.system.files import write_text
from .cases import Checked, StoredCase

_HEADER = '<?xml version="1.0" encoding="utf-8"?>\n'
_START = f'{_HEADER}<testsuites name="playhead check"'
_STOPPED = "The check was stopped."
_WRITE_EVERY_S = 1.0


class JUnitReport:
    """A JUnit file that is true at every moment: a case is an error until it is played, so no kill leaves it green."""

    def __init__(self, path: Path, agent: str) -> None:
        """Writes the file at once, over any earlier report. `agent` is named so that its secrets are kept out."""
        self._path, self._cleaner = path, Cleaner([agent])
        self._cases: Sequence[StoredCase] = ()
        self._results: list[Checked] = []
        self._written_at_s = 0.0
        self.write()

    def expect(self, cases: Sequence[StoredCase]) -> None:
        """Takes the cases that are to be played, and writes each as not played yet."""
        self._cases = cases
        self.write()

    def add(self, result: Checked) -> None:
        """Takes the result of the next case, and rewrites the file unless that was done within the last second."""
        self._results.append(result)
        if time.monotonic() - self._written_at_s >= _WRITE_EVERY_S:
            self.write()

    def write(self, reason: str = "") -> None:
        """Writes the file as things stand. `reason` is why the check ended early, if it did."""
        root = ElementTree.Element("testsuites", name="playhead check")
        suite = ElementTree.SubElement(root, "testsuite", name="playhead")
        for index, case in enumerate(self._cases):
            element = self._add_case(suite, case.name, self._cleaner.address(case.address))
            if index >= len(self._results):
                self._add_fault(element, "error", f"Not played. {reason or _STOPPED}")
                continue
            result = self._results[index]
            element.set("time", f"{result.seconds:.3f}")
            if not result.passed:
                self._add_fault(element, "error" if result.is_agent_error else "failure", result.text)
            if result.labels:
                labels = self._cleaner.text("; ".join(result.labels))
                ElementTree.SubElement(element, "system-out").text = _xml_safe(labels)
        if not self._cases or (reason and len(self._results) == len(self._cases)):
            self._add_fault(self._add_case(suite, "playhead check", "playhead"), "error", reason or _STOPPED)
        for key, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            suite.set(key, str(len(suite.findall(f".//{tag}"))))
        ElementTree.indent(root)
        write_text(self._path, f"{_HEADER}{ElementTree.tostring(root, 'unicode')}\n")
        self._written_at_s = time.monotonic()

    def _add_case(self, suite: ElementTree.Element, name: str, scene: str) -> ElementTree.Element:
        """Adds the element for one case to the suite, and returns it."""
        return ElementTree.SubElement(suite, "testcase", name=_xml_safe(name), classname=_xml_safe(scene))

    def _add_fault(self, case: ElementTree.Element, tag: str, text: str) -> None:
        """Adds a failure or an error to a case. Some services show its message and others its text, so both hold it."""
        text = _xml_safe(self._cleaner.text(text))
        ElementTree.SubElement(case, tag, message=text).text = text


def is_own_junit(path: Path) -> bool:
    """Returns whether a file starts as the reports that `playhead check` writes do."""
    with path.open("rb") as file:
        return file.read(len(_START)) == _START.encode()


def _xml_safe(text: str) -> str:
    """Replaces the control characters in a text by their escapes, since XML has no way to write most of them."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
