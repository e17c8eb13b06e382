"""Made-up embeddings, and the formats page's own code for serving a classifier with NumPy."""

import re
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from vocablab.data.miniature import miniature
from vocabtool.files.embeddings import Embeddings

PAGE = (Path(__file__).parents[1] / "book/formats.md").read_text("utf-8")
(CODE,) = re.findall(r"```python\n(import json\n.*?)```", PAGE, re.DOTALL)
exec(CODE, NAMESPACE := {})
served = NAMESPACE["logits"]


def world(names, shots=20, noise=0.25, seed=0, width=16):
    """The first `names` of 200 names. Six have training images, and twelve have test images."""
    rng = np.random.default_rng(seed)
    text = rng.standard_normal((200, width), np.float32)
    text /= np.linalg.norm(text, axis=1, keepdims=True)
    centre = text + rng.normal(0, 0.15, text.shape)

    def images(classes, count):
        label = np.repeat(np.arange(classes), count)
        return (centre[label] + rng.normal(0, noise, (len(label), width))).astype(np.float32), label

    spelled = [f"name {i:03}" for i in range(names)]
    return Embeddings(*images(12, 60), text[:names], spelled, None, *images(6, shots))


def logits(classifier, image):
    """The classifier's own logits, with the margin, before they are calibrated."""
    feature = torch.as_tensor(image)
    parts = [classifier.class_logits(feature), *classifier.open_logits(feature)]
    return classifier.merged(torch.cat(parts, 1))


def blotted(folder, classes, images, seed=0):
    """Tinted noise with random blots. Without them, each class would be one burst."""
    rng = np.random.default_rng(seed)
    for file in sorted(miniature(folder, classes, images, seed).rglob("*.png")):
        blots = rng.integers(0, 256, (2, 2, 3), np.uint8)
        blots = Image.fromarray(blots).resize((32, 32), Image.Resampling.NEAREST)
        Image.blend(Image.open(file), blots, 0.5).save(file)
    return Path(folder)
