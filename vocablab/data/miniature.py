"""A miniature dataset of tinted noise, for smoke runs and tests that need pixels."""

import colorsys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from vocabscale.photo import StrPath


def miniature(
    folder: StrPath, classes: Sequence[str], images: int, seed: int = 0, suffix: str = ".png"
) -> Path:
    """Write `images` files for each class. Each class has its own hue."""
    rng = np.random.default_rng(seed)
    for number, name in enumerate(classes):
        (Path(folder) / name).mkdir(parents=True)
        tint = 200 * np.array(colorsys.hsv_to_rgb(number / len(classes), 1, 1))
        for i in range(images):
            pixels = (tint + rng.integers(0, 50, (32, 32, 3))).astype(np.uint8)
            Image.fromarray(pixels).save(Path(folder) / name / f"{i}{suffix}")
    return Path(folder)
