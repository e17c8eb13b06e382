"""The forecast: the exact curve up to the open names at hand, and the law's line beyond them."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from vocabscale.errors import InputError
from vocabscale.metrics.threats import Threats
from vocabtool.blame import culprits
from vocabtool.intervals import interval

Z = 1.645  # standard deviations to either end of a 90% interval
DRAWS = 100
LARGEST = 10**12  # open names that a forecast may be for
FEWEST = 8  # open names needed to extrapolate
# notebooks/forecast says on which cases these four were chosen, and tests them on others.
USUAL_EXPONENT = 0.7
PULL = 13  # the number of culprits at which the measured and the usual exponent count equally
NAME_NOISE = 3.0  # the variance of the log-odds, times the number of culprits
BEND = 0.1  # the exponent's error that more culprits would not remove


def curve(threats: Threats, sizes: Sequence[int], seed: int = 0) -> list[dict[str, Any]]:
    """The accuracy at each of the rising sizes, and a 90% interval for as many new images."""
    rng = np.random.default_rng(seed)
    partial = [size for size in sizes if size < threats.size]
    draws = [drawn(threats, partial, rng) for _ in range(DRAWS)] if partial else [[]]
    ranges = dict(zip(partial, np.quantile(draws, [0.05, 0.95], axis=0).T, strict=True))
    beyond = _line(threats) if max(sizes) > threats.size else None
    rows = []
    for size in sizes:
        accuracy = threats.exact(size)
        low, high = ranges.get(size, (accuracy, accuracy))
        if beyond and size > threats.size:
            accuracy, low, high = beyond(size)
        accuracy = min(accuracy, 100.0)
        # Both these images and the new ones are samples, which doubles the variance.
        least, most = interval(accuracy, len(threats.label))
        low = max(0.0, accuracy - math.hypot(accuracy - low, 2**0.5 * (accuracy - least)))
        high = min(100.0, accuracy + math.hypot(high - accuracy, 2**0.5 * (most - accuracy)))
        exact = size <= threats.size
        rows.append({"size": size, "accuracy": accuracy, "low": low, "high": high, "exact": exact})
    return rows


def accuracies(threats: Threats, sizes: Sequence[int]) -> list[float]:
    """The forecast at each size, without intervals."""
    beyond = _line(threats)
    return [beyond(size)[0] if size > threats.size else threats.exact(size) for size in sizes]


def half_size(threats: Threats) -> float:
    """The size at which the forecast is half of the accuracy among the targets, or infinity."""
    half = threats.exact(0) / 2
    if threats.exact(threats.size) <= half:
        sizes = range(threats.size + 1)
        first = bisect_left(sizes, True, lo=1, key=lambda size: threats.exact(size) <= half)
        ends = [threats.exact(first), threats.exact(first - 1)]
        return float(np.interp(half, ends, [first, first - 1]))
    beyond = _line(threats)
    if beyond(LARGEST)[0] > half:
        return math.inf
    bounds = math.log(threats.size), math.log(LARGEST)
    return math.exp(brentq(lambda log_size: beyond(math.exp(log_size))[0] - half, *bounds))


def drawn(threats: Threats, sizes: Sequence[int], rng: np.random.Generator) -> list[float]:
    """The accuracy at each of the rising `sizes`, as the names join in one random order."""
    targets = threats.group[threats.label].unique()
    is_open = (threats.group != targets[0]) | (len(targets) > 1)  # to some image
    candidates = np.flatnonzero(is_open.numpy())
    shares = np.array(sizes) / max(1.0, float(threats.at_hand.double().mean()))
    cuts = (shares * len(candidates)).round().astype(int)
    parts = np.split(rng.permutation(candidates), cuts)[:-1]
    lost = np.bitwise_or.accumulate([np.bitwise_or.reduce(threats.bits[part]) for part in parts])
    kept = 1 - np.unpackbits(lost, axis=1, count=len(threats.label))
    return list(kept @ threats.weight.numpy())


def _line(threats: Threats) -> Callable[[float], list[float]]:
    """The law's line onwards from the end of the exact curve.

    It is a function from a size to the accuracy and the two ends of its interval.
    """
    if threats.size < FEWEST:
        raise InputError(
            f"Forecasting beyond the open names at hand takes {FEWEST} of them, and there are "
            f"{threats.size}. Encode the images with a vocabulary."
        )
    right = int(threats.weight.count_nonzero())
    count = culprits(threats)

    def log_odds(names: int) -> float:  # half an image is added to either side
        return logit((right * threats.exact(names) / (threats.exact(0) or 1) + 0.5) / (right + 1))

    # The exponent drifts along a curve, so it is measured where the curve ends.
    level = log_odds(threats.size)
    half = threats.size // 2
    measured = (log_odds(half) - level) / math.log(threats.size / half)
    exponent = (count * measured + PULL * USUAL_EXPONENT) / (count + PULL)

    def at(size: float) -> list[float]:
        reach = (size / threats.at_hand.numpy()).clip(min=1)  # groups differ in their open names
        variance = NAME_NOISE * (1 - 1 / reach) / (count + 1) + (BEND * np.log(reach)) ** 2
        falls = exponent * np.log(reach) + np.outer([0, Z, -Z], np.sqrt(variance))
        kept = expit(level - falls.clip(min=0)) / expit(level)
        return (kept @ (threats.weight * threats.survival(round(size))).numpy()).tolist()

    return at
