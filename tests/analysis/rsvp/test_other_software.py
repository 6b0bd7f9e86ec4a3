"""Responses as Builder, jsPsych and OpenSesame write them, and folders that hold some twice."""

import json

import pandas as pd
import pytest

from support.tutorial import run_command
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.analysis.rsvp.responses import ResponseFormat
from surpriselab.study import InputError

BOTH_KEYBOARDS = ["--column", "response=resp_a.keys", "--column", "response=resp_b.keys"]
ANSWERS = pd.DataFrame(
    {
        "subject": "01",
        "session": "001",
        "sequence": ["s1", "s2", "s3"],
        "target_present": 1,
        "response": [1, 0, 1],
        "rt": [0.5, 0.61, 0.7],
    }
)


@pytest.mark.parametrize(
    ("folder", "options", "trials"),
    [
        ("builder-keyboard-per-block", [], 16),
        ("builder-keyboard-per-block", BOTH_KEYBOARDS, 16),
        ("jspsych-non-trial-rows", [], 8),
    ],
)
def test_reported_files(shared_data, tmp_path, folder, options, trials):
    run_command(
        "rsvp", "report", shared_data / "awkward_inputs" / folder, *options, "-o", tmp_path / "r.html"
    )
    behaviour = json.loads((tmp_path / "r.json").read_bytes())["behaviour"]
    assert [behaviour[name] for name in ("trials", "left_out", "hit_rate", "false_alarms")] == [
        trials,
        0,
        0.75,
        0,
    ]


TABLES = {
    "Builder, a row for each picture": """participant,sequence,target_present,pictures.thisN,key.keys,key.rt
        a,s1,1,0,,\na,s1,1,1,,\na,s1,1,,y,0.5\na,s2,0,0,,\na,s2,0,,None,\na,s3,1,0,,\na,s3,1,,n,0.7""",
    "Builder, practice and a break": """participant,sequence,target_present,prac_key.keys,key.keys,key.rt,rest.keys
        a,p1,1,y,,,\na,s1,1,,y,0.5,space\na,s2,0,,None,,\na,s3,1,,n,0.7,""",
    "jsPsych, the sequence on every screen": """subject,trial_index,sequence,target_present,response,rt
        a,0,undefined,,{},9\na,1,s1,true,null,null\na,2,s1,true,y,500\na,3,s2,false,null,null\na,4,s3,true,n,700""",
    "OpenSesame": """subject_nr,count_logger,practice,sequence,target_present,response,response_time,correct
        a,0,NA,NA,NA,space,900,undefined\na,1,yes,p1,1,y,400,1\na,2,no,s1,1,y,500,1\na,3,no,s2,0,None,,0
        a,4,no,s3,1,n,700,0""",
}


@pytest.mark.parametrize("software", TABLES)
def test_only_trials_count(tmp_path, software):
    (tmp_path / "data.csv").write_text(TABLES[software])
    trials = load_rsvp_data(tmp_path / "data.csv").trials
    assert trials["sequence"].tolist() == ["s1", "s2", "s3"]
    assert trials["response"].tolist() == [True, pd.NA, False]
    assert trials["rt_ms"].dropna().tolist() == [500, 700] and not trials["exposure"].any()


def test_successive_rows_of_different_people_are_different_trials(tmp_path):
    (tmp_path / "data.csv").write_text("subject,sequence,target_present,key.keys\na,s1,1,None\nb,s1,1,y\n")
    trials = load_rsvp_data(tmp_path / "data.csv", layout=ResponseFormat(no=["None"])).trials
    assert trials["response"].tolist() == [False, True]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,0,s1,1,y,\na,1,s1,1,n,\na,2,s2,0,n,\na,3,s2,0,y,", "row 3: a second answer to the sequence"),
        ("a,0,s1,1,0,true\na,1,s2,0,1,true\na,2,s3,1,1,false", "'correct' contradicts.*yes='0', no='1'"),
    ],
    ids=["a second question", "buttons that count from 0"],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, rows, message):
    (tmp_path / "data.csv").write_text(
        f"subject,trial_index,sequence,target_present,response,correct\n{rows}"
    )
    with pytest.raises(InputError, match=message):
        load_rsvp_data(tmp_path / "data.csv")


