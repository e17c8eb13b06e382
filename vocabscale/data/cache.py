"""Image features, cached by the image's content and the tower's fingerprint.

The cache is one SQLite file, and each batch is one transaction, so a killed run resumes.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from platformdirs import user_cache_path
from torch import Tensor
from tqdm import tqdm

from vocabscale.backbones.vision import ImageTower, purify
from vocabscale.data.images import Photo, read_image
from vocabscale.files import InputError

BATCH = 8


def _digest(photo: Photo) -> bytes:
    if isinstance(photo, Image.Image):
        image = read_image(photo)
        return hashlib.sha256(str(image.size).encode() + image.tobytes()).digest()
    with open(photo, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    folder = Path(os.environ.get("VOCABSCALE_CACHE") or user_cache_path("vocabscale"))
    file = folder / "features-1.sqlite"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS features"
                " (tower TEXT, image BLOB, value BLOB, PRIMARY KEY (tower, image))"
            )
            yield database
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot use the cache {file}: {error}. Delete it, or set VOCABSCALE_CACHE to a folder."
        ) from error


def image_features(tower: ImageTower, photos: Sequence[Photo]) -> tuple[Tensor, Tensor | None]:
    """Each photo's unnormalised feature and, if the tower has patches, its purified anchor."""
    keys = [_digest(photo) for photo in photos]
    with _connect() as database:
        query = "SELECT value FROM features WHERE tower = ? AND image = ?"
        rows = {key: database.execute(query, (tower.fingerprint, key)).fetchone() for key in keys}
        values = {key: row[0] for key, row in rows.items() if row}
        missing = list({k: p for k, p in zip(keys, photos, strict=True) if k not in values}.items())
        with tqdm(total=len(missing), desc="Encoding images", delay=2, leave=False) as bar:
            for start in range(0, len(missing), BATCH):
                batch = dict(missing[start : start + BATCH])
                pixels = torch.stack([tower.preprocess(read_image(p)) for p in batch.values()])
                with torch.no_grad():
                    pooled, patches = tower(pixels)
                parts = [pooled] if patches is None else [pooled, purify(pooled, patches)]
                encoded = torch.stack(parts, 1).cpu().numpy().astype("<f4")  # (B, 1 or 2, d)
                with database:
                    for key, value in zip(batch, encoded, strict=True):
                        values[key] = value.tobytes()
                        database.execute(
                            "INSERT OR REPLACE INTO features VALUES (?, ?, ?)",
                            (tower.fingerprint, key, values[key]),
                        )
                bar.update(len(batch))
    features = torch.from_numpy(np.stack([np.frombuffer(values[key], "<f4") for key in keys]))
    if not features.isfinite().all():
        raise InputError("The backbone's image tower returns NaN or infinity: check its weights.")
    features = features.unflatten(1, (1 + tower.has_patches, -1))
    return features[:, 0], features[:, 1] if tower.has_patches else None
