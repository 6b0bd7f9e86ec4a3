"""`participant rename` and `participant withdraw`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import say
from .studies import StudyOption

app = typer.Typer()


@app.command()
def rename(
    old: Annotated[str, typer.Argument(help="The ID that was typed.")],
    new: Annotated[str, typer.Argument(help="The ID that it should have been.")],
    session: Annotated[str | None, typer.Option(help="Move only this session.", show_default="all")] = None,
    new_session: Annotated[str | None, typer.Option(help="Give that session this label.")] = None,
    study: StudyOption = None,
) -> None:
    """Correct a participant's ID in every folder, file name and record."""
    from ..study.corrections import rename_participant

    done = rename_participant(old, new, session=session, new_session=new_session, study=study)
    say(f"The files are now in {' and '.join(map(str, done.folders))}.", *done.notes)


@app.command()
def withdraw(
    subject: Annotated[str, typer.Argument(metavar="ID", help="The participant who has withdrawn.")],
    to: Annotated[
        Path | None,
        typer.Option(help="A folder outside the study.", show_default="STUDY_withdrawn, beside it"),
    ] = None,
    study: StudyOption = None,
) -> None:
    """Move a participant's data out of the study. Nothing is deleted."""
    from ..study.corrections import withdraw_participant

    done = withdraw_participant(subject, to=to, study=study)
    say(f"Moved to {done.folders[0]}. Delete that folder if the data must be destroyed.", *done.notes)