def test_our_practice_sequences_never_count_and_one_id_in_two_files_is_pointed_out(tmp_path):
    ANSWERS.assign(sequence=["main_practice_0001", "s2", "s3"]).to_csv(tmp_path / "first.csv", index=False)
    ANSWERS.assign(response=1).to_csv(tmp_path / "second.csv", index=False)
    loaded = load_rsvp_data(tmp_path)
    assert loaded.account().lines() == ["Left out 1 trial of sub-01: practice."]
    assert loaded.notes[0].startswith("first.csv, second.csv all hold observer 01, with the same sequences")


def test_own_columns_with_our_names_all_get_names_of_their_own(tmp_path):
    ANSWERS.assign(left_out="a", own_left_out="b").to_csv(tmp_path / "data.csv", index=False)
    row = load_rsvp_data(tmp_path / "data.csv").listing.iloc[0]
    assert row[["left_out", "own_own_left_out", "own_left_out"]].tolist() == ["", "a", "b"]


def test_two_named_columns_that_disagree_and_an_answer_without_a_sequence_are_refused(tmp_path):
    path = tmp_path / "data.csv"
    ANSWERS.assign(second=[1, 1, None]).to_csv(path, index=False, float_format="%g")
    with pytest.raises(InputError, match="row 3: second and another of response, second differ"):
        load_rsvp_data(path, layout=ResponseFormat({"response": ["response", "second"]}))
    ANSWERS.assign(sequence=["s1", None, "s3"]).to_csv(path, index=False)
    with pytest.raises(InputError, match="row 3: sequence is empty"):
        load_rsvp_data(path)


COPIES = {
    "p0.xlsx": lambda path: ANSWERS.assign(subject=1).to_excel(path, index=False),
    "p0 - Copy.csv": lambda path: ANSWERS.to_csv(path, index=False, sep=";", decimal=","),
    "backup.xlsx": lambda path: ANSWERS.assign(subject=1, session=1).to_excel(path, index=False),
    "01.xlsx": lambda path: ANSWERS.to_excel(path, index=False),
    "autosave.csv": lambda path: ANSWERS.head(2).to_csv(path, index=False),
}


@pytest.mark.parametrize("name", COPIES)
def test_trials_that_are_saved_twice_count_once(tmp_path, name):
    ANSWERS.to_csv(tmp_path / "p0.csv", index=False)
    ANSWERS.assign(subject="02").to_csv(tmp_path / "p1.csv", index=False)
    COPIES[name](tmp_path / name)
    account = load_rsvp_data(tmp_path).account()
    assert account.analysed == 6 and account.lines()[0].endswith(f"trials of {name}: a copy of p0.csv.")


def test_a_table_of_everybody_beside_their_own_counts_once_and_other_files_are_named(tmp_path):
    ANSWERS.to_csv(tmp_path / "p0.csv", index=False)
    pd.concat([ANSWERS, ANSWERS.assign(subject="02")]).to_csv(tmp_path / "all.csv", index=False)
    (tmp_path / "p2.xls").touch(), (tmp_path / "day 2").mkdir()
    account = load_rsvp_data(tmp_path).account()
    assert (account.on_disk, account.analysed) == (9, 6)
    assert {each.what for each in account.left_out} == {"p0.csv", "p2.xls", "day 2"}


def test_an_edited_copy_is_refused(tmp_path):
    ANSWERS.to_csv(tmp_path / "p0.csv", index=False)
    ANSWERS.assign(response=1).to_excel(tmp_path / "p0.xlsx", index=False)
    with pytest.raises(InputError, match="p0.xlsx: has the name of p0.csv, but other answers"):
        load_rsvp_data(tmp_path)


def test_names_have_one_spelling_and_own_columns_are_listed(tmp_path):
    table = ANSWERS.assign(
        subject=["Zoë", "zoe\u0308", "Zoë"], condition=["Été", "e\u0301te\u0301", "ÉTÉ"], Age="07"
    )
    table.to_csv(tmp_path / "data.csv", index=False)
    listing = load_rsvp_data(tmp_path / "data.csv").listing
    assert listing[["subject", "condition", "Age"]].drop_duplicates().to_numpy().tolist() == [
        ["Zoë", "été", "07"]
    ]
