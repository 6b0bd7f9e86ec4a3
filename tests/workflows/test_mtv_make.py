import shutil
from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest

from support.videos import number_in, numbered, panning, quadrants, write_video
from surpriselab.core.errors import InputError
from surpriselab.core.progress import showing_progress
from surpriselab.stimuli.cuts import cut_times_ms
from surpriselab.stimuli.mtv.clips import clip_of, read_clips
from surpriselab.stimuli.video.reading import open_video
from surpriselab.workflows import make_mtv_clips

SMALL = {"size_px": (64, 48)}
UNEVEN_MS = np.cumsum([0, *np.random.default_rng(0).integers(15, 70, 119)])
SOURCES = {  # each frame's time; frame n of source k shows the number 512 k + n
    "a.mp4": np.arange(120) * 1000 / 24,
    "b.mp4": np.arange(150) * 1001 / 30,
    "c.mov": np.arange(360) * 1000 / 60,
    "d.mkv": UNEVEN_MS,
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    a, b, c, d = (
        [numbered(512 * k + n, 96, 72) for n in range(len(t))] for k, t in enumerate(SOURCES.values())
    )
    write_video(folder / "a.mp4", a, 24, sound_s=5)
    write_video(folder / "b.mp4", b, Fraction(30000, 1001))
    write_video(folder / "c.mov", [np.rot90(frame, -1) for frame in c], 60, rotation=90)
    write_video(folder / "d.mkv", d, times_ms=UNEVEN_MS.tolist())
    return folder


@pytest.fixture(scope="module")
def made(sources, tmp_path_factory):
    return make_mtv_clips(sources, tmp_path_factory.mktemp("made") / "clips", seed=3, workers=2, **SMALL)


def test_every_frame_is_the_one_that_the_table_names(made):
    for clip in made.clips.values():
        frames, times_ms = zip(*open_video(clip.path).frames(), strict=True)
        named = list(zip(clip.frames["source"], clip.frames["source_frame"], strict=True))
        assert [number_in(pixels) for pixels in frames] == [
            512 * list(SOURCES).index(s) + n for s, n in named
        ]
        np.testing.assert_allclose(
            clip.frames["source_time_ms"], [SOURCES[s][n] for s, n in named], atol=0.01
        )
        np.testing.assert_allclose(times_ms, np.arange(len(frames)) * 1000 / 30, atol=0.01)
        assert clip.frames["repeat"].tolist() == [False, *(np.diff([number_in(f) for f in frames]) == 0)]


def test_both_conditions_show_the_same_pixels_for_as_long(made):
    shown = {"mtv": [], "continuous": []}
    for clip in made.clips.values():
        shown[clip.condition].append([pixels.tobytes() for pixels, _ in open_video(clip.path).frames()])
    assert [len(clip) for clip in shown["mtv"]] == [len(clip) for clip in shown["continuous"]]
    assert sorted(np.concatenate(shown["mtv"])) == sorted(np.concatenate(shown["continuous"]))
    assert made.notes == []


def test_continuous_clips_keep_their_sources_pace(made):
    for clip in made.clips.values():
        if clip.condition == "continuous":
            assert (clip.frames["source_time_ms"] - clip.frames["time_ms"]).between(-55, 17).all()


def test_time_since_cut_starts_again_at_each_cut(made):
    clip = made.clips["mtv_01.mp4"]
    restarts = clip.frames[clip.frames["time_since_cut_ms"] == 0]
    assert restarts["time_ms"].tolist() == [0, *clip.cuts_ms] == [0, *cut_times_ms(clip.path)]
    assert restarts["source"].is_unique and len(restarts) > 1


def test_one_worker_writes_the_same_bytes(sources, made, tmp_path):
    again = make_mtv_clips(sources, tmp_path, seed=3, workers=1, **SMALL)
    assert [clip.sha256 for clip in again.clips.values()] == [clip.sha256 for clip in made.clips.values()]


def test_default_clips_are_silent_640_by_480_at_30_hz_and_visually_lossless(tmp_path, cli):
    (tmp_path / "in").mkdir()
    frames = [np.dstack([f[..., 0]] * 3) for f in panning(0, 30, width=640, height=480)]
    write_video(tmp_path / "in" / "a.mkv", frames, codec="ffv1", sound_s=1)
    printed = cli("mtv", "make", tmp_path / "in", "-o", tmp_path / "out").stdout
    with av.open(str(tmp_path / "out" / "mtv_01.mp4")) as file:
        (stream,) = file.streams
        assert (stream.codec_context.width, stream.codec_context.height, stream.average_rate) == (
            640,
            480,
            30,
        )
        error = np.array([f.to_ndarray(format="rgb24") for f in file.decode(stream)], np.float32) - frames
    assert 10 * np.log10(255**2 / np.mean(error**2)) > 40
    assert "no jump cut" in printed


@pytest.mark.parametrize(("letterbox", "top_is_black"), [(False, False), (True, True)])
def test_other_shapes_are_cropped_or_boxed_but_never_squeezed(tmp_path, letterbox, top_is_black):
    wide = quadrants(192, 96)
    wide[24:72, 72:120] = 255
    write_video(tmp_path / "a.mp4", [wide] * 30)
    clip = make_mtv_clips(tmp_path, tmp_path / "out", letterbox=letterbox, **SMALL).clips["mtv_01.mp4"]
    pixels = next(open_video(clip.path).frames())[0]
    white = pixels.min(axis=2) > 200
    assert white.sum(axis=0).max() == pytest.approx(white.sum(axis=1).max(), abs=1)
    assert (pixels[:4].max() < 10) == top_is_black


def test_too_few_short_and_doubled_sources_are_reported(tmp_path):
    for seed, n_frames in enumerate([240, 240, 10]):
        write_video(tmp_path / f"{seed}.mp4", panning(seed, n_frames, width=64, height=48))
    shutil.copy(tmp_path / "0.mp4", tmp_path / "copy.mp4")
    short, copy, few = make_mtv_clips(tmp_path, tmp_path / "out", **SMALL).notes
    assert "2.mp4: it is shorter than a clippet" in short
    assert "copy.mp4: it is a copy of 0.mp4" in copy
    assert "made 4 shorter clips from 2 sources" in few


def test_clips_that_people_may_have_watched_are_not_replaced(sources, made):
    with pytest.raises(InputError, match="other videos or settings.*Choose another folder"):
        make_mtv_clips(sources, made.folder, seed=4, **SMALL)
    made.clips["mtv_01.mp4"].verify()


def test_making_the_same_clips_again_keeps_them_or_restores_a_lost_one(sources, made, tmp_path):
    folder = shutil.copytree(made.folder, tmp_path / "copy")
    written_ns = (folder / "mtv_01.mp4").stat().st_mtime_ns
    make_mtv_clips(sources, folder, seed=3, **SMALL)
    assert (folder / "mtv_01.mp4").stat().st_mtime_ns == written_ns
    (folder / "mtv_01.mp4").unlink()
    make_mtv_clips(sources, folder, seed=3, **SMALL)
    assert (folder / "mtv_01.mp4").read_bytes() == made.clips["mtv_01.mp4"].path.read_bytes()


def test_other_files_are_not_overwritten(sources, tmp_path):
    (tmp_path / "frames.csv").write_text("mine")
    with pytest.raises(InputError, match="frames.csv: exists"):
        make_mtv_clips(sources, tmp_path, **SMALL)


def test_ctrl_c_leaves_nothing(sources, tmp_path):
    def interrupt(items, label, total):
        yield next(iter(items))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), showing_progress(interrupt):
        make_mtv_clips(sources, tmp_path / "out", **SMALL)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"), [({"size_px": (65, 48)}, "even sides"), ({"rate_hz": 0}, "cannot run at 0 Hz")]
)
def test_impossible_formats_are_refused(sources, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        make_mtv_clips(sources, tmp_path, **options)


def test_a_moved_folder_with_a_table_saved_by_excel_reads_the_same(made, tmp_path):
    folder = shutil.copytree(made.folder, tmp_path / "moved")
    table = pd.read_csv(folder / "frames.csv").sort_values("source")
    table.to_csv(folder / "frames.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    pd.testing.assert_frame_equal(read_clips(folder)["mtv_02.mp4"].frames, made.clips["mtv_02.mp4"].frames)


def test_a_swapped_video_or_a_shortened_table_is_noticed(made, tmp_path):
    folder = shutil.copytree(made.folder, tmp_path / "edited")
    shutil.copy(folder / "mtv_02.mp4", folder / "mtv_01.mp4")
    with pytest.raises(InputError, match="mtv_01.mp4: missing, or changed"):
        clip_of(folder / "mtv_01.mp4")
    pd.read_csv(folder / "frames.csv").drop(5).to_csv(folder / "frames.csv", index=False)
    with pytest.raises(InputError, match="rows of mtv_01.mp4 are missing"):
        read_clips(folder)
