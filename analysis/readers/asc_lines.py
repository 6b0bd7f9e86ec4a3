"""Splitting an EyeLink ASC file into the numbers of its samples and the text of its other lines."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.files import decode_text
from ...core.kernels import compiled
from ...core.table_files import refuse_unpacked_size
from ...core.tables import LIMIT_MB
from .cutoff import CUT_NOTE, is_cut
from .recording import MOST_SAMPLES, check_message_count, too_many_samples

FIELDS = 7  # the time, then x, y and pupil for two eyes; whatever follows is not gaze

_CHUNK_BYTES = 4 * 2**20
_FEWEST_FIELDS = 4
_SHORTEST_SAMPLE_BYTES = 8
_TEXT_LIMIT_MB = 100
_TAB, _NEWLINE, _RETURN, _SPACE, _COMMA, _MINUS, _POINT, _ZERO, _NINE = b"\t\n\r ,-.09"


@dataclass
class AscLines:
    """An ASC file, split into its samples and its other lines.

    `values` is [field, sample], with NaN where the file has a dot. `widths` tells how many fields each sample
    had. Each line of `text` has a row in `places`: its line number, and how many samples came before it.
    """

    values: np.ndarray
    widths: np.ndarray
    text: list[str]
    places: np.ndarray
    first_line: bytes
    notes: list[str] = field(default_factory=list)


def read_asc_lines(path: Path, gzipped: bool) -> AscLines:
    """Read the file in pieces, so that its text is never in memory all at once."""
    values = bytearray()  # it grows in place, where joining pieces would need twice the memory
    widths, places, text, notes = [], [], [], []
    first_line, counts = b"", np.array([1, 0])
    text_bytes = 0
    for chunk in _whole_lines(path, gzipped, notes):
        first_line = first_line or chunk[: chunk.index(b"\n")].strip()
        data = np.frombuffer(chunk, np.uint8)
        room = len(chunk) // _SHORTEST_SAMPLE_BYTES + 1
        numbers, found = np.empty((room, FIELDS)), np.empty(room, np.int8)
        others = np.empty((len(chunk) // 2 + 1, 4), np.int32)
        line_count, sample_count, other_count = _scan(data, numbers, found, others)
        values += numbers[:sample_count].data
        widths.append(found[:sample_count].copy())
        places.append(others[:other_count, 2:] + counts)
        text += [chunk[start:stop] for start, stop in others[:other_count, :2].tolist()]
        counts += line_count, sample_count
        text_bytes += int(np.diff(others[:other_count, :2]).sum())
        if counts[1] > MOST_SAMPLES:
            raise too_many_samples(path)
        check_message_count(path, len(text))
        if text_bytes > _TEXT_LIMIT_MB * 10**6:
            raise InputError(f"{path}: its messages are past the limit of {_TEXT_LIMIT_MB} MB. Split it.")
    if not widths:
        raise InputError(f"{path}: the file has no whole line. Convert the EDF again.")
    lines = decode_text(b"\n".join([*text, b"."]), path).split("\n")[:-1]
    if len(lines) != len(text):
        raise InputError(f"{path}: the file is damaged, or not text. Convert the EDF again.")
    return AscLines(
        np.frombuffer(values).reshape(-1, FIELDS).T,
        np.concatenate(widths),
        lines,
        np.concatenate(places),
        first_line,
        notes,
    )


def _whole_lines(path: Path, gzipped: bool, notes: list[str]) -> Iterator[bytes]:
    """Yield pieces that end with a line end, adding to `notes` if the file stops short."""
    rest, previous = b"", b""
    for piece in _pieces(path, gzipped, notes):
        data = rest + piece
        if b"\n" not in data:
            data = data.replace(b"\r", b"\n")
        end = data.rfind(b"\n") + 1
        rest = data[end:].rstrip(b"\x00\x1a")
        if len(rest) > _CHUNK_BYTES:
            raise InputError(f"{path}: a line is megabytes long, so this is no ASC file. Check the path.")
        if end:
            previous = previous[-5000:] + data[max(0, end - 5000) : end]
            yield data[:end].removeprefix(b"\xef\xbb\xbf")
    if rest.strip():
        if _is_unfinished(rest, previous.splitlines()[1:]):
            notes[:] = [CUT_NOTE]
        else:
            yield rest + b"\n"


def _is_unfinished(last: bytes, earlier: list[bytes]) -> bool:
    samples = [line for line in earlier if line[:1].isdigit()]
    if last[:1].isdigit():
        return not samples or is_cut(last, samples[-3:])
    # We cannot see whether a line of text is complete, so it is trusted only outside a recording block.
    recording = [line for line in earlier if line[:1].isdigit() or line.startswith(b"END")]
    return not last.startswith(b"END") and bool(recording) and not recording[-1].startswith(b"END")


def _pieces(path: Path, gzipped: bool, notes: list[str]) -> Iterator[bytes]:
    size = 0
    with gzip.open(path) if gzipped else path.open("rb") as file:
        piece = bytearray()
        try:
            while part := file.read1(_CHUNK_BYTES):  # read1 loses nothing that came before a damaged end
                piece += part
                size += len(part)
                if size > LIMIT_MB * 10**6:
                    refuse_unpacked_size(path, LIMIT_MB)
                if len(piece) >= _CHUNK_BYTES:
                    yield bytes(piece)
                    piece.clear()
        except EOFError:
            notes.append(CUT_NOTE)
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path}: the gzip archive is damaged ({error}). Copy it again.") from error
        yield bytes(piece)


@compiled()
def _scan(
    data: np.ndarray, numbers: np.ndarray, widths: np.ndarray, others: np.ndarray
) -> tuple[int, int, int]:
    """Parse the sample lines of `data` into `numbers` and `widths`, and list the other lines in `others`.

    A sample line begins with at least `_FEWEST_FIELDS` numbers. A row of `others` holds a line's first byte,
    its end, its line number, and how many samples came before it.

    `data` ends with a newline, which stops every inner loop. Returns the counts of lines, samples and others.
    """
    at = lines = samples = other_count = 0
    while at < len(data):
        start, width = at, 0
        while width < FIELDS and _ZERO <= data[start] <= _NINE:
            while data[at] == _SPACE or data[at] == _TAB:
                at += 1
            sign = 1.0
            if data[at] == _MINUS:
                sign, at = -1.0, at + 1
            first, mark, whole, divisor = at, -1, 0.0, 1.0
            while True:
                if _ZERO <= data[at] <= _NINE:
                    whole = 10 * whole + (data[at] - _ZERO)
                    divisor *= 10 if mark >= 0 else 1
                elif mark < 0 and (data[at] == _POINT or data[at] == _COMMA):
                    mark = at
                else:
                    break
                at += 1
            if at == first or at - first > 18 or data[at] > _SPACE:
                break
            numbers[samples, width] = np.nan if mark == first == at - 1 else sign * whole / divisor
            width += 1
        while data[at] != _NEWLINE:
            at += 1
        if width >= _FEWEST_FIELDS:
            widths[samples] = width
            samples += 1
        elif at - start > (data[start] == _RETURN):
            others[other_count, 0], others[other_count, 1] = start, at
            others[other_count, 2], others[other_count, 3] = lines, samples
            other_count += 1
        at += 1
        lines += 1
    return lines, samples, other_count
