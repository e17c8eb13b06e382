"""SigLIP and CLIP in transformers' format, from the Hugging Face Hub or from a folder."""

import json
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from vocabscale.backbones.backbone import Backbone, files_identity, loading
from vocabscale.backbones.device import host
from vocabscale.backbones.image import ImageTower
from vocabscale.backbones.models import PINNED
from vocabscale.backbones.text import Chunk, TextTower
from vocabscale.errors import InputError

GEMMA_TOKENS = 256_000


def load_hub(name: str, device: torch.device, precision: str) -> Backbone:
    """Load a folder, `ORG/REPO` or `ORG/REPO@REVISION`. Only its configuration is read now."""
    revision = None
    if (folder := Path(name)).is_dir():
        identity = files_identity(name, folder.iterdir())
    else:
        name, _, asked = name.partition("@")
        file = hf_hub_download(name, "config.json", revision=asked or PINNED.get(name))
        folder = Path(file).parent
        revision = folder.name
        identity = f"{name}@{revision}"
    config = json.loads((folder / "config.json").read_bytes())
    kind = config.get("model_type")
    if kind not in ("siglip", "clip"):
        raise InputError(f"{name} is a {kind} model, not a siglip or clip one.")
    # SigLIP 2 differs from SigLIP only in having Gemma's tokeniser, which keeps punctuation.
    gemma = kind == "siglip" and config.get("text_config", {}).get("vocab_size", 0) >= GEMMA_TOKENS

    def load(what: str, **options: Any) -> Any:
        import transformers  # takes seconds, and cached names need none of it

        with loading(name):
            return getattr(transformers, what).from_pretrained(name, revision=revision, **options)

    @cache
    def model() -> Any:
        loaded, report = load("AutoModel", dtype=torch.float32, output_loading_info=True)
        if missing := sorted(report["missing_keys"]):
            raise InputError(f"The weights of {name} are incomplete: they lack {missing[0]}.")
        return loaded.eval().requires_grad_(False)

    return Backbone(
        name=name,
        identity=f"{identity} in lower case" if gemma else identity,
        device=host(device),
        precision=precision,
        make_scale=lambda: float(model().logit_scale.exp()),
        make_vision=lambda: _image_tower(model(), load("AutoImageProcessor"), device, precision),
        make_text=lambda: _text_tower(model(), load("AutoTokenizer"), device, precision),
        revision=revision,
        deletes_punctuation=kind == "siglip" and not gemma,
    )


def _place(module: nn.Module, device: torch.device, precision: str) -> Any:
    """Convert the frozen weights once, as autocast would at each call."""
    for layer in module.modules():
        if precision == "bf16" and isinstance(layer, nn.Linear):
            layer.to(torch.bfloat16)
        if precision != "bf16" and device.type == "cpu" and type(layer).__name__ == "GELUTanh":
            layer.forward = gelu
    return module.to(device)


def gelu(x: Tensor) -> Tensor:
    """GELU's tanh form. As a sigmoid it is twice as fast on a CPU, but has no cheap gradient."""
    if x.requires_grad:
        return F.gelu(x, approximate="tanh")
    return x.square().mul_(0.044715).add_(1).mul_(x).mul_((8 / torch.pi) ** 0.5).sigmoid_().mul_(x)


def _image_tower(model: Any, processor: Any, device: torch.device, precision: str) -> ImageTower:
    tower = model.vision_model
    if model.config.model_type == "siglip":
        module, forward = tower, partial(_siglip_image, tower)
        # Its attention puts the tokens' axis first, and is slow unless they are stored so.
        tower.head.register_forward_pre_hook(
            lambda _, x: x[0].swapaxes(0, 1).contiguous().swapaxes(0, 1)
        )
    else:
        module = nn.ModuleList([tower, model.visual_projection])
        forward = partial(_clip_image, model)
    return ImageTower(
        _place(module, device, precision),
        lambda image: processor(image, return_tensors="pt")["pixel_values"][0],
        json.dumps(json.loads(processor.to_json_string())),
        forward,
        blocks=tower.encoder.layers,
        stem=tower.embeddings,
        width=tower.config.hidden_size,
    )


def _siglip_image(tower: Any, pixels: Tensor) -> tuple[Tensor, Tensor]:
    """A patch's feature is what the pooling head gives when it has that patch alone."""
    out, head = tower(pixels), tower.head
    weight, bias = head.attention.in_proj_weight, head.attention.in_proj_bias
    values = F.linear(out.last_hidden_state, weight.chunk(3)[2], bias.chunk(3)[2])
    patches = head.attention.out_proj(values)
    return out.pooler_output, patches + head.mlp(head.layernorm(patches))


def _clip_image(model: Any, pixels: Tensor) -> tuple[Tensor, Tensor]:
    tower = model.vision_model
    tokens = model.visual_projection(tower.post_layernorm(tower(pixels).last_hidden_state))
    return tokens[:, 0], tokens[:, 1:]


def _text_tower(model: Any, tokenizer: Any, device: torch.device, precision: str) -> TextTower:
    siglip = model.config.model_type == "siglip"

    @lru_cache(8192)  # SVFT asks for the same names in every epoch
    def tokenize(text: str) -> list[int]:
        # Both SigLIPs have seen only lower case, but SigLIP 2's tokeniser keeps capitals.
        return tokenizer.encode(text.lower() if siglip else text, verbose=False)

    tower = model.text_model
    _place(tower, device, precision)
    table, limit = tower.embeddings.token_embedding, tower.config.max_position_embeddings
    blocks = tower.encoder.layers

    def pad(texts: list[str]) -> list[list[int]]:
        return [(tokenize(text) + [tokenizer.pad_token_id] * limit)[:limit] for text in texts]

    shared = partial(TextTower, table=table, limit=limit, tokenize=tokenize)
    if siglip:
        forward = partial(_siglip_text, tower)
        return shared(forward=forward, layout="full", pad=pad, blocks=blocks[:-1])
    forward = partial(_clip_text, tower, _place(model.text_projection, device, precision))
    return shared(forward=forward, layout="trimmed", blocks=blocks)


def _siglip_text(tower: Any, _: Chunk, x: Tensor) -> Tensor:
    """Every token sees all others, padding too. Only the last is read, so the last block is cut."""
    *blocks, last = tower.encoder.layers
    x = tower.embeddings(inputs_embeds=x)
    for block in blocks:
        x = block(x, None)
    attention, normed = last.self_attn, last.layer_norm1(x)
    query = attention.q_proj(normed[:, -1])[:, None]
    projected = query, attention.k_proj(normed), attention.v_proj(normed)
    heads = [part.unflatten(2, (attention.num_heads, -1)).transpose(1, 2) for part in projected]
    x = x[:, -1] + attention.out_proj(F.scaled_dot_product_attention(*heads).flatten(1))
    x = x + last.mlp(last.layer_norm2(x))
    return tower.head(tower.final_layer_norm(x))


def _clip_text(tower: Any, projection: Any, chunk: Chunk, x: Tensor) -> Tensor:
    """The model's own pass; only the look-up is replaced. It is causal, so needs no padding."""
    with tower.embeddings.token_embedding.register_forward_hook(lambda *_: x):
        return projection(tower(chunk.ids).pooler_output)
