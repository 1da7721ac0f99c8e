"""No import hides a circle, even one by name, which import-linter cannot see.

A module imports another by name if its lazy_loader stub does, or if one of its texts spells that module: for
`importlib`, as "module:attribute", or for another process to load.
"""

import ast
import fnmatch
import graphlib
import importlib.util
import itertools
import re

import grimp
import pytest
from places import ROOT

# Each loads a higher layer, when a user asks for something that needs it.
DOORS = {"playhead.sim.core.pixels", "playhead.sim.core.notebook"}
# Shared code finds the simulators, and the window finds their kits, just as it finds an add-on's.
PLUG_IN_POINTS = [
    ("playhead.sim.registry", "playhead.sim.*.simulator"),
    ("playhead.sim.*.simulator", "playhead.app.scenes.*"),
]
# These import a name that they are handed. It is either the user's, or spelt by the module that hands it over.
HANDED_A_NAME = {
    "playhead.app.plugin.kit",
    "playhead.sim.compat.importing",
    "playhead.sim.compat.startup.sitecustomize",
    "playhead.sim.gym.guest.making",
    "playhead.sim.jobs.job",
    "playhead.sim.policies.guest.importing",
    "playhead.sim.policies.guest.stable_baselines",
}
IMPORTERS = {"import_module", "__import__", "resolve_name", "run_module", "load_env_creator", "EntryPoint"}


def module_of(path):
    return ".".join(["playhead", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")


PATHS = {module_of(path): path for tree in ("app", "renderers", "sim") for path in (ROOT / tree).rglob("*.py")}


def package_of(module):
    return module if PATHS[module].name == "__init__.py" else module.rpartition(".")[0]


def spellings(node, module, words):
    """The texts that a node can spell. An f-string's field is `__name__`, `__package__`, or any of the `words`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if isinstance(node, ast.FormattedValue):
        known = {"__name__": [module], "__package__": [package_of(module)]}
        return known.get(ast.unparse(node.value), words)
    if isinstance(node, ast.JoinedStr) and len(node.values) <= 3:
        parts = [spellings(part, module, words) for part in node.values]
        return ["".join(each) for each in itertools.product(*parts)]
    return []


def modules_spelt(text, module):
    """Our modules that a text names: in full, from the module's package, or from `sim`, as a guest's role does."""
    name = text.partition(":")[0]
    if not re.fullmatch(r"\.*\w+(\.\w+)*", name) or "." not in name:
        return set()
    if name.startswith("."):
        is_within = len(name) - len(name.lstrip(".")) <= package_of(module).count(".") + 1
        if not is_within:
            return set()
        name = importlib.util.resolve_name(name, package_of(module))
    elif ".guest." in name and not name.startswith("playhead."):
        name = f"playhead.sim.{name}"
    return {name} & PATHS.keys()


def import_calls(tree):
    """The calls that import whatever their first argument names."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [call for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) in IMPORTERS]


def named_in(tree, module):
    """Our modules that a module's source names in its texts."""
    literals = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr)]
    texts = [text for node in literals for text in spellings(node, module, [])]
    # Only a name that is imported on the spot is made of the module's own words.
    words = [text for text in texts if re.fullmatch(r"[\w.]+", text)]
    texts += [text for call in import_calls(tree) for node in call.args[:1] for text in spellings(node, module, words)]
    return {found for text in texts for found in modules_spelt(text, module)} - {module}


def named_in_stub(module):
    """The modules from which lazy_loader takes a package's names."""
    stub = PATHS[module].with_suffix(".pyi")
    if not stub.exists():
        return set()
    found = set()
    for node in ast.parse(stub.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), module)
            found |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
    return found & PATHS.keys() - {module}


@pytest.fixture(scope="module")
def trees():
    return {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in PATHS.items()}


@pytest.fixture(scope="module")
def edges_by_name(trees):
    named = {module: named_in(tree, module) | named_in_stub(module) for module, tree in trees.items()}
    return {(module, imported) for module in named for imported in named[module]}


@pytest.fixture(scope="module")
def plain_edges():
    graph = grimp.build_graph("playhead.app", "playhead.renderers", "playhead.sim", cache_dir=None)
    return {(module, each) for module in graph.modules for each in graph.find_modules_directly_imported_by(module)}


def is_plug_in_point(edge):
    return any(all(map(fnmatch.fnmatchcase, edge, patterns)) for patterns in PLUG_IN_POINTS)


def find_circle(edges):
    """The modules of one circle that passes through no door, or None."""
    sorter = graphlib.TopologicalSorter()
    for module, imported in edges:
        if module not in DOORS:
            sorter.add(module, imported)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def test_every_circle_passes_through_a_door_or_a_plug_in_point(plain_edges, edges_by_name):
    plug_in_edges = set(filter(is_plug_in_point, edges_by_name))
    simulators = list((ROOT / "sim").glob("*/simulator.py"))
    assert len(plug_in_edges) == 2 * (len(simulators) - 1)  # The one in `core` is their base class.
    assert find_circle(plain_edges | (edges_by_name - plug_in_edges)) is None


def test_the_doors_import_nothing_by_name(edges_by_name):
    """So import-linter sees where they lead."""
    assert [edge for edge in edges_by_name if edge[0] in DOORS] == []


def test_no_other_module_imports_a_name_that_cannot_be_read_from_its_source(trees):
    def is_spelt_out(call):
        return call.args and isinstance(call.args[0], ast.Constant | ast.JoinedStr)

    unreadable = {module for module, tree in trees.items() if not all(map(is_spelt_out, import_calls(tree)))}
    assert unreadable <= HANDED_A_NAME


@pytest.mark.parametrize(
    "edge",
    [
        ("playhead.sim", "playhead.sim.recordings.record"),
        ("playhead.sim._environments", "playhead.sim.stacky.env"),
        ("playhead.app.cli", "playhead.app.cli.render"),
        ("playhead.app.scenes.stacky", "playhead.app.scenes.stacky.play"),
        ("playhead.sim.compat.importing", "playhead.sim.compat.safety.making"),
        ("playhead.sim.policies.remote", "playhead.sim.policies.guest.calling"),
    ],
    ids=lambda edge: edge[0],
)
def test_each_way_of_naming_a_module_is_seen(edge, edges_by_name):
    assert edge in edges_by_name


@pytest.mark.parametrize(
    "source",
    [
        'importlib.import_module("playhead.app.cli")',
        'importlib.import_module("..debug.whatif", __package__)',
        'PLAYER = "playhead.sim.policies.playing:play"',
        'for name in ("debug", "film"): import_module(f"..{name}.cast", __package__)',
    ],
)
def test_a_planted_import_by_name_makes_a_circle(source, plain_edges, edges_by_name):
    module = "playhead.sim.core.errors"
    planted = {(module, imported) for imported in named_in(ast.parse(source), module)}
    allowed = {edge for edge in edges_by_name if not is_plug_in_point(edge)}
    assert module in find_circle(plain_edges | allowed | planted)
