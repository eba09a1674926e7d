"""Problems for a search. Each loss is the regret: its least value is 0, or for the training script near it."""

import functools
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import train

Config = dict[str, Any]
TRAINING_SPACE = {
    "rate": {"loguniform": [1e-4, 3]},
    "momentum": {"uniform": [0, 0.99]},
    "decay": {"loguniform": [1e-6, 0.1]},
    "hidden": {"lograndint": [4, 65]},
    "batch": {"choice": [50, 100, 200]},
    "activation": {"choice": ["tanh", "relu"]},
}


@dataclass(frozen=True)
class Problem:
    space: Config
    loss: Callable[[Config], float]
    noise: float = 0  # The search sees the loss with normal noise of this sd.
    has_known_least: bool = True


def box(function: Callable[[list[float]], float], size: int, low: float, high: float, noise: float = 0) -> Problem:
    space = {f"x{i}": {"uniform": [low, high]} for i in range(size)}
    return Problem(space, lambda config: function([config[name] for name in space]), noise)


def branin(x: list[float]) -> float:
    a, b = x[0] - 5, x[1]
    valley = b - 5.1 * a * a / (4 * math.pi**2) + 5 * a / math.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(a) + 10 - 5 / (4 * math.pi)


def hartmann(x: list[float]) -> float:
    widths = [
        (10, 3, 17, 3.5, 1.7, 8),
        (0.05, 10, 17, 0.1, 8, 14),
        (3, 3.5, 1.7, 10, 17, 8),
        (17, 8, 0.05, 10, 0.1, 14),
    ]
    centres = [
        (1312, 1696, 5569, 124, 8283, 5886),
        (2329, 4135, 8307, 3736, 1004, 9991),
        (2348, 1451, 3522, 2883, 3047, 6650),
        (4047, 8828, 8732, 5743, 1091, 381),
    ]
    return 3.32237 - sum(
        depth * math.exp(-sum(a * (value - p / 1e4) ** 2 for value, a, p in zip(x, width, centre, strict=True)))
        for depth, width, centre in zip((1, 1.2, 3, 3.2), widths, centres, strict=True)
    )


def rosenbrock(x: list[float]) -> float:
    return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2 for i in range(len(x) - 1))


def ackley(x: list[float]) -> float:
    radius = math.sqrt(sphere(x) / len(x))
    return 20 + math.e - 20 * math.exp(-0.2 * radius) - math.exp(sum(math.cos(math.tau * v) for v in x) / len(x))


def levy(x: list[float]) -> float:
    w = [1 + (value - 1) / 4 for value in x]
    middle = sum((v - 1) ** 2 * (1 + 10 * math.sin(math.pi * v + 1) ** 2) for v in w[:-1])
    return math.sin(math.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + math.sin(math.tau * w[-1]) ** 2)


def camel(x: list[float]) -> float:
    a, b = x
    return (4 - 2.1 * a * a + a**4 / 3) * a * a + a * b + (4 * b * b - 4) * b * b + 1.0316284535


def sphere(x: list[float]) -> float:
    return sum(value * value for value in x)


def rastrigin(x: list[float]) -> float:
    return sum(v * v + 10 - 10 * math.cos(math.tau * v) for v in x)


def styblinski(x: list[float]) -> float:
    return sum((v**4 - 16 * v * v + 5 * v) / 2 + 39.1661657038 for v in x)


def griewank(x: list[float]) -> float:
    return 1 + sphere(x) / 4000 - math.prod(math.cos(v / math.sqrt(i)) for i, v in enumerate(x, 1))


def mixed(config: Config) -> float:
    centre, floor = {"a": (-3.5, 0.6), "b": (-2.2, 0), "c": (-1, 0.3), "d": (-4, 1.5)}[config["kind"]]
    numbers = (
        (math.log10(config["rate"]) - centre) ** 2 + (config["depth"] - 7) ** 2 / 20 + 4 * (config["drop"] - 0.3) ** 2
    )
    return float(floor + numbers + 0.4 * (config["norm"] == "off"))


def nested(config: Config) -> float:
    model = config["model"]
    if model["name"] == "linear":
        own = 0.8 + (math.log10(model["penalty"]) + 2) ** 2 / 10
    elif model["name"] == "kernel":
        own = (math.log10(model["cost"]) - 1) ** 2 / 4 + (math.log10(model["gamma"]) + 2) ** 2 / 2
    else:
        own = 0.25 + math.log(model["trees"] / 200) ** 2 / 8 + (model["depth"] - 9) ** 2 / 60
    return float(own + (config["scale"] - 0.7) ** 2)


@functools.cache
def digits() -> tuple[Any, Any]:
    """scikit-learn's copy of the UCI optical digits (E. Alpaydin and C. Kaynak), shuffled."""
    data = importlib.import_module("sklearn.datasets").load_digits()
    order = train.np.random.default_rng(1).permutation(len(data.target))
    return (data.data[order] / 16 - 0.3).astype("float32"), data.target[order]


def choice(*values: Any) -> Config:
    return {"choice": list(values)}


PROBLEMS = {
    "branin": box(branin, 2, 0, 15),
    "camel": box(camel, 2, -2, 3),
    "hartmann-6": box(hartmann, 6, 0, 1),
    "rosenbrock-4": box(rosenbrock, 4, -2, 3),
    "ackley-5": box(ackley, 5, -15, 30),
    "levy-6": box(levy, 6, -10, 10),
    "sphere-10": box(sphere, 10, -3, 7),
    "rastrigin-3": box(rastrigin, 3, -4, 6),
    "styblinski-4": box(styblinski, 4, -5, 5),
    "griewank-4": box(griewank, 4, -400, 600),
    "noisy-sphere-4": box(sphere, 4, -1, 2, noise=0.1),
    "mixed": Problem(
        {
            "kind": choice(*"abcd"),
            "norm": choice("on", "off"),
            "rate": {"loguniform": [1e-5, 1]},
            "depth": {"randint": [1, 21]},
            "drop": {"quniform": [0, 0.9, 0.05]},
        },
        mixed,
    ),
    "nested": Problem(
        {
            "scale": {"uniform": [0, 2]},
            "model": choice(
                {"name": "linear", "penalty": {"loguniform": [1e-5, 10]}},
                {"name": "kernel", "cost": {"loguniform": [1e-3, 1e3]}, "gamma": {"loguniform": [1e-5, 10]}},
                {"name": "forest", "trees": {"lograndint": [10, 1000]}, "depth": {"randint": [1, 21]}},
            ),
        },
        nested,
    ),
    "training": Problem(TRAINING_SPACE, lambda c: list(train.train(*digits(), c, 6))[-1], has_known_least=False),
}
