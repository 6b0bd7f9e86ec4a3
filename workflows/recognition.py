"""`rsvp recognise`: how recognisable each picture's animal is by itself, from a pretrained network."""

import pandas as pd

from ..core.argument_types import checks_types
from ..core.files import PathLike, checksum, name_of
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.recognition.download import DEFAULT_MODEL
from ..modeling.recognition.readout import READOUT_PATH
from ..modeling.recognition.scores import score_listing
from ..stimuli.pictures.reading import list_pictures

_KIND = "recognisability"


@checks_types
def recognise_pictures(
    folder: PathLike,
    output: PathLike | None = None,
    *,
    model: PathLike = DEFAULT_MODEL,
    workers: int | None = None,
) -> pd.DataFrame:
    """Score how easily each photo's animal is seen, and whether it has one. This needs the `recognition` extra.

    Parameters
    ----------
    folder
        The photos, in it and in its subfolders.
    output
        Where to write the table, if anywhere.
    model
        The network's name on Hugging Face, or a folder that holds its `model.safetensors`.
    workers
        How many cores to use; all by default.

    Returns
    -------
    DataFrame
        `picture`, and the columns of `score_pictures`. Its `attrs["notes"]` name the files that were left out.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> scores = workflows.recognise_pictures("photos/animals")
    >>> bool(scores["animal_probability"].median() > 0.5)
    True
    """
    if output is not None:
        check_output(output, _KIND)
    listing = list_pictures(folder, recursive=True)
    with using_workers(workers):
        table = score_listing(listing, model)
    table.attrs["notes"] = listing.notes()
    if output is not None:
        settings = {
            "folder": name_of(folder),
            "model": DEFAULT_MODEL,
            "readout_sha256": checksum(READOUT_PATH),
        }
        write_table(table, output, _KIND, settings, **listing.facts())
    return table
