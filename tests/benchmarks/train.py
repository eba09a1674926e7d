#!/usr/bin/env python3
"""Trains a small neural network on images of digits, and reports its validation loss after each epoch.

Usage: train.py DIGITS.npz EPOCHS, with the settings in the file that CREDENCE_TRIAL_CONFIG names.
"""

import importlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
TRAINING_ROWS = 600
VALIDATION_ROWS = 400
WORST_LOSS = 2.5


def train(images: Any, labels: Any, settings: dict[str, Any], epochs: int) -> Iterator[float]:
    random = np.random.default_rng(1)
    sizes = (images.shape[1], settings["hidden"], 10)
    layers = [random.normal(0, sizes[i] ** -0.5, sizes[i : i + 2]).astype("float32") for i in (0, 1)]
    velocities = [np.zeros_like(layer) for layer in layers]
    is_tanh = settings["activation"] == "tanh"

    def predict(rows: Any) -> tuple[Any, Any]:
        hidden = images[rows] @ layers[0]
        hidden = np.tanh(hidden) if is_tanh else np.maximum(hidden, 0)
        scores = hidden @ layers[1]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return hidden, odds / odds.sum(axis=1, keepdims=True)

    held_out = np.arange(TRAINING_ROWS, TRAINING_ROWS + VALIDATION_ROWS)
    for _ in range(epochs):
        with np.errstate(all="ignore"):
            for rows in np.array_split(random.permutation(TRAINING_ROWS), TRAINING_ROWS // settings["batch"]):
                hidden, error = predict(rows)
                error[np.arange(len(rows)), labels[rows]] -= 1
                back = error @ layers[1].T * (1 - hidden**2 if is_tanh else hidden > 0)
                slopes = (images[rows].T @ back, hidden.T @ error)
                for layer, velocity, slope in zip(layers, velocities, slopes, strict=True):
                    velocity *= settings["momentum"]
                    velocity -= settings["rate"] * (slope / len(rows) + settings["decay"] * layer)
                    layer += velocity
            loss = -np.log(predict(held_out)[1][np.arange(VALIDATION_ROWS), labels[held_out]]).mean()
        yield float(np.fmin(loss, WORST_LOSS))


def main() -> None:
    digits = np.load(sys.argv[1])
    settings = json.loads(Path(os.environ["CREDENCE_TRIAL_CONFIG"]).read_text())
    for epoch, loss in enumerate(train(digits["images"], digits["labels"], settings, int(sys.argv[2])), 1):
        print(json.dumps({"epoch": epoch, "loss": loss}), flush=True)


if __name__ == "__main__":
    main()
