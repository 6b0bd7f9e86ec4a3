"""Time every command and its Python function, cold and warm, with peak memory (Linux and macOS).

    python benchmarks/commands.py SHARED_DATA WORK_FOLDER [--scale tiny|paper|tenfold]... [--only REGEX]

Cold is with an empty cache, warm a second run; the kernels are compiled in both. A command is timed from
start to exit, a function without its imports. A job may need an earlier job's output, which stays in the folder.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from inputs import SCALES, Scale, write_inputs

from surpriselab.study import create_study

MODES = ("command-cold", "command-warm", "function-cold", "function-warm")

_NEEDED_LATER = ("rsvp make", "rsvp simulate", "rsvp train", "mtv make", "mtv simulate")
_CALL = """
import time
from surpriselab.{package} import {name}
start = time.perf_counter()
{call}
print(time.perf_counter() - start, file=open("seconds", "w"))
"""


def jobs(scale: Scale) -> dict[str, tuple[str, str]]:
    """Return each job's command line and Python call. They run in an empty folder beside `in`."""
    n, people = scale.sequences, scale.observers
    the_set, study, eyes = "../rsvp-make/set.csv", "../rsvp-simulate", "../mtv-simulate"
    predictor, clips, fixations = "../rsvp-train/p.json", "../mtv-make/clips", "../in/fixations.csv"
    return {
        "init": ("init s", "create_study('s')"),
        "rsvp make": (
            f"rsvp make --targets ../in/animals --distractors ../in/others -n {n} -o set.csv",
            f"make_rsvp_set('../in/animals', '../in/others', {n}, 'set.csv')",
        ),
        "rsvp score": (f"rsvp score {the_set} -o s.csv", f"score_rsvp_set('{the_set}', 's.csv')"),
        "rsvp reorder --to": (
            f"rsvp reorder {the_set} --to hard -o h.csv",
            f"reorder_rsvp_set('{the_set}', 'h.csv', to='hard')",
        ),
        "rsvp reorder --masking": (
            f"rsvp reorder {the_set} --masking 0 -o m.csv",
            f"reorder_rsvp_set('{the_set}', 'm.csv', masking=0)",
        ),
        "rsvp show": (f"rsvp show {the_set} -o f.png", f"show_rsvp_sets(['{the_set}'], 'f.png')"),
        "rsvp recognise": (
            "rsvp recognise ../in/animals -o r.csv",
            "recognise_pictures('../in/animals', 'r.csv')",
        ),
        "rsvp simulate": (
            f"rsvp simulate {the_set} --observers {people}",
            f"simulate_rsvp_sessions(['{the_set}'], {people})",
        ),
        "rsvp train": (f"rsvp train {study} -o p.json", f"train_rsvp_predictor('{study}', 'p.json')"),
        "rsvp report": (f"rsvp report {study} -o r.html", f"report_rsvp('{study}', 'r.html')"),
        "rsvp reorder --hit-rate": (
            f"rsvp reorder {the_set} --hit-rate 0.6 --predictor {predictor} --trust-predictor -o r.csv",
            f"reorder_rsvp_set('{the_set}', 'r.csv', hit_rate=0.6, predictor='{predictor}', trust_predictor=True)",
        ),
        "rsvp plan": (
            f"rsvp plan --hit-rate 0.5 --hit-rate 0.7 --targets {n // 2}",
            f"plan_retest(hit_rates=[0.5, 0.7], targets={n // 2})",
        ),
        "saliency": ("saliency ../in/film.mp4 -o m.npz", "write_saliency('../in/film.mp4', 'm.npz')"),
        "saliency --learned": (
            "saliency ../in/videos/0.mp4 --learned -o m.npz",
            "write_saliency('../in/videos/0.mp4', 'm.npz', learned=True)",
        ),
        "surprise": ("surprise ../in/film.mp4 -o m.npz", "write_surprise('../in/film.mp4', 'm.npz')"),
        "mtv cuts": ("mtv cuts ../in/film.mp4 -o c.csv", "list_cuts('../in/film.mp4', 'c.csv')"),
        "mtv make": ("mtv make ../in/videos -o clips", "make_mtv_clips('../in/videos', 'clips')"),
        "mtv simulate": (
            f"mtv simulate {clips} --observers {people} --saliency-share 0",
            f"simulate_mtv_sessions('{clips}', {people}, saliency_share=0)",
        ),
        "mtv report, study": (f"mtv report {eyes} -o r.html", f"report_mtv('{eyes}', 'r.html')"),
        "mtv report, table": (
            f"mtv report {fixations} --stimuli ../in/stimuli -o r.html",
            f"report_mtv('{fixations}', 'r.html', stimuli='../in/stimuli')",
        ),
        "gaze convert": ("gaze convert ../in/gaze.asc -o s.csv", "convert_gaze('../in/gaze.asc', 's.csv')"),
        "gaze saccades": (
            "gaze saccades ../in/gaze.asc -o s.csv",
            "extract_saccades('../in/gaze.asc', 's.csv')",
        ),
        "gaze score": (
            f"gaze score {fixations} --stimuli ../in/stimuli --models paper -o s.csv",
            f"score_gaze('{fixations}', '../in/stimuli', 's.csv', models=['paper'])",
        ),
        "gaze train": (
            f"gaze train {fixations} --stimuli ../in/stimuli -o g.json",
            f"train_gaze_model('{fixations}', 'g.json', stimuli='../in/stimuli')",
        ),
    }


def run(name: str, job: tuple[str, str], mode: str, folder: Path) -> str:
    """Run a job once, and describe what it took."""
    scratch, cache = folder / "scratch", folder / "cache"
    for stale in (scratch, cache) if mode.endswith("cold") else (scratch,):
        shutil.rmtree(stale, ignore_errors=True)
    scratch.mkdir()
    if name.endswith("simulate"):
        create_study(scratch)
    line, call = job
    if mode.startswith("command"):
        arguments = ["-m", "surpriselab.cli", *line.split()]
    else:
        function = call.partition("(")[0]
        arguments = [
            "-c",
            _CALL.format(package="study" if name == "init" else "workflows", name=function, call=call),
        ]
    start = time.perf_counter()
    environment = os.environ | {"SURPRISELAB_CACHE": str(cache)}
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=scratch, env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    if status:
        return "failed"
    cores, peak_mb = (
        (usage.ru_utime + usage.ru_stime) / wall_s,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )
    if mode.startswith("function"):
        wall_s = float((scratch / "seconds").read_text())
    kept = folder / name.replace(" ", "-")
    if name in _NEEDED_LATER and not kept.exists():
        scratch.rename(kept)
    return f"{wall_s:.2f} s, {cores:.1f} cores, {peak_mb:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--scale", action="append", choices=SCALES)
    parser.add_argument("--mode", action="append", choices=MODES)
    parser.add_argument("--only", default="", help="run the jobs whose names match")
    options = parser.parse_args()
    modes = options.mode or MODES
    for scale in options.scale or SCALES:
        folder = options.work.resolve() / scale
        if not (folder / "in" / "fixations.csv").exists():
            # In a process of its own: Linux counts a parent's memory in its children's peaks.
            with ProcessPoolExecutor(1) as maker:
                maker.submit(write_inputs, options.data, folder / "in", SCALES[scale]).result()
        print(f"\n| {scale} | {' | '.join(modes)} |\n|{' --- |' * (len(modes) + 1)}")
        for name, job in jobs(SCALES[scale]).items():
            if re.search(options.only, name):
                print(
                    f"| {name} | {' | '.join(run(name, job, mode, folder) for mode in modes)} |", flush=True
                )


if __name__ == "__main__":
    main()
