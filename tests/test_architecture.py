"""Imports go one way, and heavy packages wait until they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MAY_IMPORT = {
    "core": set(),
    "study": {"core"},
    "stimuli": {"core", "study"},
    "modeling": {"core", "study", "stimuli"},
    "analysis": {"core", "study", "stimuli", "modeling"},
    "experiments": {"core", "study", "stimuli"},
    "workflows": {"core", "study", "stimuli", "modeling", "analysis", "experiments"},
    "cli": {"core", "study", "stimuli", "modeling", "analysis", "experiments", "workflows"},
}


def imports_in(package):
    """Yield each file with the full name of each module that it imports, directly or as an extra."""
    for path in (ROOT / package).rglob("*.py"):
        here = ["surpriselab", *path.relative_to(ROOT).parts]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = (here[: -node.level] if node.level else []) + (
                    node.module.split(".") if node.module else []
                )
                yield from ((path, [*base, alias.name]) for alias in node.names)
            elif isinstance(node, ast.Call) and ast.unparse(node.func) == "import_extra":
                yield path, ast.unparse(node.args[0]).strip("'").split(".")


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_go_one_way(package):
    for path, name in imports_in(package):
        assert name[0] != "surpriselab" or name[1] in {package, *MAY_IMPORT[package]}, (path, name)
        assert name[0] not in ("psychopy", "pylink") or package == "experiments", (path, name)
        assert name[0] != "pickle", path


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli.main", "numpy pandas numba matplotlib pydantic psychopy"),
        ("workflows.maps", "pandas matplotlib pydantic"),
        ("workflows.gaze_saccades", "av matplotlib pydantic polars"),
    ],
)
def test_a_quick_command_starts_without_the_heavy_packages_that_it_does_not_need(module, unwanted):
    code = f"import sys, surpriselab.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not set(unwanted.split()) & set(loaded.split())


def test_only_the_demo_calls_other_workflows():
    for path, name in imports_in("workflows"):
        assert name[:2] != ["surpriselab", "workflows"] or path.name == "demo.py", (path, name)


def test_every_folder_of_tests_mirrors_one_of_the_source():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []
