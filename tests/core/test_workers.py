"""`--scheduler` against a Dask cluster on loopback."""

import importlib.util
import json
import os
import subprocess
import sys
import time
from fractions import Fraction

import numpy as np
import psutil
import pytest

from support.needs import need
from surpriselab.core import cache
from surpriselab.core.workers import cluster_map
from surpriselab.stimuli.demo.photos import bundled_photo, write_demo_photos
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.study import InputError
from surpriselab.workflows import (
    make_rsvp_set,
    reorder_rsvp_set,
    score_rsvp_set,
    write_saliency,
    write_surprise,
)


def local_cluster(n_workers):
    need(importlib.util.find_spec("distributed"), "the cluster extra")
    import distributed

    # Without a dashboard address, Dask would still serve its status pages on every interface.
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    return distributed.LocalCluster(n_workers=n_workers, threads_per_worker=1, scheduler_port=0, **options)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as local:
        yield local


@pytest.fixture
def no_cache(monkeypatch):
    monkeypatch.setattr(cache, "load", lambda key: None)


@pytest.fixture(scope="module")
def rsvp_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    return make_rsvp_set(*write_demo_photos(folder, 4, 40), 8, folder / "set.csv", size_px=(128, 96)).path


def test_the_work_is_done_on_the_cluster(cluster):
    assert os.getpid() not in cluster_map(
        lambda _: os.getpid(), range(8), scheduler=cluster.scheduler_address
    )


def test_scores_are_identical(cluster, rsvp_set, no_cache):
    assert score_rsvp_set(rsvp_set, scheduler=cluster.scheduler_address).equals(score_rsvp_set(rsvp_set))


@pytest.mark.parametrize("write_maps", [write_saliency, write_surprise])
def test_video_maps_are_identical(cluster, write_maps, tmp_path, no_cache):
    with writing_video(tmp_path / "pan.mp4", (128, 96), Fraction(50), crf=20) as write:
        for frame in range(30):
            write(
                np.ascontiguousarray(bundled_photo("coffee.png")[100:196, 3 * frame : 3 * frame + 128]), frame
            )
    write_maps(tmp_path / "pan.mp4", tmp_path / "here.npz")
    write_maps(tmp_path / "pan.mp4", tmp_path / "there.npz", scheduler=cluster.scheduler_address)
    with np.load(tmp_path / "here.npz") as here, np.load(tmp_path / "there.npz") as there:
        assert here["motion"].any()
        for name in ("time_ms", "motion", "flicker", "color"):
            np.testing.assert_array_equal(here[name], there[name])


def test_a_killed_worker_loses_nothing(cluster, rsvp_set, tmp_path, no_cache, monkeypatch):
    reorder_rsvp_set(rsvp_set, tmp_path / "here.csv", to="hard")
    victims = [next(iter(cluster.workers.values())).process.process]

    def kill_at_the_first_result(key, arrays):
        while victims:
            psutil.Process(victims.pop().pid).kill()

    monkeypatch.setattr(cache, "store", kill_at_the_first_result)
    reorder_rsvp_set(rsvp_set, tmp_path / "there.csv", to="hard", scheduler=cluster.scheduler_address)
    assert not victims
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()


def test_an_address_that_is_none_gets_one_line(cluster, rsvp_set, no_cache):
    with pytest.raises(InputError, match="no Dask scheduler answers there"):
        score_rsvp_set(rsvp_set, scheduler="tcp://127.0.0.1:no-port")


def scoring_on(address, rsvp_set, folder):
    command = [
        sys.executable,
        "-m",
        "surpriselab.cli",
        "rsvp",
        "score",
        rsvp_set,
        "-o",
        folder / "scores.csv",
    ]
    environment = os.environ | {"SURPRISELAB_CACHE": str(folder)}
    return subprocess.Popen(
        [*command, "--scheduler", address], stderr=subprocess.PIPE, text=True, env=environment
    )


def test_a_scheduler_without_workers_says_so_and_then_uses_the_first(rsvp_set, tmp_path):
    with local_cluster(0) as empty, scoring_on(empty.scheduler_address, rsvp_set, tmp_path) as scoring:
        assert "the Dask scheduler has no workers. Waiting for one" in scoring.stderr.readline()
        empty.scale(1)
        assert scoring.wait() == 0


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_scheduler_that_dies_gets_a_message_and_no_traceback(cluster, rsvp_set, tmp_path, how):
    file = tmp_path / "scheduler.json"
    local = ["--port", "0", "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen(
        [sys.executable, "-m", "dask", "scheduler", *local, "--scheduler-file", file]
    )
    try:
        while scheduler.poll() is None and not (file.exists() and file.stat().st_size):
            time.sleep(0.1)
        with scoring_on(json.loads(file.read_bytes())["address"], rsvp_set, tmp_path) as scoring:
            scoring.stderr.readline()  # it is connected, and waits for a worker
            getattr(scheduler, how)()
            printed = scoring.stderr.read()
        assert "the Dask scheduler has stopped" in printed.splitlines()[-1] and "Traceback" not in printed, (
            printed
        )
    finally:
        scheduler.kill()
        scheduler.wait()


def test_an_error_in_a_task_comes_back_as_it_is(cluster):
    with pytest.raises(ZeroDivisionError):
        list(cluster_map(lambda number: 1 / number, [1, 0], scheduler=cluster.scheduler_address))
