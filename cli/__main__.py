"""`python -m surpriselab.cli`, for when the scripts folder is not on the path."""

from .main import main

main()
