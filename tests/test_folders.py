from pathlib import Path

ROOT = Path(__file__).parents[1]
TREES = ("app", "assets", "benchmarks", "docs", "examples", "renderers", "sim", "tests")


def test_no_folder_holds_more_than_twenty_files():
    folders = [path for tree in TREES for path in (ROOT / tree).glob("**/") if path.name != "__pycache__"]
    counts = {folder: sum(path.is_file() for path in folder.glob("[!.]*")) for folder in folders}
    assert counts[ROOT / "sim"]
    assert {folder: count for folder, count in counts.items() if count > 20} == {}
