"""Cross-validate the learned gaze model by footage, beside integrated saliency and the centre.

    python benchmarks/learned_model.py SHARED_DATA [--ship]

It also scores the shipped weights on photographs, which played no part in their fit or in the choice of cues.
`--ship` makes the weights fitted here the package's default.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from surpriselab.modeling.learned.model import SHIPPED_WEIGHTS
from surpriselab.workflows import score_gaze, train_gaze_model

CREDIT = (
    "Fitted to the fixations of 32 observers on 16 videos, published by Xu, Jiang, Sun, Ye & Wang (2017), "
    "Learning to detect video saliency with HEVC features, IEEE TIP 26(1):369-385."
)
COLUMNS = ["model", "n", "nss", "auc", "shuffled_auc"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared_data", type=Path)
    parser.add_argument("--ship", action="store_true")
    options = parser.parse_args()
    videos, stills = options.shared_data / "video_gaze", options.shared_data / "still_gaze"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.json")
        trained = train_gaze_model(videos / "fixations.csv", path, stimuli=videos / "videos", credit=CREDIT)
        if options.ship:
            shutil.copyfile(path, SHIPPED_WEIGHTS)
    leaky, plain = (
        score_gaze(videos / "fixations.csv", videos / "videos", models=["integrated"], leaky=on)
        for on in (True, False)
    )
    photographs = score_gaze(
        stills / "fixations.csv", stills, models=["integrated", "learned", "learned_no_centre"]
    )
    for title, table in (
        (f"Video, leaving out each of {len(trained.footage)} pieces of footage", trained.scores),
        ("What each cue adds there", trained.cues),
        ("Video, models with nothing fitted", leaky.table[COLUMNS]),
        ("The same without leaky integration", plain.table[COLUMNS]),
        ("Photographs, shipped weights", photographs.table[COLUMNS]),
    ):
        print(title, table.round(3).to_string(index=False), "", sep="\n")


if __name__ == "__main__":
    main()
