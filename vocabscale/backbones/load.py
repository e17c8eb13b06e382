"""Loading a backbone by name."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import transformers

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.clip import load_clip
from vocabscale.backbones.device import choose_device
from vocabscale.backbones.stitched import STITCHED, load_stitched
from vocabscale.files import InputError

CHOICES = (
    f"A backbone is one of {', '.join(STITCHED)}; an open_clip model and tag such as "
    "ViT-B-16/laion400m_e32; hf-hub:ORG/REPO; or local-dir:FOLDER for weights you already have."
)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back the libraries' load reports, so that a failure gives one message."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    hook = transformers.logging.set_tqdm_hook(lambda bar, a, k: bar(*a, **{**k, "disable": True}))
    try:
        yield
    finally:
        logging.disable(level)
        transformers.logging.set_tqdm_hook(hook)


def load_backbone(name: str, device: str | torch.device | None = None) -> Backbone:
    """Load a frozen backbone, on CUDA when there is one unless `device` says otherwise.

    `name` is `stitched-vit`, `stitched-vit-mpnet`, `stitched-resnet50`, `stitched-resnet18`, or an
    open_clip model: `ViT-B-16/laion400m_e32`, `hf-hub:ORG/REPO` or `local-dir:FOLDER`. Missing
    weights raise `InputError`. The result's `encode_names(names)` gives a tensor of unit text
    embeddings of "a photo of a {name}.", one row a name.
    """
    chosen = choose_device(device)
    try:
        with _quiet():
            return (load_stitched if name in STITCHED else load_clip)(name, chosen)
    except InputError as error:
        raise InputError(f"{error} {CHOICES}") from None
    except Exception as error:  # the hub, open_clip, timm and transformers share no narrower type
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"Could not download or load {name!r}: {cause} {CHOICES}") from error
