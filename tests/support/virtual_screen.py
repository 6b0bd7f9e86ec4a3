"""Running programs on a virtual screen, with the Pythons that have PsychoPy.

PsychoPy runs on Python 3.12 at most, so `.ci/run` gives it two environments beside the main one.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.needs import need

TESTS = Path(__file__).parents[1]


def _python_in(environment):
    python = TESTS.parent / environment / "bin" / "python"
    need(python.exists(), f"the environment {environment}, which .ci/run makes")
    return python


def lab_python():
    """A Python with surpriselab and its lab extra."""
    return sys.executable if importlib.util.find_spec("psychopy") else _python_in(".venv-lab")


def standalone_python():
    """A Python with all of PsychoPy and without surpriselab, as PsychoPy Standalone is."""
    return _python_in(".venv-psychopy")


def run_on_screen(python, home, *arguments, size_px=(800, 600)):
    """Run Python with these arguments. `home` is the folder in which PsychoPy keeps its preferences."""
    need(shutil.which("xvfb-run") and shutil.which("xdotool"), "xvfb and xdotool")
    environment = os.environ | {"HOME": str(home), "PYTHONPATH": str(TESTS), "PYTHONFAULTHANDLER": "1"}
    screen = f"-screen 0 {size_px[0]}x{size_px[1]}x24"
    command = ["xvfb-run", "-a", "-s", screen, str(python), *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=600)
