"""The 2009 paper's predictor: a small back-propagation network on the principal components of its inputs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32

HIDDEN_UNITS = {3: (200, 3), 2: (200,)}  # by the number of layers, which counts the output
COMPONENTS = 170
EPOCHS = 20_000

_LEARNING_RATE = 0.02
_STARTING_SCALE = 0.25
_BATCH = 500  # sequences in a step, so a study of the paper's size takes one step an epoch
_PATIENCE_STEPS = 100

Layers = list[np.ndarray]  # each [input, unit], with the biases as its last row


@dataclass(frozen=True)
class Components:
    """Standardising and projection in one step: `(inputs - mean) @ axes`."""

    mean: np.ndarray
    axes: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return ((inputs - self.mean) @ self.axes).astype(f32)


def principal_components(training_inputs: np.ndarray) -> Components:
    """Find the paper's 170 components, or as many as the training rows allow, scaled to a mean variance of 1."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(training_inputs)
    with np.errstate(invalid="ignore"):  # inputs that never vary have no shares of variance
        pca = PCA(min(COMPONENTS, *training_inputs.shape), svd_solver="full").fit(
            scaler.transform(training_inputs)
        )
    variances = pca.explained_variance_
    count = max(1, int((variances > 1e-12 * variances[0]).sum()))
    typical = np.sqrt(variances[:count].mean()) or 1
    return Components(
        np.asarray(scaler.mean_), (np.asarray(pca.components_)[:count] / scaler.scale_).T / typical
    )


def network_output(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    """Return the hit rate that the network predicts: unrounded, and not yet clipped."""
    *hidden, output = layers
    for weights in hidden:
        inputs = np.tanh(inputs @ weights[:-1] + weights[-1])
    return (inputs @ output[:-1] + output[-1])[:, 0]


def train_network(
    training: tuple[np.ndarray, np.ndarray],
    testing: tuple[np.ndarray, np.ndarray],
    hidden_units: tuple[int, ...],
    rng: np.random.Generator,
) -> tuple[Layers, float]:
    """Train by gradient descent with momentum. `training` and `testing` are each (components, hit rates).

    Returns the weights of the epoch that did best on the testing rows, and their mean squared error there.
    Training stops early because a lab has fewer sequences than the paper, and the paper's 20,000 epochs would
    overfit them.
    """
    from sklearn.neural_network import MLPRegressor

    inputs, hit_rates = training[0], training[1].astype(f32)
    network = MLPRegressor(
        hidden_layer_sizes=hidden_units,
        activation="tanh",
        solver="sgd",
        learning_rate_init=_LEARNING_RATE,
        batch_size=min(len(inputs), _BATCH),  # pyright: ignore[reportArgumentType]
        shuffle=False,
        random_state=rng.integers(2**31),
    ).partial_fit(inputs, hit_rates)
    # Start near the mean hit rate. From the library's larger random weights, so few rows are fitted by noise.
    for weights in (*network.coefs_, *network.intercepts_):
        weights *= _STARTING_SCALE
    network.intercepts_[-1][:] = hit_rates.mean()
    best, best_error, best_epoch = [], np.inf, 0
    for epoch in range(EPOCHS):
        layers = [np.vstack(layer) for layer in zip(network.coefs_, network.intercepts_, strict=True)]
        error = float(np.mean((network_output(layers, testing[0]) - testing[1]) ** 2))
        if error < best_error * (1 - 1e-4):
            best, best_error, best_epoch = layers, error, epoch
        elif (epoch - best_epoch) * math.ceil(len(inputs) / _BATCH) >= _PATIENCE_STEPS:
            break
        network.partial_fit(inputs, hit_rates)
    return best, best_error
