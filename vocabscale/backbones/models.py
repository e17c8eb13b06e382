"""The models that the project pins, and the one name of a model that has several spellings."""

import re
from importlib.metadata import distribution
from pathlib import Path

CLIP = "ViT-B-16-quickgelu/openai"
CLIP_B32 = "ViT-B-32-quickgelu/openai"
SIGLIP = "google/siglip-base-patch16-224"
SIGLIP2 = "google/siglip2-base-patch16-224"
BACKBONE = SIGLIP  # the default for a reader's own photos
PINNED = {
    CLIP: "977e3dd0ec55ab8da155f2fbeb6b5f54948b6e3d",
    CLIP_B32: "a6f597a30f7b82c51704746581f9a4e41421e878",
    SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    SIGLIP2: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
}
REPOSITORIES = {
    CLIP: "timm/vit_base_patch16_clip_224.openai",
    CLIP_B32: "timm/vit_base_patch32_clip_224.openai",
}


def open_clip_config(architecture: str) -> Path:
    """Where open_clip keeps an architecture, found without the seconds that its import takes."""
    file = f"open_clip/model_configs/{architecture}.json"
    return Path(str(distribution("open_clip_torch").locate_file(file)))


def canonical(name: str) -> str:
    """The name under which files and fits record a model, however it was spelled.

    A path becomes absolute, so that a saved classifier finds the model again.
    """
    for model, repository in REPOSITORIES.items():
        if name.removeprefix("hf-hub:") == repository:
            return model
    if openai := re.fullmatch(r"(ViT-[BL])/(\d+)(?:@(\d+)px)?|(RN\d+(?:x\d+)?)", name):
        name = "-".join(filter(None, openai.groups())) + "/openai"
    folder = Path(name.removeprefix("local-dir:")).expanduser()
    if name.startswith("local-dir:") or (folder / "open_clip_config.json").exists():
        return f"local-dir:{folder.resolve()}"
    if folder.is_dir():
        return str(folder.resolve())
    if name.startswith("timm/"):  # all of these are in open_clip's format
        return f"hf-hub:{name}"
    architecture, _, tag = name.partition("/")
    if open_clip_config(architecture).exists() and Path(tag).expanduser().is_file():
        return f"{architecture}/{Path(tag).expanduser().resolve()}"
    if open_clip_config(f"{architecture}-quickgelu").exists() and _has_quick_gelu(name):
        return f"{architecture}-quickgelu/{tag}"
    return name


def _has_quick_gelu(name: str) -> bool:
    """The activation is not in the weights, and open_clip only warns of a wrong one."""
    architecture, _, tag = name.partition("/")
    if tag.partition("@")[0] == "openai":
        return True
    from open_clip import get_pretrained_cfg

    return get_pretrained_cfg(architecture, tag).get("quick_gelu", False)
