"""An add-on simulator as 1.0.0 had them, whose optional parts were methods."""

import importlib.metadata
import json

import pytest
from playhead.sim import open_file, play, plugin, registry
from playhead.sim.policies.loading import default_agent


class Tower(plugin.Simulator):
    name, title, file_format, import_hint = "tower", "Tower", "tower-scene", "Tower needs storeys"

    def catalogue(self):
        return []

    def resolve(self, name, options):
        return plugin.SceneSpec("tower", f"tower/{name}")

    def build(self, spec):
        raise NotImplementedError

    def agents(self):
        return [plugin.AgentEntry(name, "", lambda scene: print) for name in ("lazy", "best", "bold")]

    def resolve_file(self, path, document, options):
        return self.resolve(document["name"], options)

    def recognises(self, source):
        return "storeys" in source.records[0].values

    def import_runs(self, source):
        yield play("stacky/random", "random", source.records[0].values["storeys"])


@pytest.fixture
def installed(monkeypatch):
    class EntryPoint:
        def load(self):
            return Tower

    with monkeypatch.context() as patch:
        patch.setattr(importlib.metadata, "entry_points", lambda group: [EntryPoint()])
        registry.simulators.cache_clear()
        registry.simulators()
    yield
    registry.simulators.cache_clear()


def test_its_files_and_its_best_agent_still_work(installed, tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps({"format": "tower-scene", "name": "tall"}))
    (tmp_path / "log.jsonl").write_text('{"storeys": 7}')
    spec = registry.resolve(str(tmp_path / "scene.json"))
    assert (spec.address, default_agent(spec)) == ("tower/tall", "best")
    with open_file(tmp_path / "log.jsonl") as recording:
        assert [run.seed for run in recording] == [7]
