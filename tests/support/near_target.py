"""The pictures around the targets, measured without the product's audit."""

import numpy as np
from PIL import Image


def near_target(sequences, measure):
    """Measure the earlier pictures and the two flankers from their files, as the audit should."""
    values = {
        path: measure(np.asarray(Image.open(path).convert("L")))
        for path in {path for each in sequences for path in each.pictures}
    }
    rows = []
    for sequence in sequences:
        own, focus = np.array([values[path] for path in sequence.pictures]), sequence.focus_index
        rows.append([own[: focus - 1].mean(), own[focus - 1], own[focus + 1]] - np.delete(own, focus).mean())
    return np.mean(rows, axis=0) / np.std(list(values.values()))
