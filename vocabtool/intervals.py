"""The one interval for an accuracy that was measured on a sample of images."""

from scipy.special import betaincinv


def interval(percent: float, images: int, level: float = 0.9) -> list[float]:
    """Clopper and Pearson's interval, in percent, for a figure measured on this many images."""
    hits = min(max(images * percent / 100, 0), images)
    misses = images - hits
    tail = (1 - level) / 2
    low = betaincinv(hits, misses + 1, tail) if hits > 1e-9 else 0
    high = betaincinv(hits + 1, misses, 1 - tail) if misses > 1e-9 else 1
    return [100 * float(low), 100 * float(high)]
