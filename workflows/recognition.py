"""`rsvp recognise`: how recognisable each picture's animal is by itself, from a pretrained network."""

import pandas as pd

from ..core.errors import InputError
from ..core.files import PathLike, checksum, name_of
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.recognition.download import DEFAULT_MODEL
from ..modeling.recognition.readout import READOUT_PATH
from ..modeling.recognition.scores import SCORE_COLUMNS, scores_or_errors
from ..stimuli.pictures.reading import list_pictures, picture_sizes

_KIND = "recognisability"


def recognise_pictures(
    folder: PathLike,
    output: PathLike | None = None,
    *,
    model: PathLike = DEFAULT_MODEL,
    workers: int | None = None,
) -> pd.DataFrame:
    """Score the pictures in a folder and its subfolders: `picture`, and the columns of `score_pictures`.

    The table's `attrs["notes"]` name the files that were left out.
    """
    with using_workers(workers):
        if output is not None:
            check_output(output, _KIND)
        listing = list_pictures(folder, recursive=True)
        paths = list(picture_sizes(listing))
        scores = {}
        for path, result in zip(paths, scores_or_errors(paths, model), strict=True):
            if isinstance(result, InputError):
                listing.report_unreadable(path, result)
            else:
                scores[path] = result
        if not scores:
            raise listing.refusal("holds no picture that can be read.", "Add photos.")
        table = pd.DataFrame(list(scores.values()), columns=SCORE_COLUMNS)
        table.insert(0, "picture", [listing.name(path) for path in scores])
        table.attrs["notes"] = listing.notes()
        if output is not None:
            settings = {
                "folder": name_of(folder),
                "model": DEFAULT_MODEL,
                "readout_sha256": checksum(READOUT_PATH),
            }
            write_table(table, output, _KIND, settings, **listing.facts())
        return table
