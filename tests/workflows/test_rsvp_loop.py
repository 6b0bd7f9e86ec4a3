"""Report, train, score and reorder, on small pictures and observers that the predictor knows nothing of."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from support.letter_streams import letter_study, order_gap
from support.needs import need
from support.rsvp_observers import Population
from support.tutorial import run_command, run_tutorial
from surpriselab.core.errors import InputError
from surpriselab.modeling.rsvp.predictors.paper import Variant
from surpriselab.stimuli.demo.photos import write_demo_photos
from surpriselab.stimuli.rsvp_sets import read_set
from surpriselab.workflows import (
    make_rsvp_set,
    reorder_rsvp_set,
    report_rsvp,
    score_rsvp_set,
    train_rsvp_predictor,
)

MARKUP = "</script><img src=x onerror=alert(1)>$\\x$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A set of 150 targets, with 12 of them in `few.csv` and 60 in `many.csv`, beside 2 sequences without."""
    folder = tmp_path_factory.mktemp("loop")
    _, others = write_demo_photos(folder / "photos", 0, 160)
    _, targets = write_demo_photos(folder / "targets", 0, 160, seed=1)
    make_rsvp_set(targets, others, 300, folder / "set.csv", size_px=(96, 64))
    table = pd.read_csv(folder / "set.csv")
    present = table["target_position"].notna()
    for name, count in (("few.csv", 12), ("many.csv", 60)):
        pd.concat([table[present][:count], table[~present][:2]]).to_csv(folder / name, index=False)
    return folder


def with_target(path):
    return [each for each in read_set(path).sequences if each.target_position]


def train(folder, kind, **options):
    people = Population(kind, with_target(folder / "set.csv"), target_sd=0.4)
    people.responses(with_target(folder / "set.csv"), 12).to_csv(folder / f"{kind}.csv", index=False)
    path = folder / f"{kind}{'-network' * ('network' in options)}.json"
    trained = train_rsvp_predictor(
        folder / f"{kind}.csv", path, sets=[folder / "set.csv"], **{"report": False} | options
    )
    return people, path, trained.predictor


@pytest.fixture(scope="module")
def single_feature(folder):
    return train(folder, "single feature", workers=2)


def test_reordering_keeps_its_promise_and_equals_a_fresh_score(folder, single_feature, tmp_path):
    people, predictor, _ = single_feature
    printed = run_command(
        "rsvp",
        "reorder",
        folder / "many.csv",
        "--hit-rate",
        0.4,
        "--predictor",
        predictor,
        "-o",
        tmp_path / "new.csv",
    )
    table, scores = (
        pd.read_csv(tmp_path / "new.csv"),
        score_rsvp_set(tmp_path / "new.csv", predictor=predictor),
    )
    assert "untested until a re-test" in printed and "SIMULATED" in printed
    assert table["hit_rate"].tolist() == pytest.approx(scores["hit_rate"].tolist(), abs=2e-4, nan_ok=True)
    assert table["hit_rate"].isna().tolist() == table["target_position"].isna().tolist()

    reached = ~table["out_of_reach"][:60]
    assert (
        reached.tolist() == ((table["hit_rate"][:60] - 0.4).abs() <= 0.015).tolist() and reached.sum() >= 30
    )
    assert people.chances(with_target(tmp_path / "new.csv"))[reached].mean() == pytest.approx(0.4, abs=0.05)

    table[:1].to_csv(tmp_path / "one.csv", index=False)
    reorder_rsvp_set(tmp_path / "one.csv", tmp_path / "again.csv", to="easy")
    assert "hit_rate" not in pd.read_csv(tmp_path / "again.csv")


def test_training_does_not_depend_on_the_workers(folder, single_feature):
    first = single_feature[1].read_bytes()
    assert train(folder, "single feature", workers=1)[1].read_bytes() == first


def test_contrast_alone_promises_no_change(folder, tmp_path):
    _, path, predictor = train(folder, "contrast only")
    result = reorder_rsvp_set(folder / "few.csv", tmp_path / "new.csv", hit_rate=0.3, predictor=path)
    assert predictor.has_skill and "promises no change" in predictor.verdict
    assert result.outcomes["hit_rate"].equals(result.outcomes["hit_rate_before"])
    assert [each.pictures for each in result.sequences] == [
        each.pictures for each in read_set(folder / "few.csv").sequences
    ]


