"""Files that a crash cut off in the middle of a line."""

from collections.abc import Sequence
from pathlib import Path

CUT_NOTE = "The file is cut off in the middle of its last line. All the whole lines were read."

_TAIL_BYTES = 50_000


def is_cut(last: bytes, earlier: Sequence[bytes], separator: bytes | None = None) -> bool:
    """Tell whether a last line that has no line end falls short of the rows before it."""
    rows = [line.split(separator) for line in earlier[-20:] if line.strip()]
    cells = last.split(separator)
    if not rows or not cells:
        return False
    width = min(map(len, rows))
    if len(cells) != width:
        return len(cells) < width
    endings = {_ending(row[-1]) for row in rows}
    if not cells[-1].strip():
        return all(row[-1].strip() for row in rows)
    # If the earlier rows end in varying numbers of decimals, only a number with none at all shows a cut.
    return _ending(cells[-1]) < (min(endings) if len(endings) == 1 else min(*endings, 2))


def _ending(cell: bytes) -> int:
    """Return the length of a word, or of a number from its decimal mark on."""
    return len(cell.strip().lstrip(b"-0123456789"))


def cut_line(path: Path, separator: str | None) -> bytes:
    """Return the unfinished line at the end of a text file, or nothing if the file is whole."""
    if path.suffix.lower() in (".gz", ".xlsx", ".xlsm"):  # archives have checks of their own
        return b""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        tail = file.read().rstrip(b"\x00\x1a")
    if tail.endswith((b"\n", b"\r")) or not tail:
        return b""
    *earlier, last = tail.splitlines()
    return last if is_cut(last, earlier[1:], separator.encode() if separator else None) else b""
