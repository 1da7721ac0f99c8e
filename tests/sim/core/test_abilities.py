"""A scene's optional abilities are declared, so that none is switched off by a slip of the pen."""

import importlib
import pkgutil

import pytest
from playhead.sim import core, registry
from playhead.sim.core.abilities import Tabulates
from playhead.sim.core.scene import Scene


def abilities():
    """Every protocol of the core that shared code can ask a scene about."""
    modules = [importlib.import_module(each.name) for each in pkgutil.walk_packages(core.__path__, f"{core.__name__}.")]
    classes = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    ours = [each for each in classes if each.__module__.startswith(core.__name__)]
    return [each for each in ours if vars(each).get("_is_runtime_protocol")]


@pytest.mark.parametrize("name", ["phyre", "stacky", "fading", "gym"])
def test_a_scene_lists_every_ability_that_it_has_as_a_base(name):
    scene = getattr(importlib.import_module(f"playhead.sim.{name}.scene"), f"{name.title()}Scene")
    met = [ability for ability in abilities() if issubclass(scene, ability)]
    assert met and [ability for ability in met if ability not in scene.__mro__] == []
    assert not scene.__abstractmethods__


def test_every_method_of_an_ability_must_be_written():
    for ability in abilities():
        assert ability.__abstractmethods__ == {name for name in vars(ability) if not name.startswith("_")}, ability


def test_a_scene_that_misspells_a_method_cannot_be_built():
    methods = dict.fromkeys([*Scene.__abstractmethods__, "tabels"], lambda *_: None)
    with pytest.raises(TypeError, match="tables"):
        type("Careless", (Scene, Tabulates), methods)()


def test_only_phyre_is_scored_by_attempts():
    first_scenes = [registry.simulator(name).catalogue()[0].address for name in ("phyre", "stacky", "fading")]
    assert [registry.open_scene(address).describe().is_puzzle for address in first_scenes] == [True, False, False]