def test_recognisability_explains_targets_that_surprise_cannot(folder, monkeypatch):
    sequences = with_target(folder / "set.csv")
    rates = Population("blind", sequences, target_sd=0.4).chances(sequences).mean(axis=1)
    ease = {
        each.pictures[each.target_position - 1]: rate for each, rate in zip(sequences, rates, strict=True)
    }
    monkeypatch.setattr(
        "surpriselab.modeling.recognition.scores.score_pictures",
        lambda paths, *_, **__: pd.DataFrame({"recognisability": [ease[path] for path in paths]}),
    )
    # It is tested on twelve targets that it has not seen, so that only their recognisability can help it.
    answers = Population("blind", sequences, target_sd=0.4).responses(sequences[12:], 12)
    path = folder / "recognising.json"
    predictor = train_rsvp_predictor(
        answers, path, sets=folder / "set.csv", recognition_model="a network", report=False
    ).predictor
    assert predictor.has_skill and not predictor.order_matters
    assert (
        np.corrcoef(score_rsvp_set(folder / "few.csv", predictor=path)["hit_rate"][:12], rates[:12])[0, 1]
        > 0.9
    )


def test_a_predictor_without_skill_is_used_only_when_asked(folder, tmp_path):
    _, path, predictor = train(folder, "blind")
    assert predictor.verdict.startswith("No skill")
    with pytest.raises(InputError, match=r"has no skill.*trust_predictor=True"):
        reorder_rsvp_set(folder / "few.csv", tmp_path / "new.csv", hit_rate=0.3, predictor=path)
    assert not (tmp_path / "new.csv").exists()
    result = reorder_rsvp_set(
        folder / "few.csv", tmp_path / "new.csv", hit_rate=0.3, predictor=path, trust_predictor=True
    )
    assert len(result.sequences) == 14


def test_the_papers_networks_run_and_the_kept_one_reloads(folder, single_feature, tmp_path):
    _, path, predictor = train(
        folder, "single feature", network=Variant(target_known=False), runs=1, report=True
    )
    networks = pd.DataFrame(predictor.validation["networks"])
    assert networks["inputs"].tolist() == [66, 594, 528, 528, 264] and set(networks["components"]) == {49}
    assert single_feature[2].validation["log_loss"] < networks["log_loss"].min()
    assert (folder / "single feature-network_training_files/fig9_scores.svg").exists()

    held_out = pd.DataFrame(predictor.validation["held_out"]).merge(
        score_rsvp_set(folder / "few.csv", predictor=path)
    )
    assert len(held_out) and held_out["hit_rate"].tolist() == pytest.approx(
        held_out["predicted"].tolist(), abs=2e-4
    )
    with pytest.raises(InputError, match="does not tell pictures from order"):
        reorder_rsvp_set(folder / "few.csv", tmp_path / "new.csv", hit_rate=0.3, predictor=path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": {"terms": {}}}, "the predictor is damaged"),
        ({"format_version": 99}, "written by a later surpriselab"),
        ({"picture_size_px": [384, 256]}, "trained on pictures of 384x256 px, but .* is 96x64 px"),
    ],
)
def test_an_unfit_predictor_is_refused(folder, single_feature, tmp_path, change, message):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(single_feature[1].read_text()) | change))
    with pytest.raises(InputError, match=message):
        score_rsvp_set(folder / "few.csv", predictor=tmp_path / "p.json")


def test_answers_that_never_vary_or_are_random_give_no_backwards_scores(folder):
    trials = Population("blind", few := with_target(folder / "few.csv")).responses(few)
    validation = train_rsvp_predictor(trials, sets=folder / "few.csv").predictor.validation
    assert validation["correlation"] is None and validation["paper_score"] == validation["bayes_score"]
    with pytest.raises(InputError, match="every target was found every time"):
        train_rsvp_predictor(trials.assign(response=True), sets=folder / "few.csv")


def test_training_never_replaces_its_data_and_needs_the_sets(folder, single_feature):
    data = folder / "single feature.csv"
    with pytest.raises(InputError, match="is not an earlier RSVP predictor"):
        train_rsvp_predictor(data, data, sets=[folder / "set.csv"])
    with pytest.raises(InputError, match="has no target_present. Give its set with `sets`"):
        train_rsvp_predictor(data, folder / "other.json")


def test_a_simulated_predictor_is_not_set_beside_people_unasked(folder, single_feature, tmp_path):
    pd.read_csv(folder / "single feature.csv").drop(columns="simulated").to_csv(tmp_path / "people.csv")
    with pytest.raises(InputError, match="trained on simulated observers.*include_simulated=True"):
        report_rsvp(
            tmp_path / "people.csv",
            tmp_path / "r.html",
            sets=[folder / "set.csv"],
            predictor=single_feature[1],
        )


def test_the_papers_own_data_gives_the_papers_counts(shared_data, tmp_path):
    found = report_rsvp(shared_data / "original_toolkit/rsvp_human_hits.csv", tmp_path / "r.html")[
        "difficulty"
    ]
    assert [found[name] for name in ("missed_by_all", "hard", "intermediate", "easy")] == [29, 73, 239, 188]
    assert round(100 * found["naive_score"], 1) == 69.4
    assert round(found["reliability"]["split_half_r"], 2) == 0.73


