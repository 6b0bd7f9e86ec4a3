"""Validate and time the predictor on real photos, with simulated observers of several kinds.

Usage: python benchmarks/rsvp_predictor.py SHARED_DATA WORK_FOLDER [accuracy] [nulls] [speed]
"""

import itertools
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from yardstick import yardstick_seconds

from surpriselab.modeling.rsvp.hit_rates import predicted_hit_rates
from surpriselab.modeling.rsvp.predictors.paper import Variant
from surpriselab.modeling.rsvp.predictors.predictor import Predictor
from surpriselab.modeling.rsvp.predictors.scores import log_loss
from surpriselab.stimuli.rsvp.sequences import RsvpSequence
from surpriselab.stimuli.rsvp_sets import read_set
from surpriselab.workflows import make_rsvp_set, reorder_rsvp_set, report_rsvp, train_rsvp_predictor

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.rsvp_observers import KINDS, Population

TARGETS, HELD_OUT, REORDERED = 660, 160, 40


class Bench:
    """A set of 660 targets (the animal photos and their mirror images) and as many sequences without."""

    def __init__(self, shared: Path, work: Path) -> None:
        self.work, self.set = work, work / "set.csv"
        if not self.set.exists():
            (work / "animals").mkdir(parents=True, exist_ok=True)
            for path in sorted((shared / "animal_photos/animal").glob("*.jpg")):
                with Image.open(path) as photo:
                    photo.save(work / "animals" / f"{path.stem}.png", compress_level=1)
                    ImageOps.mirror(photo).save(work / "animals" / f"{path.stem}m.png", compress_level=1)
            make_rsvp_set(work / "animals", shared / "animal_photos/no_animal", 2 * TARGETS, self.set)
        self.sequences = read_set(self.set).sequences
        self.targets = [each for each in self.sequences if each.target_position]

    def train(self, people: Population, count: int, **options: object) -> Predictor:
        people.responses(self.targets[:count]).to_csv(self.work / "responses.csv", index=False)
        files = self.work / "responses.csv", self.work / "predictor.json"
        return train_rsvp_predictor(*files, sets=[self.set], report=False, **options).predictor

    def reorder(self, sequences: Sequence[RsvpSequence], goal: float, **options: object):  # noqa: ANN201
        predictor = self.work / "predictor.json"
        return reorder_rsvp_set(sequences, hit_rate=goal, predictor=predictor, **options)


def accuracy(bench: Bench, studies: int = 3) -> None:
    """Held-out log loss against the paper's network, and the true hit rates of reordered sequences."""
    for kind in list(KINDS)[:4]:
        losses, outcomes = zip(*(one_study(bench, kind, seed) for seed in range(studies)), strict=True)
        base, network, default = np.mean(losses, axis=0)
        print(f"{kind}: log loss base {base:.3f}, network on 500 {network:.3f}, default on 250 {default:.3f}")
        for goal, rows in pd.concat(itertools.chain(*outcomes)).groupby("goal"):
            reached = rows[~rows["out_of_reach"]]
            each = ", ".join(f"{rate:.1%}" for rate in reached.groupby("seed")["true_rate"].mean())
            print(
                f"  asked {goal:.0%}: {len(reached)} of {len(rows)} reached, "
                f"true mean {reached['true_rate'].mean():.1%} (by study {each})"
            )


def one_study(bench: Bench, kind: str, seed: int) -> tuple[list[float], list[pd.DataFrame]]:
    """Train on new observers and target difficulties, then reorder both trained and unseen sequences."""
    people, held_out = Population(kind, bench.targets, seed=seed), bench.targets[-HELD_OUT:]
    truth = people.chances(held_out).mean(axis=1)
    trained = [bench.train(people, 500, network=Variant(), runs=2), bench.train(people, 250)]
    rates = [np.full(HELD_OUT, truth.mean())]
    rates += [predicted_hit_rates(held_out, each)["hit_rate"].to_numpy() for each in trained]
    outcomes = []
    for goal in (0.3, 0.5, 0.7) if trained[1].has_skill else ():
        result = bench.reorder(bench.targets[:REORDERED] + held_out[:REORDERED], goal)
        true_rate = people.chances(result.sequences).mean(axis=1)
        outcomes.append(result.outcomes.assign(goal=goal, seed=seed, true_rate=true_rate))
    if not outcomes:
        print(f"{kind}, study {seed}: no skill, so nothing is reordered")
    return [log_loss(each, truth, np.ones(HELD_OUT)) for each in rates], outcomes


def nulls(bench: Bench, trainings: int = 20) -> None:
    """How often an effect is found where there is none."""
    for kind in ("blind", "contrast only"):
        trained = [bench.train(Population(kind, bench.targets, seed=seed), 250) for seed in range(trainings)]
        skilled, promising = (
            sum(getattr(each, name) for each in trained) for name in ("has_skill", "order_matters")
        )
        print(f"{kind}: of {trainings} predictors, {skilled} report skill and {promising} promise a change")


def timed(label: str, work: Callable[[], object]) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{label}: {wall:.1f} s, CPU {cpu:.1f} s")
    return cpu


def speed(bench: Bench) -> None:
    """The paper's size: 1,000 sequences and 8 observers. Each job runs once before, to fill the cache."""
    people, data = Population("blink", bench.targets), bench.work / "paper.csv"
    blanks = [each.name for each in bench.sequences if not each.target_position][:500]
    hits = people.responses(bench.targets[:500])
    false_alarms = hits.assign(sequence=blanks * 8, response=np.arange(len(hits)) % 11 == 0)
    data.write_text(hits.to_csv(index=False) + false_alarms.to_csv(index=False, header=False))
    predictor, sets = bench.work / "predictor.json", [bench.set]
    for run in ("first", "cached"):
        timed(f"report, {run}", lambda: report_rsvp(data, bench.work / "report.html", sets=sets))
        timed(f"default training, {run}", lambda: train_rsvp_predictor(data, predictor, sets=sets))
    fresh_seed = time.time_ns()  # or the cache would answer
    cpu = timed("20 sequences to 5% hits", lambda: bench.reorder(bench.targets[:20], 0.05, seed=fresh_seed))
    print(f"  {cpu / 20 / yardstick_seconds():.1f} Y a sequence")
    network = bench.work / "network.json"
    timed(
        "25 runs of five networks", lambda: train_rsvp_predictor(data, network, sets=sets, network=Variant())
    )


if __name__ == "__main__":
    bench = Bench(Path(sys.argv[1]), Path(sys.argv[2]))
    for part in sys.argv[3:] or ("accuracy", "nulls", "speed"):
        {"accuracy": accuracy, "nulls": nulls, "speed": speed}[part](bench)
