"""Results, the cache and locks: nothing is lost when things go wrong."""

import errno
import json
import os
from types import SimpleNamespace

import numpy as np
import pytest

from surpriselab.core import cache, errors
from surpriselab.core.errors import import_extra
from surpriselab.core.files import atomic_path, checksum, exclusive, text_checksum, write_text
from surpriselab.core.results import read_record, result_file, sidecar
from surpriselab.study import InputError, MissingExtraError


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path))
    return cache.cache_folder()


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "Zoë\r\n", "a file name that is not UTF-8: caf\udce9"])
def test_the_checksum_of_a_text_is_that_of_its_file(tmp_path, text):
    write_text(tmp_path / "text", text)
    assert text_checksum(text) == checksum(tmp_path / "text")


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    path = tmp_path / "scores.csv"
    path.write_text("old")
    with pytest.raises(type(failure)), atomic_path(path) as partial:
        partial.write_text("ne")
        raise failure
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("scores.csv", "old")]


def test_a_result_replaces_only_its_own_kind(tmp_path):
    path = tmp_path / "out.csv"
    for text in ("first", "second"):
        with result_file(path, "scores", {"seed": 3}) as partial:
            partial.write_text(text)
    assert read_record(sidecar(path), "scores")["settings"] == {"seed": 3}
    with pytest.raises(InputError, match="not an earlier saccades result"), result_file(path, "saccades", {}):
        pass
    assert path.read_text() == "second"


def test_a_record_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps({"kind": "scores", "format_version": 99}))
    with pytest.raises(InputError, match="written by a later surpriselab"):
        read_record(tmp_path / "p.json", "scores")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:300],
        lambda data: data[:4000] + b"\xff" + data[4001:],
        lambda data: b"junk",
    ],
)
def test_a_damaged_cache_entry_is_computed_again(own_cache, damage):
    cache.cached(lambda: {"values": np.zeros(1000)}, [], "settings")
    (entry,) = own_cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached(lambda: {"values": np.ones(2)}, [], "settings")["values"].tolist() == [1, 1]
    assert cache.load(entry.name)["values"].tolist() == [1, 1]


def test_a_cache_that_cannot_be_written_only_costs_time(own_cache):
    own_cache.write_text("a file where the folder should be")
    assert cache.cached(lambda: {"values": np.ones(1)}, [])["values"].tolist() == [1]


def test_the_cache_is_bounded_and_drops_the_oldest(own_cache, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 100_000)
    monkeypatch.setattr(cache, "_bytes_until_pruning", 0)
    for number in range(30):
        cache.store(str(number), {"values": np.zeros(1000)})
        os.utime(own_cache / str(number), (number, number))
    assert sum(path.stat().st_size for path in own_cache.iterdir()) <= 100_000
    assert cache.load("0") is None
    assert cache.load("29") is not None


def test_a_second_command_is_kept_out(tmp_path):
    lock = tmp_path / "lock"
    with (
        exclusive(lock, "The study"),
        pytest.raises(InputError, match="The study is in use"),
        exclusive(lock, "The study"),
    ):
        pass


@pytest.mark.parametrize(
    ("version", "advice"),
    [((3, 12), "needs the 'lab' extra .* -m"), ((3, 13), "needs PsychoPy, .* with Python 3.11, .*")],
)
def test_a_missing_extra_names_the_install_command(monkeypatch, version, advice):
    monkeypatch.setattr(errors, "sys", SimpleNamespace(version_info=version, executable="python"))
    with pytest.raises(MissingExtraError, match=rf'rsvp run {advice} pip install ".+\[lab\]'):
        import_extra("not_installed_anywhere", extra="lab", feature="rsvp run")
