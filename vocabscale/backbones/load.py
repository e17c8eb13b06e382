"""Loading a backbone by name. Nothing but its configuration is read until a tower is used."""

import re
from pathlib import Path

import torch

from vocabscale.backbones.backbone import CHOICES, Backbone, loading
from vocabscale.backbones.clip import load_clip
from vocabscale.backbones.device import choose_device, choose_precision
from vocabscale.backbones.hub import load_hub
from vocabscale.backbones.models import canonical, open_clip_config
from vocabscale.errors import InputError


def load_backbone(name: str | Backbone, device: str | torch.device | None = None) -> Backbone:
    """Load a frozen backbone: an image encoder and a text encoder with a joint space.

    :param name: One of OpenAI's models, as `ViT-B/16`. A SigLIP or CLIP model of transformers, as
        `ORG/REPO`, `ORG/REPO@REVISION` or a folder. An open_clip model, as
        `ViT-B-16/laion400m_e32`, `ViT-B-16/path/to/epoch_3.pt`, `hf-hub:ORG/REPO` or
        `local-dir:FOLDER`. A backbone that is loaded already is returned as it is.
    :param device: `cpu`, `cuda`, `cuda:1` or `mps`; by default CUDA when there is one.
    :returns: A backbone. Its weights are downloaded and read when it first encodes something.
    :raises InputError: If the name is unknown.

    >>> backbone = vocabscale.load_backbone("ViT-B/16")
    >>> backbone.name
    'ViT-B-16-quickgelu/openai'
    """
    if isinstance(name, Backbone):
        return name
    chosen = choose_device(device)
    precision = choose_precision(chosen)
    name = canonical(str(name))
    if re.fullmatch("stitched-(vit|vit-mpnet|resnet50|resnet18)", name):
        from vocabscale.backbones.stitched import load_stitched  # imports timm and transformers

        return load_stitched(name, chosen, precision)
    architecture = name.partition("/")[0]
    with loading(name):
        if name.startswith(("hf-hub:", "local-dir:")) or open_clip_config(architecture).exists():
            return load_clip(name, chosen, precision)
        if not (Path(name).is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+(@.+)?", name)):
            raise InputError(f"Unknown backbone {name!r}: no such model or folder. {CHOICES}")
        return load_hub(name, chosen, precision)