@pytest.mark.parametrize("answer", ["yes", ""], ids=["one observer who misses nothing", "no answers"])
def test_what_cannot_be_measured_has_a_reason(folder, tmp_path, answer):
    rows = [f"a,{each.name},{answer}\n" for each in with_target(folder / "few.csv")[:4]]
    (tmp_path / "data.csv").write_text("subject,sequence,response\n" + "".join(rows))
    found = report_rsvp(tmp_path / "data.csv", tmp_path / "r.html", sets=[folder / "few.csv"])
    assert found["behaviour"]["d_prime"] is None and "no trial without a target" in found["behaviour"]["note"]
    if answer:
        assert "4 easy and 0 hard" in found["surprise"]["reason"]
        assert "two observers" in found["difficulty"]["agreement"]["reason"]
    else:
        assert found["behaviour"]["exclusions"] == [{"subject": "a", "reason": "no answer", "trials": 4}]
        assert "usable answer" in found["difficulty"]["reason"]
    assert ">nan<" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_page_plays_offline_without_errors_and_markup_stays_text(folder, single_feature, tmp_path):
    from playwright.sync_api import sync_playwright

    need(shutil.which("chromium"), "chromium")
    renamed = {with_target(folder / "set.csv")[0].name: MARKUP}
    pd.read_csv(folder / "set.csv").replace(renamed).to_csv(folder / "marked.csv", index=False)
    data = pd.read_csv(folder / "single feature.csv").replace(renamed)
    data.assign(subject=MARKUP + data["subject"].astype(str)).to_csv(tmp_path / "data.csv", index=False)
    found = report_rsvp(tmp_path / "data.csv", tmp_path / "r.html", sets=[folder / "marked.csv"])
    table_1 = pd.DataFrame(found["surprise"]["table_1"]).set_index(["statistic", "feature"])
    assert (
        table_1.loc[("mean", "orientation_90"), "t_easy"]
        > 3
        > -3
        > table_1.loc[("mean", "orientation_90"), "t_hard"]
    )

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        problems = []
        for event in ("console", "pageerror", "requestfailed", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.goto((tmp_path / "r.html").as_uri())
        page.fill("#rsvp-filter", "onerror")
        assert page.locator("#rsvp-choice option").inner_text().startswith(MARKUP)
        page.locator("#rsvp-strip .target.shown").wait_for()
        page.select_option("#rsvp-speed", "1")
        page.click("#rsvp-play")
        page.locator("#rsvp-play", has_text="Play").wait_for()
        assert (
            np.ptp(
                page.evaluate(
                    "Array.from(document.querySelector('#rsvp-map').getContext('2d').getImageData(0, 0, 96, 64).data)"
                )
            )
            > 0
        )
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert MARKUP in page.inner_text("table") and not problems


def test_the_tutorial_runs_and_its_retest_finds_the_effect(shared_data, tmp_path):
    for name, source, count in (("animals", "animal", 70), ("scenes", "no_animal", 130)):
        (tmp_path / name).mkdir()
        for path in sorted((shared_data / "animal_photos" / source).iterdir())[:count]:
            shutil.copy(path, tmp_path / name)
    printed = run_tutorial("tutorial-rsvp.md", tmp_path, [("-n 600", "-n 100 --size 64x96")])
    assert "Order changed the hit rate" in printed and "observers. If the effect" in printed
    assert json.loads((tmp_path / "rehearsal/retest.json").read_text())["simulated"]


def test_letter_streams_seen_once_train_a_predictor_that_orders_other_peoples_hits(shared_data, tmp_path):
    trials, sets = letter_study(shared_data, slice(None, None, 6))
    is_left_out = pd.factorize(trials["subject"])[0] % 3 == 0
    predictor = train_rsvp_predictor(trials[~is_left_out], tmp_path / "p.json", sets=sets).predictor
    assert predictor.order_matters and predictor.surprise_verdict.startswith("Surprise is not shown to add")
    left_out = trials[is_left_out]
    parts = [
        one[[each.name in names for each in one]] for one in sets for names in [set(left_out["sequence"])]
    ]
    scored = left_out.merge(
        pd.concat(score_rsvp_set(part, predictor=predictor) for part in parts), on="sequence"
    )
    assert (
        order_gap(scored, scored["hit_rate"]) > 10
    )  # an eighteenth of the reports, so the standard error is 2.7
    report = report_rsvp(left_out[:100], tmp_path / "r.html", sets=sets, predictor=predictor)
    assert (
        report["behaviour"]["trials"] == 100
        and "two observers" in report["difficulty"]["agreement"]["reason"]
    )
