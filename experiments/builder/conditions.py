"""An export's folder `conditions`: a table for each of Builder's loops, and `task.json` for the code components."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.files import write_json, write_text
from ...core.tables import guarded, table_text
from ...stimuli.pictures.reading import Size
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.timing import FIXATION_BEFORE_MS, FIXATION_FRAMES_AFTER, pictures_ms
from ...study.rsvp.trial_columns import ANALYSED_VERDICTS
from ...study.settings import Settings
from ..rsvp.material import Material
from ..rsvp.questions import Question

FIXATION_FILE = "pictures/fixation.png"


def write_conditions(
    folder: Path,
    material: Material,
    groups: Sequence[Sequence[RsvpSequence]],
    pictures: Mapping[Path, str],
    settings: Settings,
) -> None:
    """Write the practice trials and each group's. `pictures` gives each picture's path within the export.

    The tables hold numbers and our own file names only, since PsychoPy converts or evaluates other text.
    """
    numbers = {one.name: number for number, one in enumerate(material.sequences, len(material.practice) + 1)}
    blocks = {"practice": dict(enumerate(material.practice, 1))} if material.practice else {}
    for row, group in enumerate(groups, 1):
        blocks[f"group_{row}"] = {numbers[one.name]: one for one in group}
    for name, block in blocks.items():
        rows = [
            {
                "sequence_number": number,
                "target_position": one.target_position,
                "decoy_position": one.decoy_position,
                "picture_ms": one.picture_ms or pictures_ms(settings.rsvp.rate_hz),
                "blank_ms": one.blank_ms,
                **{f"image_{place:02}": pictures[path] for place, path in enumerate(one.pictures, 1)},
            }
            for number, one in sorted(block.items())
        ]
        write_text(folder / f"{name}.csv", table_text(pd.DataFrame(rows).convert_dtypes()))


def write_task(
    path: Path, material: Material, question: Question, settings: Settings, size_px: Size, n_groups: int
) -> None:
    """Write the settings, each sequence's names by its number, and what each key means for each kind of target."""
    sequences = [*material.practice, *material.sequences]
    conditions = {
        name: facts["condition"] for one in material.sets for name, facts in one.described().items()
    }
    kinds = list(dict.fromkeys(map(_target_kind, sequences)))
    described = {}
    for number, one in enumerate(sequences, 1):
        is_practice = number <= len(material.practice)
        columns = {
            "sequence": one.name,
            "source_sequence": one.source,
            "condition": one.condition if is_practice else conditions[one.name],
            "practice": is_practice,
            "target_present": one.target_position is not None,
            "question": question.kind,
        }
        described[number] = {"columns": _cells(columns), "answers": kinds.index(_target_kind(one))}
    task = {
        "seed": settings.seed,
        "n_groups": n_groups,
        "n_practice": len(material.practice),
        "proceed_key": settings.keys.proceed,
        "answer_keys": list(question.answers),
        "font": settings.screen.font,
        "focus_notice": settings.screen.focus_notice,
        "texts": list(settings.rsvp.text.model_dump().values()),
        "fixation": FIXATION_FILE,
        "fixation_before_ms": FIXATION_BEFORE_MS,
        "fixation_pictures_after": FIXATION_FRAMES_AFTER,
        "picture_size_px": size_px,
        "picture_width_px": settings.rsvp.picture_width_px,
        "picture_width_deg": settings.rsvp.picture_width_deg,
        "screen_width_cm": settings.screen.width_cm,
        "distance_cm": settings.screen.distance_cm,
        "photodiode": settings.screen.photodiode,
        "analysed_verdicts": ANALYSED_VERDICTS,
        "answers": [_answers(question, settings, *kind) for kind in kinds],
        "sequences": described,
    }
    write_json(path, task)


def _target_kind(sequence: RsvpSequence) -> tuple[bool, str | None]:
    return sequence.target_position is not None, sequence.target_category


def _answers(
    question: Question, settings: Settings, has_target: bool, category: str | None
) -> dict[str, Any]:
    """Return each key's columns and feedback. They are worked out here, by the code that `rsvp run` uses."""
    trial, answers = {"target_position": has_target, "target_category": category}, {}
    for key, answer in question.answers.items():
        fields = question.fields(answer, trial)
        answers[key] = {
            "columns": _cells(fields | {"correct": fields["response"] == has_target}),
            "feedback": settings.wording(question.feedback(settings, trial | fields)),
        }
    return answers


def _cells(values: Mapping[str, object]) -> dict[str, object]:
    return {name: int(value) if isinstance(value, bool) else guarded(value) for name, value in values.items()}
