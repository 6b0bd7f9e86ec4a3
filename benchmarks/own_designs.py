"""Designs of a lab's own: equating two targets' masking, holding a hit rate, the report's claims, and triggers.

python benchmarks/own_designs.py SHARED_DATA WORK_FOLDER [equate] [hold] [findings] [triggers]

Point SURPRISELAB_CACHE at an empty folder to time the searches. Triggers need Linux or macOS, and the lab extra.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from yardstick import yardstick_seconds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.own_designs import count_findings
from support.serial_loop import serial_line
from surpriselab.analysis.rsvp.session_summary import usable_trials
from surpriselab.analysis.rsvp.thresholds import order_effect_p, threshold_table
from surpriselab.experiments.triggers import Triggers, open_port
from surpriselab.study import ObserverModel, create_study, open_study
from surpriselab.study.rsvp.staircase import Staircases
from surpriselab.study.sessions import read_sessions
from surpriselab.workflows import make_rsvp_set, reorder_rsvp_set, score_rsvp_set, simulate_rsvp_sessions

MASKINGS = ["masking", "second_masking"]
STUDIES = 1000
WORLDS = ({}, {"observers": 6}, {"personal": 0.4}, {"blink": 0.5}, {"blink": 1}, {"rate": 0.5}, {"rate": 1})


def equate(photos: tuple[Path, Path], work: Path) -> None:
    design = {"lags": [1, 2, 3, 8], "present": 1, "picture_ms": [100]}
    original = make_rsvp_set(*photos, 120, work / "blink.csv", seed=15, **design)
    scores = score_rsvp_set(original)
    print("original", scores.groupby("lag")[MASKINGS].agg(["mean", "std"]).round(4), sep="\n")
    for goal in ({"masking": round(scores[MASKINGS].stack().mean(), 3)}, {"to": "hard"}):
        start_s = time.process_time()
        reordered = reorder_rsvp_set(original, **goal)
        cost_y = (time.process_time() - start_s) / len(original) / yardstick_seconds()
        reached = 1 - reordered.outcomes["out_of_reach"].mean()
        print(f"{goal}: {reached:.0%} reached, {cost_y:.1f} Y a sequence")
        print(score_rsvp_set(reordered).groupby("lag")[MASKINGS].agg(["mean", "std"]).round(4))


def hold(photos: tuple[Path, Path], work: Path) -> None:
    made = make_rsvp_set(*photos, 600, work / "hold.csv")
    study, start_s = create_study(tempfile.mkdtemp(dir=work)), time.process_time()
    simulate_rsvp_sessions(made, 1, study=study, hold=0.7)
    print(
        f"features and ladder: {(time.process_time() - start_s) / len(made) / yardstick_seconds():.1f} Y a sequence"
    )
    (session,) = read_sessions(study.root, "rsvp")
    staircases, times_ms = Staircases(session.plan), []
    for planned, shown in zip(session.plan["trials"], session.history().trials, strict=True):
        start_s = time.perf_counter()
        staircases.choose(planned)
        staircases.update(shown)
        times_ms.append(1000 * (time.perf_counter() - start_s))
    print(f"choosing: median {np.median(times_ms):.3f} ms, longest {max(times_ms):.3f} ms")
    for masking_effect in (1.5, 0.4, 0):
        model = ObserverModel(observer_sd=0.7, masking_effect=masking_effect)
        options = {"study": create_study(tempfile.mkdtemp(dir=work)), "model": model, "seed": 15}
        trials = usable_trials(simulate_rsvp_sessions(made, 40, hold=0.7, **options))
        held = threshold_table(trials).set_index("subject")
        free = simulate_rsvp_sessions(made, 40, session=2, **options).query("target_present")
        unheld = free.groupby("subject")["response"].mean().astype(float)
        misses = 100 * (held["hit_rate"] - 0.7).abs()
        print(
            f"masking effect {masking_effect}: unheld {unheld.min():.0%} to {unheld.max():.0%}; held, the median is "
            f"{misses.median():.1f} points off and {(misses <= 3).sum()} of 40 within 3; "
            f"{held['reach'].value_counts().to_dict()}; r with unheld hits {held['threshold'].corr(unheld):.2f}; "
            f"p for an effect of order {order_effect_p(trials):.3f}"
        )


def findings(photos: tuple[Path, Path], work: Path) -> None:
    for number, world in enumerate(WORLDS):
        blinks, rates = count_findings(np.random.default_rng([1992, number]), STUDIES, **world)
        print(f"{world}: a blink in {blinks} of {STUDIES} studies, an effect of rate in {rates}")


class WallClock:
    now_s = staticmethod(time.perf_counter)


def triggers(photos: tuple[Path, Path], work: Path) -> None:
    root = create_study(tempfile.mkdtemp(dir=work)).root
    with serial_line() as line:
        (root / "study.toml").write_text(f"[triggers]\nserial_port = '{line.port}'")
        settings, times_ms = open_study(root).settings.triggers, []
        with open_port(settings) as port:
            sender = Triggers(port, settings, WallClock())
            line.received(1)
            for code in np.resize(range(1, 256), 2000).tolist():
                time.sleep(1 / 60)  # as after a flip, the processor has been idle
                start_s = time.perf_counter()
                sender.send("target", code)
                sent_s = time.perf_counter()
                assert line.received(1) == [code]
                times_ms.append((1000 * (sent_s - start_s), 1000 * (time.perf_counter() - start_s)))
    for name, column in zip(("sending", "until it is read"), np.transpose(times_ms), strict=True):
        print(
            f"{name}: median, 99th percentile and longest in ms: {np.percentile(column, [50, 99, 100]).round(3)}"
        )


if __name__ == "__main__":
    folder, parts = Path(sys.argv[1]) / "animal_photos", (equate, hold, findings, triggers)
    Path(sys.argv[2]).mkdir(exist_ok=True)
    for part in parts:
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part((folder / "animal", folder / "no_animal"), Path(sys.argv[2]))
