"""Gradient descent on a narrow quadratic valley. Each line that it prints is one report to a sweep."""

import argparse
import json

CURVATURES = (1.0, 15.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, required=True)
    parser.add_argument("--momentum", type=float, default=0.0)
    options = parser.parse_args()

    position = [1.0, 1.0]
    velocity = [0.0, 0.0]
    for step in range(1, 61):
        for axis, curvature in enumerate(CURVATURES):
            velocity[axis] = options.momentum * velocity[axis] - options.rate * curvature * position[axis]
            position[axis] += velocity[axis]
        loss = sum(curvature * x * x / 2 for curvature, x in zip(CURVATURES, position, strict=True))
        print(json.dumps({"step": step, "loss": loss}))


if __name__ == "__main__":
    main()
