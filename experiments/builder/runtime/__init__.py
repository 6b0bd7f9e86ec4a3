"""What the experiment's code components call. Start reading at `session.py`.

This folder is copied into every exported experiment. It must run on Python 3.10, with only what PsychoPy installs.
"""
