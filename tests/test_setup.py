"""An install works whatever an earlier one left behind, and never writes into itself."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parents[1]
CALLEE = """from ..core.kernels import compiled
@compiled()
def number():
    return {}
"""
CALLER = """from ..core.kernels import compiled
from .callee import number
@compiled()
def twice():
    return 2 * number()
"""


def python(code, site_packages, **environment):
    environment = (
        os.environ | {"PYTHONPATH": str(site_packages), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    )
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture
def installed(tmp_path):
    """A wheel, unpacked as pip would, with two kernels added of which one calls the other."""
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    package = tmp_path / "site" / "surpriselab"
    (package / "modeling" / "callee.py").write_text(CALLEE.format(1))
    (package / "modeling" / "caller.py").write_text(CALLER)
    return package


def call_kernel(installed, cache):
    """Return the kernel's result, and whether it came from the cache."""
    code = "from surpriselab.modeling.caller import twice; print(twice(), len(twice.stats.cache_hits))"
    return python(code, installed.parent, NUMBA_CACHE_DIR=str(cache))


def test_a_wheel_holds_every_source_file(installed):
    for package in (path.name for path in installed.iterdir() if path.is_dir()):
        for path in (ROOT / package).rglob("*.*"):
            assert "__pycache__" in path.parts or (installed / path.relative_to(ROOT)).is_file()
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} <= set(os.listdir(installed))  # noqa: PTH208


def test_kernels_are_kept_outside_the_install_and_follow_its_source(installed, tmp_path):
    before = set(installed.rglob("*"))
    assert [call_kernel(installed, tmp_path / "cache") for _ in range(2)] == ["2 0", "2 1"]
    (installed / "modeling" / "callee.py").write_text(CALLEE.format(2))
    assert call_kernel(installed, tmp_path / "cache") == "4 0"
    assert set(installed.rglob("*")) == before


def test_damaged_or_unwritable_kernels_only_cost_time(installed, tmp_path):
    call_kernel(installed, tmp_path / "cache")
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(b"junk")
    assert [call_kernel(installed, tmp_path / "cache") for _ in range(2)] == ["2 0", "2 1"]
    (tmp_path / "file").touch()
    assert call_kernel(installed, tmp_path / "file" / "cache") == "2 0"


def test_what_an_earlier_install_left_behind_shadows_nothing(tmp_path):
    (tmp_path / "surpriselab" / "modeling" / "__pycache__").mkdir(parents=True)
    code = "from surpriselab.modeling import PRESETS; print(*PRESETS)"
    assert python(code, tmp_path) == "rsvp video"


def test_results_cached_by_other_code_are_not_used(installed):
    code = "from surpriselab.core.cache import cache_key; print(cache_key('maps'))"
    before = python(code, installed.parent)
    assert python(code, installed.parent) == before
    (installed / "stimuli" / "cuts.py").write_text("BACKGROUND = 0")
    assert python(code, installed.parent) != before
