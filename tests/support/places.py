"""The folders of the repository that tests read, so that no test counts its own depth."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
STORED_FORMATS = ROOT / "tests" / "stored_formats"
