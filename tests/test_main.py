"""main.py, in a stand-in project that installs with no download."""

import shutil
import subprocess
import sys
from pathlib import Path

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import zipfile
def build_editable(folder, *_):
    name = "playhead-1-py3-none-any.whl"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.writestr("playhead/app/__main__.py", "import sys; print(sys.argv[1:]); sys.exit(7)")
        wheel.writestr("playhead-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: playhead\\nVersion: 1\\n")
        wheel.writestr("playhead-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("playhead-1.dist-info/RECORD", "")
    return name
"""


def test_it_installs_once_and_again_when_the_project_changes(tmp_path):
    clone = tmp_path / "my clöne"
    clone.mkdir()
    shutil.copy(Path(__file__).parents[1] / "main.py", clone)
    (clone / "pyproject.toml").write_text(PYPROJECT)
    (clone / "backend.py").write_text(BACKEND)
    for name in ("playhead", "venv", "pip"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")

    def start():
        command = [sys.executable, clone / "main.py", "run", "two words"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    first, second = start(), start()
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout) == (7, "['run', 'two words']\n")
    assert "Installing" in first.stderr and second.stderr == ""

    (clone / "pyproject.toml").write_text("not TOML")
    broken = start()
    assert broken.returncode == 2 and "The install failed" in broken.stderr.splitlines()[-1]
