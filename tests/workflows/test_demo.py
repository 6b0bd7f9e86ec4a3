import pytest

from support.tutorial import run_command
from surpriselab.core.errors import InputError
from surpriselab.workflows import run_demo


def test_the_demo_keeps_out_of_a_folder_in_use(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not empty. Give the demo a new folder"):
        run_command("demo", "-o", tmp_path)


class StopError(Exception):
    pass


def stop(line):
    raise StopError(line)


def test_the_demo_of_another_version_is_set_aside_whole(tmp_path):
    (tmp_path / "demo.json").write_text('{"kind": "demo", "format_version": 1}')
    (tmp_path / "set.csv").write_text("another set")
    with pytest.raises(StopError, match="earlier-1$"):
        run_demo(tmp_path, say=stop)
    assert (tmp_path / "earlier-1" / "set.csv").read_text() == "another set"
    assert not (tmp_path / "set.csv").exists()
