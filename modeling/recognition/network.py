"""ResNet-50 (He et al., 2016) in NumPy, so that scoring pictures needs no PyTorch."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_BLOCKS = (3, 4, 6, 3)
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class ResNet:
    """The network, from tensors named as timm names them. One object serves any number of threads."""

    def __init__(self, tensors: Mapping[str, np.ndarray]) -> None:
        names = [key.removesuffix(".weight") for key, tensor in tensors.items() if tensor.ndim == 4]
        self._convolutions = {name: _with_batch_norm(tensors, name) for name in names}
        self._classes = tensors["fc.weight"].T, tensors["fc.bias"]

    def stages(self, pictures: np.ndarray) -> list[np.ndarray]:
        """Return the four stages' maps, [picture, y, x, channel], for uint8 RGB [picture, y, x, 3]."""
        maps = _rectified(self._convolve("conv1", (pictures - _MEAN) / _SPREAD, stride=2))
        maps = _windows(maps, 3, stride=2).max(axis=(3, 4))
        stages = []
        for stage, count in enumerate(_BLOCKS, start=1):
            for block in range(count):
                maps = self._block(f"layer{stage}.{block}", maps, stride=2 if stage > 1 and block == 0 else 1)
            stages.append(maps)
        return stages

    def class_scores(self, pooled: np.ndarray) -> np.ndarray:
        """Return the logits of ImageNet's 1,000 classes, from the last stage's means."""
        return pooled @ self._classes[0] + self._classes[1]

    def _block(self, name: str, maps: np.ndarray, stride: int) -> np.ndarray:
        change = _rectified(self._convolve(f"{name}.conv1", maps))
        change = _rectified(self._convolve(f"{name}.conv2", change, stride))
        change = self._convolve(f"{name}.conv3", change)
        shortcut = f"{name}.downsample.0"
        change += self._convolve(shortcut, maps, stride) if shortcut in self._convolutions else maps
        return _rectified(change)

    def _convolve(self, name: str, maps: np.ndarray, stride: int = 1) -> np.ndarray:
        kernel, bias = self._convolutions[name]
        windows = _windows(maps, len(kernel), stride)
        result = windows.reshape(-1, kernel[..., 0].size) @ kernel.reshape(-1, len(bias))
        result += bias
        return result.reshape(*windows.shape[:3], -1)


def _with_batch_norm(tensors: Mapping[str, np.ndarray], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Fold the batch norm after a convolution into its kernel, [y, x, in, out], and a bias."""
    norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
    gain = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
    kernel = np.multiply(tensors[f"{name}.weight"].transpose(2, 3, 1, 0), gain, order="C")
    kernel[np.abs(kernel) < 1e-20] = 0  # dead channels hold denormals, which slow every product
    return kernel, tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]


def _windows(maps: np.ndarray, side: int, stride: int) -> np.ndarray:
    """Return a view [picture, y, x, window y, window x, channel] of zero-padded maps."""
    pad = side // 2
    padded = np.pad(maps, ((0, 0), (pad, pad), (pad, pad), (0, 0))) if pad else maps
    windows = sliding_window_view(padded, (side, side), (1, 2))  # pyright: ignore
    return windows[:, ::stride, ::stride].transpose(0, 1, 2, 4, 5, 3)


def _rectified(maps: np.ndarray) -> np.ndarray:
    return np.maximum(maps, 0, out=maps)
