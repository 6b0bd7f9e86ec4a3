"""Bayesian surprise and saliency for vision labs."""

from pathlib import Path

# An install copies the packages beside this file. An editable install leaves them at the repository's root.
if not Path(__file__).with_name("cli").is_dir():
    __path__ = [str(Path(__file__).parents[2])]
