"""A real PsychoPy window among other things: another window, other languages, sound, and Builder's habits.

Run under Xvfb as `python -m support.real_desktop STUDY`. It writes STUDY/desktop.json, and a screenshot of each text.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

from PIL import Image

from support.other_window import other_window
from support.real_window import watched, xdotool
from surpriselab.core.errors import SurpriselabError
from surpriselab.experiments import PsychoPyDisplay, open_display
from surpriselab.study import open_study
from surpriselab.study.screen import Rectangle
from surpriselab.workflows import run_mtv_session, run_rsvp_session

# Each fills some lines, and ends on a short one.
TEXTS = {
    "hebrew": "ראשית, הביטו במרכז המסך. אחר כך תראו רצף מהיר מאוד של תמונות, ובחלק מהרצפים (50%) תופיע חיה. "
    "אחרי כל רצף לחצו על Y אם ראיתם חיה, או על N אם לא ראיתם. לסיום, לחצו על SPACE.",
    "arabic": "أولاً، انظر إلى وسط الشاشة. سترى بعد ذلك سلسلة سريعة جداً من الصور، وفي بعض السلاسل يظهر حيوان. "
    "بعد كل سلسلة اضغط على Y إذا رأيت حيواناً، أو على N إذا لم تره. وأخيراً اضغط على SPACE.",
    "chinese": "首先，请注视屏幕中央。随后您将看到一组快速呈现的照片，其中一部分（50%）含有动物。每组照片结束后，"
    "如果看到了动物，请按Y键；如果没有看到，请按N键。最后，请按SPACE键开始。",
    "one": "一",
    "hawk": "鷹",
}


def typing_elsewhere(study, other):
    """Answer no twice, but type yes into another window at the second question. There, press Escape at the third."""
    own, questions, notices = [], [], []

    def key_for(text):
        if "Click on this one" in text:
            notices.append(text)
            xdotool("key", "y", "y", "sleep", "0.1", "windowfocus", "--sync", own[0])
            return None
        if not text.startswith("Animal?"):
            return "space"
        questions.append(text)
        if len(questions) in (2, 4):
            xdotool("windowfocus", "--sync", other)
        return ["n", "y", "n", "Escape"][len(questions) - 1]

    def on_flip(display, pixels, flip_s):
        own[:] = [str(display.window.winHandle._window)]
        if len(questions) == 3:  # from here on, as on Windows and macOS
            display._keyboard._device.muteOutsidePsychopy = True

    with patch("psychopy.tools.systemtools.isRegisteredApp", lambda: False):
        display = watched((64, 48), on_flip, key_for)
        trials = run_rsvp_session(study / "set.csv", "01", study=study, pilot=True, display=display).trials
    return json.loads(trials[["response", "timing", "interrupted"]].to_json(orient="records"))


def screenshots(study):
    with open_display(open_study(study).settings.screen, windowed=False) as display:
        for name, text in TEXTS.items():
            display.text(text).draw()
            Image.fromarray(display.read_back(Rectangle(0, 0, *display.size_px))).save(study / f"{name}.png")
            display.flip()


def as_in_builder(other):
    """A window in height units that has lost the focus before we get it, and a clock that is replaced afterwards."""
    from psychopy import core, logging, visual

    window = visual.Window((800, 600), pos=(0, 0), units="height", allowGUI=False, checkTiming=False)
    xdotool("windowfocus", "--sync", other, "sleep", "0.1")
    window.flip()
    display = PsychoPyDisplay(window)
    logging.setDefaultClock(core.Clock())
    xdotool("mousemove", "200", "100", "key", "y", "sleep", "0.1")
    elsewhere = display.presses()
    xdotool("windowfocus", "--sync", str(window.winHandle._window), "sleep", "0.1")
    display.presses()
    flip_s = display.flip()
    xdotool("key", "n", "sleep", "0.1")
    seen = {
        "elsewhere": elsewhere,
        "presses": [(press.name, press.time_s - flip_s) for press in display.presses()],
        "since_flip_s": display.now_s() - flip_s,
        "mouse": display.mouse_px(),
    }
    window.close()
    return seen


def film_with_sound(study):
    """Play a film through PortAudio, on a device that throws the sound away."""
    (Path.home() / ".asoundrc").write_text("pcm.!default { type null }")
    display = watched((32, 32), lambda *flip: None, lambda text: "space")
    run_mtv_session(study / "films", "01", "mouse", study=study, pilot=True, display=display)


def keyboard_denied(study):
    """Fail where Psychtoolbox does on a Mac that denies the keyboard."""
    with patch("psychopy.hardware.keyboard._keyBuffers.getBuffer", side_effect=OSError("Failed to connect")):
        try:
            with open_display(open_study(study).settings.screen, windowed=True):
                return None
        except SurpriselabError as error:
            return str(error)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    seen = {"denied": keyboard_denied(folder)}
    screenshots(folder)
    film_with_sound(folder)
    other = other_window()
    seen |= {"trials": typing_elsewhere(folder, other), "builder": as_in_builder(other)}
    (folder / "desktop.json").write_text(json.dumps(seen))
