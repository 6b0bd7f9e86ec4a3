"""`surpriselab demo`."""

from pathlib import Path

import typer

from .common import Output, Workers, say

app = typer.Typer()


@app.command()
def demo(output: Output = Path("surpriselab-demo"), workers: Workers = None) -> None:
    """See the whole loop on bundled photos, with simulated observers and no download."""
    from ..workflows.demo import run_demo

    say("The first run also compiles the models, once.")
    run_demo(output, workers=workers, say=say)
