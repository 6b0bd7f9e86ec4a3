import os
import subprocess
import sys

import pytest
from hypothesis import settings

from support.needs import SHARED_DATA, need
from support.own_designs import write_photos

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SURPRISELAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared_data():
    need(SHARED_DATA.is_dir(), "the reference data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def blotches(tmp_path_factory):
    """Folders of 340 small targets in three categories, and of 200 distractors."""
    return write_photos(tmp_path_factory.mktemp("blotches"), 340, 200)


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a process of its own; unless `check` is false, it must succeed."""

    def run(*arguments, check=True, **options):
        command = [sys.executable, "-m", "surpriselab.cli", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    return run
