from places import ROOT

TREES = ("app", "assets", "benchmarks", "docs", "examples", "renderers", "sim", "tests")


def test_no_folder_holds_more_than_twenty_files():
    folders = [path for tree in TREES for path in (ROOT / tree).glob("**/") if path.name != "__pycache__"]
    counts = {folder: sum(path.is_file() for path in folder.glob("[!.]*")) for folder in folders}
    assert counts[ROOT / "sim"]
    assert {folder: count for folder, count in counts.items() if count > 20} == {}


def test_the_folders_of_tests_mirror_the_source():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    without_a_twin = {folder.parts[0] for folder in folders if not (ROOT / folder).is_dir()}
    assert without_a_twin == {"stored_formats"}
