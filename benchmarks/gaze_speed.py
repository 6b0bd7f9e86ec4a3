"""Time reading ASC beside MNE, finding saccades beside REMoDNaV, and large tables with their memory.

    python benchmarks/gaze_speed.py SHARED_DATA PYTHON_WITH_PEERS

The second argument is the interpreter of an environment that has `mne`, `pandas` and `remodnav`.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from inputs import lengthened
from yardstick import cpu_seconds, python_cost, yardstick_seconds

from surpriselab.analysis.gaze.detection import detect_saccades
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.study.gaze_traces import eye_traces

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


def run(python: str, script: str, *arguments: object) -> list[float]:
    """Run a script, and return the numbers that it prints."""
    command = [python, "-c", script, *map(str, arguments)]
    return list(map(float, subprocess.run(command, capture_output=True, check=True).stdout.split()))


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


def command_costs(path: Path, what: str, *options: object) -> None:
    """Print the time and memory of both commands on a file."""
    for command in ("convert", "saccades"):
        output = path.with_name(f"{command}.csv")
        cost = python_cost("-m", "surpriselab.cli", "gaze", command, path, *options, "-o", output)
        print(f"gaze {command}, {path.stat().st_size / 1e6:.0f} MB of {what}: {cost}")


def observers_table(source: Path, observers: int, path: Path) -> Path:
    """Write a recording's left eye as a samples table, once for each of many observers."""
    samples = read_gaze(source).samples.query("eye == 'left'")[["time_ms", "x_px", "y_px"]]
    with path.open("w", newline="") as file:
        for number in range(observers):
            rows = samples.assign(observer=f"p{number:03}")
            rows.to_csv(file, index=False, header=number == 0)
    return path


def main(shared_data: Path, peers: str, folder: Path) -> None:
    files = shared_data / "lab_files" / "eyelink"
    small = files / "mne" / "test_eyelink.asc"
    command_costs(lengthened(small, 104, folder / "large.asc"), "ASC")
    command_costs(observers_table(small, 370, folder / "people.csv"), "table", "--px-per-deg", 46)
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
    compare_values(files, peers, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), sys.argv[2], Path(name))
