"""What to tell the maker of a new set about its design."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core.labels import spans
from .categories import category_notes
from .design import Targets
from .sequences import RsvpSequence
from .set_request import SECOND_TARGETS
from .stream_design import StreamDesign
from .timing import BLINK_OVER_MS, PAPER_PICTURE_MS, Timing

_HEAVY_REUSE = 100  # showings of one distractor


def design_notes(design: StreamDesign, targets: Targets) -> list[str]:
    """Describe whatever is not as in the 2009 paper."""
    notes = []
    if replace(design, present=0.5) != StreamDesign.of():
        timings = " or ".join(str(Timing(picture_ms, design.blank_ms)) for picture_ms in design.picture_ms)
        shown = f" ({timings} each)" if timings else ""
        notes.append(
            f"Streams: {design.length} pictures{shown}, with the target at position {spans(design.positions)}."
        )
    if design.lags:
        notes.append(
            f"{len(targets.second)} of the {len(targets.first)} with a target have a second one, at lag "
            f"{spans(design.lags)}: about {len(targets.second) / len(design.lags):.0f} at each lag."
        )
        slowest = Timing(max(design.picture_ms, default=PAPER_PICTURE_MS), design.blank_ms)
        if (longest_ms := design.lags[-1] * slowest.soa_ms) < BLINK_OVER_MS - 1:
            notes.append(
                f"With pictures of {slowest}, the longest lag is {longest_ms:.0f} ms. An attentional blink lasts about "
                f"{BLINK_OVER_MS} ms, so a longer lag or a slower rate would show more of it."
            )
    for share, which in (
        (design.present, "sequence has a target"),
        (design.second_present, "target has a second"),
    ):
        if share == 1:
            notes.append(f"Every {which}, so yes is always the right answer. Ask for its category.")
    notes += category_notes("targets", targets.first, targets.categories)
    return notes + category_notes(SECOND_TARGETS, targets.second, targets.categories)


def reuse_notes(sequences: Sequence[RsvpSequence], fillers: set[Path], n_shared_decoys: int) -> list[str]:
    uses = Counter(picture for sequence in sequences for picture in sequence.pictures if picture in fillers)
    least, most = min(uses.values()), max(uses.values())
    if most == 1:
        times = "once"
    elif least == most:
        times = f"{most} times"
    else:
        times = f"{least} or {most} times"
    notes = [f"Reuse: {len(uses)} distractors are shown {times} each; every target is shown once."]
    if most > _HEAVY_REUSE:
        notes.append("People may learn distractors that come this often. More distractor photos would help.")
    if n_shared_decoys:
        notes.append(
            f"Too few distractors: {n_shared_decoys} of the decoys, which stand in for absent targets, are shown more "
            "than once. So a new picture hints at a target. More distractor photos would help."
        )
    return notes
