"""Add-ons written for 1.0.0, where a simulator's optional parts were methods of its own."""

from typing import Any

from .simulator import Benchmarks, Importer, Learners, SceneFiles, Simulator


def with_parts(add_on: Any) -> Simulator:
    """The same object, with a part for each group of old methods that it has."""
    if not add_on.default_agent and any(entry.name == "best" for entry in add_on.agents()):
        add_on.default_agent = "best"  # 1.0.0 chose by this name.
    if getattr(add_on, "file_format", None):
        add_on.scene_files = lambda: SceneFiles(add_on.file_format, add_on.resolve_file)
    if hasattr(add_on, "import_runs") or hasattr(add_on, "import_curve"):
        recognises = getattr(add_on, "recognises", lambda source: False)
        runs = getattr(add_on, "import_runs", lambda source: iter(()))
        curve = getattr(add_on, "import_curve", Importer.curve)
        add_on.importer = lambda: Importer(getattr(add_on, "import_hint", ""), recognises, runs, curve)
    if hasattr(add_on, "setups"):
        add_on.benchmarks = lambda: Benchmarks(add_on.setups(), add_on.evaluate)
    if hasattr(add_on, "learners"):
        add_on.training = lambda: Learners(add_on.learners(), add_on.train, lambda *given: add_on.load_agent(*given))
    return add_on
