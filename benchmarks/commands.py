"""Time every command and its Python function, cold and warm, with peak memory (Linux and macOS).

    python benchmarks/commands.py SHARED_DATA WORK_FOLDER [--scale tiny|paper|tenfold]... [--only REGEX]

Cold is with an empty cache, warm a second run; the kernels are compiled in both. A command is timed from
start to exit, a function without its imports. `one-core` is the cold command, held to one core (Linux only).
A job may need an earlier job's output, which stays in the folder.
"""

import argparse
import os
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from inputs import SCALES, Scale, write_inputs
from yardstick import ORIGINAL_Y, python_cost, yardstick_seconds

from surpriselab.study import create_study

MODES = ("command-cold", "command-warm", "function-cold", "function-warm", "one-core")

_FRAMES_IN_A_STREAM = 32  # fixation, 20 pictures, and two frames after
_MNE_Y_PER_MB = 0.58
_NEEDED_LATER = ("rsvp make", "rsvp make --lags", "rsvp simulate", "rsvp train", "mtv make", "mtv simulate")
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
        "demo": ("demo -o d", "list(run_demo('d'))"),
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
        "rsvp make --lags": (
            f"rsvp make --targets ../in/animals --distractors ../in/others -n {n} -o set.csv "
            "--lags 1-3,8 --present 0.25 --second-present 1",
            f"make_rsvp_set('../in/animals', '../in/others', {n}, 'set.csv', lags=[1, 2, 3, 8], present=0.25, "
            "second_present=1)",
        ),
        "rsvp reorder --masking, two targets": (
            "rsvp reorder ../rsvp-make---lags/set.csv --masking 0.005 -o m.csv",
            "reorder_rsvp_set('../rsvp-make---lags/set.csv', 'm.csv', masking=0.005)",
        ),
        "rsvp export": (
            f"rsvp export {the_set} -o builder",
            f"export_rsvp_experiment(['{the_set}'], 'builder')",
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
        "rsvp simulate --hold": (
            f"rsvp simulate {the_set} --observers {people} --hold 0.7",
            f"simulate_rsvp_sessions(['{the_set}'], {people}, hold=0.7)",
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
            "saliency ../in/excerpt.mp4 --learned -o m.npz",
            "write_saliency('../in/excerpt.mp4', 'm.npz', learned=True)",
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


def baselines(scale: Scale, inputs: Path, yardstick_s: float) -> dict[str, str]:
    """Return what the original, or a peer, would take on one core at its known speed, reading no files."""
    frames = scale.videos * scale.frames_each
    asc_mb = (inputs / "gaze.asc").stat().st_size / 1e6
    baselines_y = {
        "rsvp score": ("original", scale.sequences * _FRAMES_IN_A_STREAM * ORIGINAL_Y["RSVP surprise"]),
        "saliency": ("original, one map", frames * ORIGINAL_Y["saliency"]),
        "surprise": ("original", frames * ORIGINAL_Y["video surprise"]),
        "gaze convert": ("MNE, reading only", asc_mb * _MNE_Y_PER_MB),
    }
    return {job: f"{cost_y * yardstick_s:,.1f} s ({who})" for job, (who, cost_y) in baselines_y.items()}


def run(name: str, job: tuple[str, str], mode: str, folder: Path) -> str:
    """Run a job once, and describe what it took."""
    scratch, cache = folder / "scratch", folder / "cache"
    for stale in (scratch, cache) if not mode.endswith("warm") else (scratch,):
        shutil.rmtree(stale, ignore_errors=True)
    scratch.mkdir()
    if "simulate" in name:
        create_study(scratch)
    line, call = job
    options = {"cwd": scratch, "env": os.environ | {"SURPRISELAB_CACHE": str(cache)}}
    if mode == "one-core":
        options["preexec_fn"] = lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if mode.startswith("function"):
        function, package = re.findall(r"(\w+)\(", call)[-1], "study" if name == "init" else "workflows"
        cost = python_cost("-c", _CALL.format(package=package, name=function, call=call), **options)
        cost = cost._replace(wall_s=float((scratch / "seconds").read_text()))
    else:
        cost = python_cost("-m", "surpriselab.cli", *line.split(), **options)
    kept = folder / name.replace(" ", "-")
    if name in _NEEDED_LATER and not kept.exists():
        scratch.rename(kept)
    return str(cost)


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
    # The heavy work has a process of its own, so that our memory stays out of the peaks.
    with ProcessPoolExecutor(1) as helper:
        yardstick_s = helper.submit(yardstick_seconds).result()
    print(f"Y = {1000 * yardstick_s:.0f} ms")
    for scale in options.scale or SCALES:
        folder = options.work.resolve() / scale
        if not (folder / "in" / "fixations.csv").exists():
            with ProcessPoolExecutor(1) as helper:
                helper.submit(write_inputs, options.data, folder / "in", SCALES[scale]).result()
        known = baselines(SCALES[scale], folder / "in", yardstick_s)
        print(f"\n| {scale} | {' | '.join(modes)} | baseline |\n|{' --- |' * (len(modes) + 2)}")
        for name, job in jobs(SCALES[scale]).items():
            if re.search(options.only, name):
                cells = [name, *(run(name, job, mode, folder) for mode in modes), known.get(name, "")]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
