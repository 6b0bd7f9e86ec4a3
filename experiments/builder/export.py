"""Writing the folder of a Builder experiment."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import InputError
from ...core.files import PathLike, write_json, write_text
from ...core.notebook import Brief, counted, with_notes
from ...core.results import provenance
from ...stimuli.pictures.reading import fixation_picture, write_picture
from ...stimuli.rsvp.builder_folder import DATA_FOLDER, EXPORT_KIND, RECORD_FILE
from ...stimuli.rsvp.picture_pool import safe_name
from ...stimuli.rsvp.set_files import practice_path
from ...stimuli.rsvp.set_pictures import with_copies
from ...stimuli.rsvp.sets import RsvpSet
from ...stimuli.rsvp_sets import read_set, set_files, set_names
from ...study.folder import SETTINGS_FILE, Study
from ...study.settings import Settings
from ..rsvp.material import Material, read_material
from ..rsvp.questions import questions_for
from .conditions import FIXATION_FILE, write_conditions, write_task
from .flow import CODE_FOLDER, rsvp_experiment
from .latin_square import latin_square
from .output_folder import file_checksums, new_folder
from .pictures import export_pictures
from .psyexp import PSYCHOPY_VERSION

_EXPERIMENT_FILE = "rsvp.psyexp"
_HERE = Path(__file__).parent
_SHARED_WITH_RSVP_RUN = ("fonts.py", "refresh_rate.py", "text_layout.py", "timing.py")
# PsychoPy's names on any system. The lab's own are checked when the experiment starts.
_KEY_NAME = re.compile(
    r"[a-z0-9]|f1?[0-9]|num_[a-z0-9]+|[lr](alt|ctrl|shift|command|option|windows)|(bracket)?(left|right)|(page)?(up|down)"
    r"|(caps|num|scroll)lock|(back)?(slash|space)|apostrophe|comma|delete|end|equal|function|grave|home|insert|less"
    r"|menu|minus|pause|period|pound|quoteleft|return|semicolon|tab"
)


@dataclass(frozen=True, repr=False)
class BuilderExperiment(Brief):
    """An experiment that `export_rsvp_experiment` wrote.

    Attributes
    ----------
    path
        The file to open in PsychoPy Builder. The rest of its folder must stay with it.
    n_trials, n_practice
        How many trials each participant gets, and how many practice trials before those.
    n_groups
        The rows of the Latin square. A multiple of this many participants sees all orderings equally often.
    notes
        Where the settings came from, and anything that they ask for in vain.
    """

    path: Path
    n_trials: int
    n_practice: int
    n_groups: int
    notes: list[str]

    def _summary(self) -> str:
        summary = f"{counted(self.n_trials, 'trial')}, {counted(self.n_groups, 'group')}; in {self.path}"
        return with_notes(summary, len(self.notes))


def write_experiment(
    sets: Sequence[RsvpSet], settings: Settings, output: PathLike, notes: Sequence[str]
) -> BuilderExperiment:
    """Write everything that PsychoPy needs to run these sets, and that a report needs to analyse them."""
    _check_design(sets, settings)
    with new_folder(output) as folder:
        # A set that has no file is saved into the study, for which the folder around the new one stands in.
        material = read_material(sets, Study(folder.parent, settings), settings.rsvp.practice_trials)
        question, groups = questions_for(material, settings)[0], latin_square(material.families)
        copies, size_px = export_pictures(material.checksums, folder / "pictures")
        write_picture(folder / FIXATION_FILE, fixation_picture(*size_px))
        pictures = {path: f"pictures/{copy.name}" for path, copy in copies.items()}
        write_conditions(folder / "conditions", material, groups, pictures, settings)
        write_task(folder / "conditions" / "task.json", material, question, settings, size_px, len(groups))
        experiment = rsvp_experiment(question, settings, has_practice=bool(material.practice))
        write_text(folder / _EXPERIMENT_FILE, experiment)
        _copy_code(folder / CODE_FOLDER)
        (folder / DATA_FOLDER).mkdir()
        readme = (_HERE / "README.txt").read_text(encoding="utf-8")
        write_text(folder / "README.txt", readme.format(version=PSYCHOPY_VERSION, n_groups=len(groups)))
        used = settings.model_dump(include={"seed", "screen", "keys", "rsvp"}) | {"sets": set_names(sets)}
        facts = {"sets": _copy_sets(material, copies, folder), "files": file_checksums(folder)}
        write_json(folder / RECORD_FILE, provenance(EXPORT_KIND, used) | {"n_trials": len(groups[0])} | facts)
    if (n_practice := len(material.practice)) < settings.rsvp.practice_trials:
        cause = "the practice set has no more" if n_practice else "no NAME_practice.csv lies beside a set"
        notes = [
            *notes,
            f"Of {counted(settings.rsvp.practice_trials, 'practice trial')}, {n_practice} are shown: {cause}.",
        ]
    return BuilderExperiment(
        Path(output, _EXPERIMENT_FILE), len(groups[0]), n_practice, len(groups), [*notes]
    )


def _check_design(sets: Sequence[RsvpSet], settings: Settings) -> None:
    """Refuse what the exported experiment cannot do, before any work is done."""
    if not sets:
        raise InputError("No set was given. Make one with `surpriselab rsvp make`.")
    for one in sets:
        if second := next((each for each in one if each.second_focus_position), None):
            raise InputError(
                f"{one.label}: is a design with two targets (attentional blink), as in sequence {second.name!r}. "
                "A Builder experiment covers one target. Run this set with `surpriselab rsvp run`."
            )
    files = [path.resolve() for path in set_files(sets)]
    if practice := next((path for path in map(practice_path, files) if path in files), None):
        raise InputError(f"{practice.name}: this is a practice set, which is found by itself. Leave it out.")
    if settings.triggers.port:
        raise InputError(
            f"{sets[0].label}: {SETTINGS_FILE} asks for EEG triggers on {settings.triggers.port}, which a Builder "
            "experiment does not send. Run this set with `surpriselab rsvp run`, or take the port out."
        )
    if settings.rsvp.picture_width_deg and not (settings.screen.width_cm and settings.screen.distance_cm):
        raise InputError(
            f"{SETTINGS_FILE}: picture_width_deg needs the screen's geometry. "
            "Set width_cm and distance_cm under [screen]."
        )
    # This refuses a question that the sets cannot answer.
    question = questions_for(Material(list(sets), (), {}), settings)[0]
    for key in (*question.answers, settings.keys.proceed):
        if not _KEY_NAME.fullmatch(key):
            raise InputError(
                f"{SETTINGS_FILE}: PsychoPy has no key {key!r}. Use names such as y, 1, num_1, left or return."
            )


def _copy_code(folder: Path) -> None:
    folder.mkdir()
    for path in (_HERE / "runtime").glob("*.py"):
        source = _HERE.parent / "display" / path.name if path.name in _SHARED_WITH_RSVP_RUN else path
        shutil.copyfile(source, folder / path.name)


def _copy_sets(material: Material, copies: Mapping[Path, Path], folder: Path) -> list[str]:
    """Write the sets again, with the export's pictures. Return their paths within the export."""
    names: list[str] = []
    for number, one in enumerate(material.sets, 1):
        names.append(f"sets/{number}_{safe_name(Path(one.label).stem)}.csv")  # two sets may have one name
        replace(one, sequences=with_copies(one.sequences, copies)).write(folder / names[-1])
    if material.practice:
        read_set(with_copies(material.practice, copies)).write(practice_path(folder / names[0]))
    return names
