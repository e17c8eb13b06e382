"""What the package needs of a frozen image encoder, and photos' features from it."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from tqdm import trange

from vocabscale.backbones.cache import cached
from vocabscale.backbones.device import autocast, host
from vocabscale.errors import InputError
from vocabscale.photo import Photo, read_image
from vocabscale.tensors import without_autocast

DECODERS = 4  # each may hold a very large photo


@dataclass(frozen=True)
class ImageTower:
    """A frozen image encoder.

    `forward` maps pixels to the unnormalised feature (B, d) and the patch features (B, P, d), or
    None for the latter where the tower has none in the joint space. `blocks` and `stem` are set
    for a ViT only: its transformer blocks, and the module whose output is its input tokens.
    """

    module: nn.Module
    preprocess: Callable[[Image.Image], Tensor]
    preprocessing: str
    forward: Callable[[Tensor], tuple[Tensor, Tensor | None]]
    has_patches: bool = True
    blocks: nn.ModuleList | None = None
    stem: nn.Module | None = None
    width: int = 0  # of the tokens in `blocks`
    precision: str = "fp32"
    identity: str = ""  # the backbone's

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters()).device

    def __call__(self, pixels: Tensor) -> tuple[Tensor, Tensor | None]:
        with autocast(self.device, self.precision):
            pooled, patches = self.forward(pixels.to(self.device))
        place = host(self.device), torch.float32
        return pooled.to(*place), None if patches is None else patches.to(*place)


def purify(pooled: Tensor, patches: Tensor) -> Tensor:
    """GTMA's anchor (its section 3.1): the pooled feature attends to the patches, W_q = W_k = I."""
    attention = torch.einsum("bd,bpd->bp", pooled, patches) / pooled.shape[-1] ** 0.5
    return torch.einsum("bp,bpd->bd", attention.softmax(-1), patches)


def batch_size(tower: ImageTower) -> int:
    if tower.device.type != "cpu":
        return 64
    # In a large ViT, more than two images a thread overflow the CPU's caches, and are slower.
    return min(8, 2 * torch.get_num_threads()) if tower.width >= 768 else 8


def pixels(tower: ImageTower, photos: Sequence[Photo]) -> Tensor:
    with ThreadPoolExecutor(min(DECODERS, torch.get_num_threads())) as pool:
        return torch.stack(list(pool.map(lambda p: tower.preprocess(read_image(p)), photos)))


def digest(photo: Photo) -> bytes:
    if isinstance(photo, str | os.PathLike):
        with open(photo, "rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    image = read_image(photo)
    return hashlib.sha256(str(image.size).encode() + image.tobytes()).digest()


def image_features(
    tower: ImageTower, photos: Sequence[Photo], cache: bool = True, progress: bool = True
) -> tuple[Tensor, Tensor | None]:
    """Each photo's unnormalised feature and, if the tower has patches, its purified anchor.

    The cache finds a photo by its content, and by the tower's weights and preprocessing.
    """

    @torch.no_grad()
    @without_autocast()
    def encode(batch: Sequence[Photo]) -> list[bytes]:
        pooled, patches = tower(pixels(tower, batch))
        parts = [pooled] if patches is None else [pooled, purify(pooled, patches)]
        return [row.tobytes() for row in torch.stack(parts, 1).cpu().numpy().astype("<f4")]

    def key(photo: Photo) -> bytes:
        decided = repr((tower.identity, tower.precision, tower.preprocessing, digest(photo)))
        return hashlib.sha256(decided.encode()).digest()

    size, title = batch_size(tower), "Encoding images" if progress else None
    if cache:
        values = list(cached(photos, key, encode, size, title))
    else:
        starts = trange(0, len(photos), size, desc=title, delay=2, leave=False, disable=not title)
        values = [value for i in starts for value in encode(photos[i : i + size])]
    features = torch.from_numpy(np.stack([np.frombuffer(value, "<f4") for value in values]))
    if not features.isfinite().all():
        raise InputError("The backbone's image tower returns NaN or infinity: check its weights.")
    features = features.unflatten(1, (1 + tower.has_patches, -1))
    return features[:, 0], features[:, 1] if tower.has_patches else None
