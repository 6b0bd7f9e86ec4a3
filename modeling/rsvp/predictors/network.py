"""The 2009 paper's predictor: a small back-propagation network on the principal components of its inputs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy import float32 as f32

HIDDEN_UNITS = {3: (200, 3), 2: (200,)}  # by the number of layers, which counts the output
COMPONENTS = 170
EPOCHS = 20_000

_LEARNING_RATE = 0.02
_MOMENTUM = 0.9
_CHECK_EVERY = 5
_PATIENCE_EPOCHS = 400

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
    mean, spread = training_inputs.mean(axis=0), training_inputs.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9 * np.abs(mean) + 1e-30)
    _, singular_values, axes = np.linalg.svd((training_inputs - mean) * scale, full_matrices=False)
    count = max(1, min(COMPONENTS, int((singular_values > 1e-6 * singular_values[0]).sum())))
    typical = np.sqrt(np.mean(singular_values[:count] ** 2) / len(training_inputs)) or 1
    return Components(mean, scale[:, None] * axes[:count].T / typical)


def network_output(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    """Return the hit rate that the network predicts: unrounded, and not yet clipped."""
    return _activations(layers, inputs)[-1][:, 0]


def _activations(layers: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    values = [inputs]
    for depth, weights in enumerate(layers, 1):
        summed = values[-1] @ weights[:-1]
        summed += weights[-1]
        values.append(summed if depth == len(layers) else np.tanh(summed, out=summed))
    return values


def gradients(layers: Layers, inputs: np.ndarray, hit_rates: np.ndarray) -> Layers:
    """Back-propagate half the mean squared error."""
    values = _activations(layers, inputs)
    error = (values.pop() - hit_rates[:, None]) / len(inputs)
    found = []
    for weights in reversed(layers):
        below = values.pop()
        found.append(np.vstack([below.T @ error, error.sum(axis=0)]))
        if values:
            error = np.dot(error, weights[:-1].T) * (1 - below * below)
    return found[::-1]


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
    inputs, hit_rates = training[0], training[1].astype(f32)
    sizes = (inputs.shape[1], *hidden_units, 1)
    layers = [rng.normal(0, 0.3 / np.sqrt(n), (n + 1, units)).astype(f32) for n, units in pairwise(sizes)]
    layers[-1][-1] = hit_rates.mean()
    velocities = [np.zeros_like(weights) for weights in layers]
    best, best_error, best_epoch = layers, np.inf, 0
    for epoch in range(EPOCHS):
        if epoch % _CHECK_EVERY == 0:
            error = float(np.mean((network_output(layers, testing[0]) - testing[1]) ** 2))
            if error < best_error * (1 - 1e-4):
                best, best_error, best_epoch = [weights.copy() for weights in layers], error, epoch
            elif epoch - best_epoch >= _PATIENCE_EPOCHS:
                break
        for weights, velocity, gradient in zip(
            layers, velocities, gradients(layers, inputs, hit_rates), strict=True
        ):
            velocity *= _MOMENTUM
            velocity -= _LEARNING_RATE * gradient
            weights += velocity
    return best, best_error
