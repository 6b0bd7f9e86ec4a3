"""The RSVP stream inside your own PsychoPy experiment: python own_experiment.py SET.csv"""

import sys

from psychopy import visual

from surpriselab.experiments import PsychoPyDisplay, RsvpStream, measure_rig, use_hardware_pixels
from surpriselab.stimuli import read_picture, read_set

sequences = read_set(sys.argv[1])[:3]
use_hardware_pixels()
window = visual.Window(fullscr=True, color=0, checkTiming=False)
display = PsychoPyDisplay(window)
rig = measure_rig(display)
for finding in rig.findings:  # with a participant, call rig.require(), which refuses a rig that fails
    print(finding.level, finding.text)

height, width, _ = read_picture(sequences[0].pictures[0]).shape
stream = RsvpStream(display, rig, (width, height), rate_hz=20)
for sequence in sequences:
    pictures = [read_picture(path) for path in sequence.pictures]
    stream.load(pictures, picture_ms=sequence.picture_ms, blank_ms=sequence.blank_ms)
    timing = stream.play(sequence.target_position)
    # Ask your own question here. timing.flips_s has each picture's onset, on PsychoPy's logging clock.
    print(sequence.name, timing.verdict, timing.late_frames)
window.close()
