import pandas as pd
import pytest

from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.analysis.rsvp.responses import ResponseFormat
from surpriselab.core.errors import InputError
from surpriselab.study.inclusion import Inclusion

BUILDER = (
    "\ufeffsequence,target_position,trials.thisN,intro.keys,answer.keys,answer.rt,participant,\n"
    ",,,space,,,{0},\n"
    "s1,7,0,,y,0.5,{0},\n"
    "s2,,1,,['n'],[0.75],{0},\n"
    "s3,9,2,,None,,{0},\n"
)


@pytest.fixture
def load(tmp_path):
    def run(text, **options):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return load_rsvp_data(tmp_path / "data.csv", **options)

    return run


def test_builder_output_loads_without_naming_anything(load):
    trials = load(BUILDER.format("007")).trials
    assert trials["subject"].tolist() == ["007"] * 3
    assert trials["response"].tolist() == [True, False, pd.NA]
    assert trials["target_present"].tolist() == [True, False, True]
    assert trials["rt_ms"].tolist()[:2] == [500, 750]
    assert trials["exclusion"].tolist() == ["", "", "no answer"]


def test_a_folder_passes_over_copies_and_other_tables_and_says_so(tmp_path):
    for name, text in {
        "a": BUILDER.format(1),
        "b": BUILDER.format(2),
        "c": BUILDER.format(2),
        "d": "x,y\n1,2\n",
    }.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    loaded = load_rsvp_data(tmp_path)
    assert loaded.trials["subject"].value_counts().to_dict() == {"1": 3, "2": 3}
    assert loaded.account().lines()[0].startswith("d.csv: not read: no column 'sequence'")
    assert loaded.account().lines()[1] == "Left out 3 trials of c.csv: a copy of b.csv."


def test_builders_own_files_load_with_named_columns(shared_data):
    folder = shared_data / "lab_files/psychopy"
    columns = {
        "sequence": "imageFile",
        "response": "spider_button.numClicks",
        "target_present": "correctAnswer",
    }
    trials = load_rsvp_data(
        folder / "masked_animals", layout=ResponseFormat(columns, yes=["1", "spider"])
    ).trials
    raw = pd.concat(pd.read_csv(path) for path in (folder / "masked_animals").glob("*.csv"))
    assert trials.groupby("subject").size().tolist() == [48] * 3
    assert trials["target_present"].sum() == (raw["correctAnswer"] == "spider").sum()
    assert trials["response"].sum() == (raw["spider_button.numClicks"] == 1).sum()

    columns = {"sequence": ".thisN", "response": "resp", "target_present": "valid"}
    old = load_rsvp_data(
        folder / "posner_2014.csv", layout=ResponseFormat(columns, ["right"], ["left"])
    ).trials
    assert old["rt_ms"].iloc[0] == pytest.approx(408.103)


def test_right_or_wrong_becomes_yes_or_no(load):
    text = "subject,sequence,target_present,ok\na,1,1,1\na,2,1,0\na,3,0,1\na,4,0,0\n"
    assert load(text, layout=ResponseFormat({"correct": "ok"})).trials["response"].tolist() == [
        True,
        False,
        False,
        True,
    ]


def test_a_go_no_go_task_can_count_silence_as_no(load):
    trials = load(BUILDER.format(1), layout=ResponseFormat(yes=["y"], no=["n", "None"])).trials
    assert trials["response"].tolist() == [True, False, False]


def test_exposure_follows_sessions_and_not_rows(load):
    text = "subject,session,sequence,source_sequence,target_present,response\n"
    text += "a,10,x2,x,1,1\na,2,x1,x,1,0\nb,2,x2,x,1,1\n"
    trials = load(text).trials.set_index(["subject", "sequence"])
    assert trials["exposure"].to_dict() == {("a", "x1"): 0, ("a", "x2"): 1, ("b", "x2"): 0}


def test_simulated_rows_join_people_only_when_asked(load):
    text = "subject,sequence,target_present,response,simulated\na,1,1,1,no\na,1,1,0,yes\n"
    apart, mixed = load(text), load(text, inclusion=Inclusion(simulated=True))
    assert (len(apart.trials), apart.simulated) == (1, False)
    assert apart.account().lines()[0].startswith("Left out 1 trial of sub-a: simulated")
    assert (mixed.trials["subject"].tolist(), mixed.simulated) == (["a", "a (simulated)"], True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "subject,sequence,response\na,1,yes",
            "row 2: sequence '1' has no target_present. Give its set with `sets`",
        ),
        ("subject,sequence,response,target_present\na,1,left,1", "row 2: response is 'left'.*`yes` and `no`"),
        (
            "subject,sequence,response,target_present\na,1,1,1\nb,1,1,0",
            "row 3: .* a target in some rows and none in",
        ),
        ("subject,sequence,response,target_position\na,1,1,6\na,1,1,7", "row 3: .* has two target positions"),
        ("subject,sequence,response,target_present\na,,1,1", "row 2: sequence is empty"),
        ("subject,sequence,response,target_present", "there are no trials below the header"),
        (
            "who,sequence,response,target_present\na,1,1,1",
            "no column 'subject'. Name yours with layout=ResponseFormat..'subject': NAME",
        ),
        ("subject,item,response\na,1,1", "no column 'sequence'.*'sequence': NAME"),
        ("subject,sequence,a.keys,b.keys\na,1,y,n", "no column 'response'.*a.keys, b.keys"),
    ],
)
def test_bad_tables_get_the_place_and_the_cure(load, rows, message):
    with pytest.raises(InputError, match=message):
        load(rows + "\n")


def test_a_mistyped_key_is_not_taken_to_mean_that_nobody_said_yes(load):
    with pytest.raises(InputError, match=r"answer\.keys is never lft"):
        load(BUILDER.format(1), layout=ResponseFormat(yes=["lft"]))


@pytest.mark.parametrize(
    ("source", "labels", "conditions"),
    [
        ("a", ("Original", "HARD"), ["original", "reordered"]),
        ("b", ("Original", "HARD"), ["original", "hard"]),
        ("b", ("present", "present"), ["original", "original"]),
    ],
    ids=["the set names a source", "the table names orderings", "the table means something else"],
)
def test_conditions_for_a_set_that_has_none(load, tmp_path, source, labels, conditions):
    header = "sequence,source_sequence,target_position,image_01,image_02,image_03"
    (tmp_path / "set.csv").write_text(f"{header}\na,a,2,x,cat,y\nb,{source},2,y,cat,x\n")
    rows = "subject,sequence,response,condition\n1,a,1,{}\n2,b,0,{}\n".format(*labels)
    loaded = load(rows, sets=[tmp_path / "set.csv"])
    assert loaded.trials["condition"].tolist() == conditions
    assert loaded.trials["source"].tolist() == ["a", "a"] and "no such file" in loaded.picture_problem
