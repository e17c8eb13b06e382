"""Encoding a user's photos, with a word of advice before a long job."""

import os
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from vocabscale.backbones.image import ImageTower, image_features
from vocabscale.errors import log
from vocabscale.photo import Photo

LONG_JOB = 100  # photos, which take one core about a minute


def photo_features(tower: ImageTower, photos: Sequence[Photo]) -> tuple[Tensor, Tensor | None]:
    """The photos' features, and their purified anchors if the tower has patches."""
    if len(photos) >= LONG_JOB:
        suggest_bf16(tower.device)
    return image_features(tower, photos)


@cache
def suggest_bf16(device: torch.device) -> None:
    """At the start of a long job, tell a user once if their CPU would be faster in bf16."""
    chosen = "VOCABSCALE_PRECISION" in os.environ
    if device.type == "cpu" and not chosen and torch.cpu._is_avx512_bf16_supported():
        log.warning(
            "This CPU has avx512_bf16, so VOCABSCALE_PRECISION=bf16 would make this job faster."
        )
