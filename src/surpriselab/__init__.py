"""Bayesian surprise and saliency for vision labs.

Start with `surpriselab.workflows`, which has a function for each command. The examples in the docstrings run in
the folder that `surpriselab demo` writes.
"""

from pathlib import Path

__version__ = "0.1.0"

# An install copies the packages beside this file. An editable install leaves them at the repository's root.
if not Path(__file__).with_name("cli").is_dir():
    __path__ = [str(Path(__file__).parents[2])]
