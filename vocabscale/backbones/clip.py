"""Any open_clip model as a backbone. open_clip takes seconds to import, so that waits too."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from vocabscale.backbones.backbone import CHOICES, Backbone, files_identity
from vocabscale.backbones.clip_towers import image_tower, text_tower
from vocabscale.backbones.device import host
from vocabscale.backbones.models import PINNED, REPOSITORIES, open_clip_config
from vocabscale.errors import InputError


def load_clip(name: str, device: torch.device, precision: str) -> Backbone:
    """`name` is canonical: `MODEL/TAG`, `MODEL/CHECKPOINT`, `hf-hub:REPO` or `local-dir:FOLDER`."""
    architecture, _, tag = name.partition("/")
    config = open_clip_config(architecture)
    identity, revision = name, None
    create: Callable[[], Any] = partial(_pretrained, architecture, tag)
    if name.partition("@")[0] in REPOSITORIES:
        name, _, asked = name.partition("@")
        revision = asked or PINNED[name]
        identity = f"{name}@{revision}"
        create = partial(_mapped, architecture, REPOSITORIES[name], revision)
    elif name.startswith("hf-hub:"):
        config = Path(hf_hub_download(name.removeprefix("hf-hub:"), "open_clip_config.json"))
        architecture, identity = name, f"{name}@{config.parent.name}"
        create = partial(_pretrained, name)
    elif name.startswith("local-dir:"):
        config = Path(name.removeprefix("local-dir:"), "open_clip_config.json")
        _check_one_checkpoint(config.parent)
        architecture, identity = name, files_identity(name, config.parent.iterdir())
        create = partial(_pretrained, name)
    elif Path(tag).is_file():
        identity = files_identity(name, [Path(tag)])
    elif tag not in _tags(architecture):
        raise InputError(
            f"Unknown backbone {name!r}: {tag!r} is no file, and the tags are "
            f"{', '.join(_tags(architecture)) or 'none'}. {CHOICES}"
        )

    @cache
    def model() -> Any:
        return create().to(device).eval().requires_grad_(False)

    return Backbone(
        name=name,
        identity=identity,
        revision=revision,
        device=host(device),
        precision=precision,
        make_scale=lambda: float(model().logit_scale.exp()),
        make_vision=lambda: image_tower(model()),
        make_text=lambda: text_tower(model(), architecture),
        deletes_punctuation='"clean": "canonicalize"'
        in json.dumps(json.loads(config.read_bytes())),
    )


def _check_one_checkpoint(folder: Path) -> None:
    """Of several checkpoints with no standard name, open_clip would take the first."""
    files = [f.name for f in folder.iterdir() if f.suffix in (".safetensors", ".bin", ".pth")]
    standard = ("open_clip_model.", "open_clip_pytorch_model.", "model.", "pytorch_model.")
    if len(files) > 1 and not any(file.startswith(standard) for file in files):
        raise InputError(
            f"{folder} holds several checkpoints: {', '.join(sorted(files))}. Keep one there, or "
            f"name it after its architecture, as in ViT-B-16/{folder / max(files)}."
        )


def _tags(architecture: str) -> list[str]:
    import open_clip

    return open_clip.list_pretrained_tags_by_model(architecture)


def _pretrained(architecture: str, tag: str | None = None) -> Any:
    """A checkpoint has no preprocessing of its own, and takes that of the model's first tag."""
    import open_clip

    tags = _tags(architecture)
    known = open_clip.get_pretrained_cfg(architecture, tags[0]) if tags and tag not in tags else {}
    return open_clip.create_model(
        architecture, tag, force_preprocess_cfg=known, require_pretrained=True
    )


def _mapped(architecture: str, repository: str, revision: str) -> Any:
    """OpenAI's weights, mapped from their file, so that a tower is read only if it is used."""
    import open_clip

    file = hf_hub_download(repository, "open_clip_model.safetensors", revision=revision)
    with torch.device("meta"):
        model = open_clip.create_model(architecture, device="meta")
    model.load_state_dict(load_file(file), assign=True)
    model.attn_mask = torch.full(model.attn_mask.shape, -torch.inf).triu(1)  # not in the file
    return model
