"""Builder's file format. A parameter that is left out takes PsychoPy's default."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

PSYCHOPY_VERSION = "2026.2.5"

Params = Mapping[str, tuple[str, object]]  # each parameter's type and value, by name

# What Builder would evaluate, rewrite or take for no text at all, and what XML cannot hold.
_NOT_LITERAL = re.compile(r"[$\\\x00-\x09\x0b-\x1f\ufffe\uffff]|&#10;|\A\s*(none|window units)?\s*\Z", re.I)


def literal(text: str) -> str:
    """Return Python code for a text, without the signs that Builder looks for even inside quotation marks."""
    return repr(text).replace("$", r"\x24").replace("&", r"\x26")


def code(name: str, **parts: str) -> Element:
    """Return a code component. `begin_routine` fills its tab Begin Routine, and so on."""
    params = {
        tab.replace("_", " ").title(): ("extendedCode", textwrap.dedent(lines).strip())
        for tab, lines in parts.items()
    }
    return _element("CodeComponent", name, {"Code Type": ("str", "Py"), **params})


def text(name: str, words: str, font: str, *, source: str = "", duration_s: float | None = None) -> Element:
    """Return a text component that looks like a screen of `rsvp run`.

    With `source`, that Python expression gives the text each time, in place of `words`.
    """
    params = {
        "text": ("str", f"${source}" if source else _as_text(words)),
        "font": ("str", _as_text(font)),
        "color": ("color", "black"),
        "units": ("str", "height"),
        "letterHeight": ("num", 1 / 32),
        "wrapWidth": ("num", "0.8 * win.size[0] / win.size[1]"),
        "stopVal": ("code", duration_s or ""),
        "saveStartStop": ("bool", False),
    }
    return _element("TextComponent", name, params, each_repeat="text" if source else "")


def routine(name: str, description: str, *components: Element) -> Element:
    """Return a routine. Builder shows its description in the routine's settings."""
    element = Element("Routine", name=name)
    settings = {"desc": ("str", description), "saveStartStop": ("bool", False)}
    element.extend([_element("RoutineSettingsComponent", name, settings), *components])
    return element


def loop(name: str, block: str, seed: str, *routines: Element) -> list[Element]:
    """Return routines inside a random loop. `block` is Python code for a `Block`, and `seed` for a number."""
    params = {
        "conditionsFile": ("file", f"${block}.file"),
        "Selected rows": ("str", f"${block}.rows"),
        "nReps": ("num", f"{block}.n_repeats"),
        "loopType": ("str", "random"),
        "random seed": ("code", seed),
    }
    start = _element("LoopInitiator", name, params)
    start.set("loopType", "TrialHandler")
    return [start, *routines, Element("LoopTerminator", name=name)]


def experiment_text(settings: Params, flow: Sequence[Element]) -> str:
    """Return the text of a .psyexp file."""
    root = Element("PsychoPy2experiment", encoding="utf-8", version=PSYCHOPY_VERSION)
    _add_params(SubElement(root, "Settings"), settings)
    SubElement(root, "Routines").extend(dict.fromkeys(step for step in flow if step.tag == "Routine"))
    SubElement(root, "Flow").extend(
        [Element("Routine", step.attrib) if step.tag == "Routine" else step for step in flow]
    )
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _as_text(words: str) -> str:
    return f"${literal(words)}" if _NOT_LITERAL.search(words) else words


def _element(tag: str, name: str, params: Params, each_repeat: str = "") -> Element:
    element = Element(tag, name=name)
    _add_params(element, {"name": ("code", name), **params}, each_repeat)
    return element


def _add_params(element: Element, params: Params, each_repeat: str = "") -> None:
    for name, (kind, value) in params.items():
        param = SubElement(element, "Param", name=name, val=str(value), valType=kind)
        if name == each_repeat:
            param.set("updates", "set every repeat")
