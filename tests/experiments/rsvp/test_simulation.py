import itertools
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from support.lab import CONDITIONS, bids_errors, new_study, write_set
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.core.errors import InputError
from surpriselab.stimuli import read_set
from surpriselab.study.rsvp.observers import ObserverModel
from surpriselab.study.rsvp.records import read_rsvp_trials
from surpriselab.workflows import score_rsvp_set, simulate_rsvp_sessions

NO_MASKING = ObserverModel(masking_effect=0)


@pytest.fixture
def study(tmp_path):
    return new_study(tmp_path / "study")


def simulate(study, sets, observers, model=NO_MASKING, **options):
    return simulate_rsvp_sessions(sets, observers, study=study, model=model, **options)


def resemblance(hits):
    """Return the hit rate, the split-half r, and the shares of hard, middling and easy sequences."""
    halves = [list(half) for half in itertools.combinations(range(8), 4)]
    total = hits.sum(axis=1)
    r = np.mean([np.corrcoef(hits[:, half].sum(1), total - hits[:, half].sum(1))[0, 1] for half in halves])
    return [hits.mean(), r, np.mean(total <= 1), np.mean((total == 4) | (total == 5)), np.mean(total >= 7)]


def test_default_observers_resemble_the_people_of_the_paper(shared_data):
    people = pd.read_csv(shared_data / "original_toolkit" / "rsvp_human_hits.csv").filter(like="obs")
    generator = np.random.default_rng(0)
    sensitivity = np.array([-1.5, -0.9, -0.5, -0.15, 0.15, 0.5, 0.9, 1.5])
    chance = ObserverModel().yes_probability(True, sensitivity, *generator.normal(size=(2, 20_000, 1)))
    simulated = generator.random(chance.shape) < chance
    assert resemblance(simulated) == pytest.approx(resemblance(people.to_numpy()), abs=0.03)


def test_simulated_data_is_marked_everywhere_and_is_valid_bids(study, cli):
    result = cli("rsvp", "simulate", write_set(study), "--observers", 2, "--masking-effect", 0, cwd=study)
    assert result.stdout.startswith("SIMULATED: 8 trials, by sub-sim01 to sub-sim02.")
    assert read_rsvp_trials(study)["simulated"].all()
    assert all("simulated" in path.relative_to(study).as_posix() for path in study.glob("**/sub-*/**/*.*"))
    assert json.loads(next(study.rglob("*events.json")).read_text())["Simulated"] is True
    assert bids_errors(study) == []


def test_the_seed_decides_the_responses(tmp_path):
    path = write_set(tmp_path / "sets", 60)
    first, same, other = (
        simulate(new_study(tmp_path / name), [path], 2, seed=seed)
        for name, seed in [("a", 1), ("b", 1), ("c", 2)]
    )
    assert first.equals(same) and not first["response"].equals(other["response"])


def test_masking_lowers_hits_as_far_as_asked(tmp_path):
    path = write_set(tmp_path / "sets", 120)
    masking = score_rsvp_set(path).set_index("sequence")["masking"]
    correlations = []
    for effect in (0, 1.5):
        trials = simulate(
            new_study(tmp_path / str(effect)), [path], 8, ObserverModel(target_sd=0.3, masking_effect=effect)
        )
        hit_rate = trials[trials["target_present"]].groupby("sequence")["response"].mean().astype(float)
        correlations.append(hit_rate.corr(masking))
    assert abs(correlations[0]) < 0.35 and correlations[1] < -0.75


def test_conditions_form_a_latin_square_over_participants_and_sessions(study):
    sets = [write_set(study, 12, condition=condition) for condition in CONDITIONS]
    trials = pd.concat(
        [
            simulate(study, order, 3, session=s)
            for s, order in zip("123", [sets, sets[::-1], sets], strict=True)
        ]
    )
    assert (trials.groupby(["subject", "session", "source_sequence"]).size() == 1).all()
    assert (trials.groupby(["subject", "session", "target_present", "condition"]).size() == 2).all()
    for keys in (["session", "sequence"], ["subject", "sequence"]):
        assert trials.groupby(keys).size().tolist() == [1] * 3 * 36


def test_after_the_original_the_new_orderings_are_shared_out_evenly(study):
    sets = [write_set(study, 12, condition=condition) for condition in CONDITIONS]
    simulate(study, sets[:1], 2)
    again = simulate(study, sets, 2, session="2")
    assert again["sequence"].is_unique and (again["exposure"] == 1).all()
    assert again.groupby(["subject", "target_present", "condition"]).size().tolist() == [3] * 8


def test_orderings_made_elsewhere_are_recognised_by_their_pictures(study):
    sets = [write_set(study, 6, condition=condition) for condition in CONDITIONS[:2]]
    for path in sets:
        pd.read_csv(path).drop(columns="source_sequence").to_csv(path, index=False)
    assert simulate(study, sets, 2).groupby(["subject", "condition"]).size().tolist() == [3] * 4


def test_a_set_outside_the_study_is_found_after_the_study_moves(study, tmp_path, monkeypatch):
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / "cache"))
    path = write_set(tmp_path / "sets")
    simulate(study, [path], 1)
    (tmp_path / "far").mkdir()
    study = shutil.move(study, tmp_path / "far" / "study")
    assert set(load_rsvp_data(study).sequences.values()) == {one.timed(50) for one in read_set(path)}
    shutil.rmtree(path.parent)
    assert "Put it back, or give the set that was shown with `sets`" in load_rsvp_data(study).picture_problem


def test_impossible_settings_are_refused(study):
    with pytest.raises(InputError, match="must lie between 0 and 1"):
        ObserverModel(hit_rate=60)
    with pytest.raises(InputError, match="from 1 to 1000, not 5000"):
        simulate(study, [write_set(study)], 5000)
