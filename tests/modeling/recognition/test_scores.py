import shutil
import sys

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.signal import correlate
from skimage import data

from support.needs import need_recognition_network
from surpriselab.core.errors import InputError, MissingExtraError
from surpriselab.modeling.recognition.download import DEFAULT_MODEL, load_network
from surpriselab.modeling.recognition.network import ResNet
from surpriselab.modeling.recognition.scores import score_pictures
from surpriselab.workflows import recognise_pictures


@pytest.fixture(scope="module")
def network():
    return need_recognition_network()


@pytest.fixture
def photos(tmp_path):
    cat = Image.fromarray(data.chelsea())
    distant = Image.fromarray(data.rocket())
    distant.paste(cat.resize((45, 30)), (100, 350))
    (tmp_path / "more").mkdir()
    for name, picture in {
        "cat": cat,
        "distant": distant,
        "more/coffee": Image.fromarray(data.coffee()),
    }.items():
        picture.save(tmp_path / f"{name}.jpg")
    return tmp_path


def test_the_network_knows_a_cat(network):
    pixels = np.asarray(Image.fromarray(data.chelsea()).resize((288, 192)))[None]
    logits = network.class_scores(network.stages(pixels)[-1].mean(axis=(1, 2)))
    assert logits.argmax() in range(281, 286)  # ImageNet's domestic cats


def test_a_convolution_with_its_batch_norm_equals_scipys():
    generator = np.random.default_rng(0)
    kernel, maps = generator.normal(size=(1, 3, 3, 3)), generator.normal(size=(1, 7, 6, 3))
    norm = {"weight": 2.0, "bias": 0.5, "running_mean": 1.0, "running_var": 16.0}
    tensors = {f"bn1.{name}": np.array([value]) for name, value in norm.items()}
    tiny = ResNet(tensors | {"conv1.weight": kernel, "fc.weight": np.eye(1), "fc.bias": np.zeros(1)})
    plain = sum(correlate(maps[0, ..., channel], kernel[0, channel], "same") for channel in range(3))
    np.testing.assert_allclose(tiny._convolve("conv1", maps, 2)[0, ..., 0], plain[::2, ::2] / 2, atol=1e-5)


def test_a_large_animal_scores_above_a_small_one_and_a_cup_holds_none(network, photos):
    recognise_pictures(photos, photos / "scores.csv")
    scores = pd.read_csv(photos / "scores.csv", index_col="picture")
    assert scores.loc["cat.jpg", "recognisability"] > scores.loc["distant.jpg", "recognisability"] + 1
    assert (
        scores.loc["cat.jpg", "animal_probability"]
        > 0.9
        > 0.1
        > scores.loc["more/coffee.jpg", "animal_probability"]
    )


def test_scores_are_cached_by_content_and_then_need_no_network(network, photos, monkeypatch):
    first = score_pictures([photos / "cat.jpg", photos / "distant.jpg"])
    monkeypatch.setattr("surpriselab.modeling.recognition.scores.load_network", None)
    again = score_pictures([photos / "distant.jpg", shutil.copy(photos / "cat.jpg", photos / "renamed.jpg")])
    assert again.values.tolist() == first.values[::-1].tolist()


def test_any_shape_and_number_of_workers_gives_the_same_scores(network, tmp_path, monkeypatch):
    paths = [tmp_path / f"{index}.png" for index in range(10)]
    for index, path in enumerate(paths):
        Image.fromarray(data.chelsea()).resize((1 + index**3, 40)).save(path)
    results = []
    for workers in (1, 3):
        monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / str(workers)))
        results.append(score_pictures(paths, workers=workers))
    assert results[0].equals(results[1])
    assert np.isfinite(results[0]).all(axis=None)


def test_the_shipped_scores_rank_targets_as_people_do(network, shared_data):
    """The readout was fitted to these photos, so this guards the code; benchmarks/ has the held-out figure."""
    photos = pd.read_csv(shared_data / "animal_photos" / "images.csv").query("role == 'animal_target'")
    missed, found = photos.nsmallest(12, "p_said_animal"), photos.nlargest(12, "p_said_animal")
    hard, easy = (
        score_pictures([shared_data / "animal_photos" / path for path in group["path"]])
        for group in (missed, found)
    )
    assert hard["recognisability"].mean() < -1.5 and easy["recognisability"].mean() > 0


def test_a_folder_serves_in_place_of_the_hub(network, tmp_path, monkeypatch):
    shutil.copy(huggingface_hub.try_to_load_from_cache(DEFAULT_MODEL, "model.safetensors"), tmp_path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    pixels = data.chelsea()[None, :32, :32]
    np.testing.assert_array_equal(load_network(tmp_path).stages(pixels)[-1], network.stages(pixels)[-1])


def test_other_weights_are_refused(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"other")
    with pytest.raises(InputError, match="damaged, or not the weights of timm/resnet50.a1_in1k"):
        load_network(tmp_path)
    with pytest.raises(InputError, match="someone/else: no such folder"):
        load_network("someone/else")


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors.numpy", None)
    with pytest.raises(MissingExtraError, match=r"needs the 'recognition' extra.*pip install"):
        load_network()


def test_without_the_model_or_a_connection_there_is_one_line(cli, photos, monkeypatch):
    for name, value in {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": photos / "hub",
        "SURPRISELAB_CACHE": photos / "own",
    }.items():
        monkeypatch.setenv(name, str(value))
    result = cli("rsvp", "recognise", photos, "-o", photos / "scores.csv", check=False)
    (line,) = result.stderr.splitlines()
    assert "cannot be downloaded from Hugging Face" in line and "--recognition-model" in line
    assert result.returncode == 1 and not (photos / "scores.csv").exists()
