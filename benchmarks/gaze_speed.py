"""Time reading ASC beside MNE, and finding saccades beside REMoDNaV.

    python benchmarks/gaze_speed.py SHARED_DATA PYTHON_WITH_PEERS

The second argument is the interpreter of an environment that has `mne`, `pandas` and `remodnav`.
"""

import gzip
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from yardstick import cpu_seconds, yardstick_seconds

from surpriselab.analysis.gaze.detection import detect_saccades
from surpriselab.analysis.gaze.traces import eye_traces
from surpriselab.analysis.readers.formats import read_gaze

MNE = """
import sys, time, mne, numpy as np
from mne.io import read_raw_eyelink
start = time.process_time()
raw = read_raw_eyelink(sys.argv[1], verbose="error")
print(time.process_time() - start)
np.savez(sys.argv[2], **{name: raw.get_data(name)[0] for name in raw.ch_names if name[1:4] == "pos"})
"""
REMODNAV = """
import logging, sys, time, numpy as np, remodnav
logging.disable()
data = np.rec.fromarrays(np.load(sys.argv[1]), names="x,y")
start = time.process_time()
classifier = remodnav.EyegazeClassifier(px2deg=1 / 46, sampling_rate=500)
classifier(classifier.preproc(data))
print(time.process_time() - start)
"""
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
"""


def run(python: str, script: str, *arguments: object) -> list[float]:
    """Run a script, and return the numbers that it prints."""
    command = [python, "-c", script, *map(str, arguments)]
    return list(map(float, subprocess.run(command, capture_output=True, check=True).stdout.split()))


def lengthened(source: Path, copies: int, path: Path) -> Path:
    """Write a real recording with its samples and events repeated, each copy later than the last."""
    lines = source.read_text().splitlines()
    first = next(index for index, line in enumerate(lines) if line[:1].isdigit())
    end = next(index for index, line in enumerate(lines) if line.startswith("END"))
    span_ms = 2 * sum(line[:1].isdigit() for line in lines)
    stamps = {"SFIX": [2], "SSACC": [2], "SBLINK": [2], "EFIX": [2, 3], "ESACC": [2, 3], "EBLINK": [2, 3]}

    def later(line: str, shift_ms: int) -> str:
        if line[:1].isdigit():
            stamp, rest = line.split("\t", 1)
            return f"{int(stamp) + shift_ms}\t{rest}\n"
        words = line.split()
        for index in stamps.get(words[0], [1]):
            words[index] = str(int(words[index]) + shift_ms)
        return "\t".join(words) + "\n"

    with path.open("w") as file:
        file.write("\n".join(lines[:first]) + "\n")
        for copy in range(copies):
            file.writelines(later(line, copy * span_ms) for line in lines[first:end])
        file.write(later(lines[end], (copies - 1) * span_ms))
    return path


def compare_values(files: Path, peers: str, folder: Path) -> None:
    """Compare every position with MNE's, which fills pauses with NaN."""
    for path in sorted(files.rglob("*.asc*")):
        plain = folder / "plain.asc"
        plain.write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        try:
            run(peers, MNE, plain, folder / "mne.npz")
            traces = eye_traces(read_gaze(path).samples)
        except (subprocess.CalledProcessError, ValueError) as error:
            print(f"{path.name}: refused by {'us' if isinstance(error, ValueError) else 'MNE'}")
            continue
        with np.load(folder / "mne.npz") as theirs:
            pairs = [
                (ours[trace.valid], theirs[f"{axis}pos_{trace.eye}"])
                for trace in traces
                for axis, ours in zip("xy", (trace.x_px, trace.y_px), strict=True)
            ]
        # Of two samples with one stamp, as at 2,000 Hz, MNE keeps only the second.
        rows = slice(1, None, 2) if len(pairs[0][0]) == 2 * np.isfinite(pairs[0][1]).sum() else slice(None)
        same = all(np.array_equal(ours[rows], other[np.isfinite(other)]) for ours, other in pairs)
        counts = f"{len(pairs[0][0])} and {np.isfinite(pairs[0][1]).sum()} valid samples"
        print(f"{path.name}: {'equal to' if same else 'DIFFERS from'} MNE ({counts})")


def time_command(label: str, *arguments: object) -> None:
    start = time.perf_counter()
    cpu_s, peak_mb = run(
        sys.executable, MEASURED, sys.executable, "-m", "surpriselab.cli", "gaze", *arguments
    )
    print(f"{label}: {time.perf_counter() - start:.1f} s, {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB")


def main(shared_data: Path, peers: str, folder: Path) -> None:
    files = shared_data / "lab_files" / "eyelink"
    small = files / "mne" / "test_eyelink.asc"
    print(f"Y = {1000 * yardstick_seconds():.0f} ms")
    medium = lengthened(small, 10, folder / "medium.asc")
    size_mb = medium.stat().st_size / 1e6
    ours, (theirs,) = cpu_seconds(lambda: read_gaze(medium)), run(peers, MNE, medium, folder / "mne.npz")
    print(
        f"ASC, {size_mb:.0f} MB: {size_mb / ours:.0f} MB/s; MNE {size_mb / theirs:.1f}; {theirs / ours:.1f}x"
    )
    trace = eye_traces(read_gaze(small).samples)[0]
    x_px, y_px = np.resize(trace.x_px, 10**6), np.resize(trace.y_px, 10**6)
    np.save(folder / "gaze.npy", [x_px, y_px])
    ours = cpu_seconds(lambda: detect_saccades(2.0 * np.arange(10**6), x_px, y_px, 46))
    (theirs,) = run(peers, REMODNAV, folder / "gaze.npy")
    print(f"Saccades, a million samples: {ours:.3f} s; REMoDNaV {theirs:.1f} s; {theirs / ours:.0f}x")
    for path in (small, lengthened(small, 104, folder / "large.asc")):
        label = f"{path.stat().st_size / 1e6:.0f} MB of ASC"
        time_command(f"convert, {label}", "convert", path, "-o", folder / "samples.csv")
        time_command(f"saccades, {label}", "saccades", path, "-o", folder / "saccades.csv")
        time_command("saccades, its table", "saccades", folder / "samples.csv", "-o", folder / "saccades.csv")
    compare_values(files, peers, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), sys.argv[2], Path(name))
