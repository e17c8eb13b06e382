"""The two towers of an open_clip model."""

import json
import re
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from vocabscale.backbones.image import ImageTower
from vocabscale.backbones.text import Chunk, TextTower


def _tokenizer(architecture: str) -> Any:
    import open_clip
    from tokenizers.models import Unigram

    options: dict[str, Any] = {}
    if re.fullmatch("(hf-hub:timm/)?ViT-.*SigLIP.*", architecture):
        from transformers import PretrainedConfig

        # transformers would ask for a config.json that these lack, which fails behind a mirror.
        options["config"] = PretrainedConfig()
    tokenizer: Any = open_clip.get_tokenizer(architecture, **options)
    # SigLIP spells a rare character such as "û" in bytes. open_clip's copy has lost that setting.
    if backend := getattr(getattr(tokenizer, "tokenizer", None), "backend_tokenizer", None):
        model = json.loads(backend.to_str())["model"]
        if model["type"] == "Unigram":
            pieces = [tuple(piece) for piece in model["vocab"]]
            backend.model = Unigram(pieces, model["unk_id"], byte_fallback=True)
    return tokenizer


def image_tower(model: Any) -> ImageTower:
    from open_clip.transform import PreprocessCfg, image_transform_v2
    from open_clip.transformer import VisionTransformer

    visual = model.visual
    preprocess = image_transform_v2(PreprocessCfg(**visual.preprocess_cfg), is_train=False)
    description = str(visual.preprocess_cfg)
    trunk = getattr(visual, "trunk", None)
    if getattr(trunk, "global_pool", None) == "map" and getattr(trunk, "num_prefix_tokens", 1) == 0:
        forward = partial(_siglip_image, visual)
        return ImageTower(visual, preprocess, description, forward, width=visual.trunk.embed_dim)
    if not isinstance(visual, VisionTransformer) or visual.attn_pool is not None:
        # These project only after pooling, so no patch of theirs lies in the joint space.
        return ImageTower(
            visual,
            preprocess,
            description,
            lambda pixels: (model.encode_image(pixels, normalize=False), None),
            has_patches=False,
        )

    return ImageTower(
        visual,
        preprocess,
        description,
        partial(_vit_image, visual),
        blocks=visual.transformer.resblocks if visual.pool_type == "tok" else None,
        stem=visual.patch_dropout,  # after the positions are added, before the first norm
        width=visual.transformer.width,
    )


def _vit_image(visual: Any, pixels: Tensor) -> tuple[Tensor, Tensor]:
    out = visual.forward_intermediates(
        pixels, indices=1, normalize_intermediates=True, output_fmt="NLC"
    )
    return out["image_features"], out["image_intermediates"][0] @ visual.proj


def _siglip_image(visual: Any, pixels: Tensor) -> tuple[Tensor, Tensor]:
    """A patch's feature is what the pooling head gives when it has that patch alone."""
    tokens = visual.trunk.forward_features(pixels)  # (B, P, w)
    alone = tokens.flatten(0, 1)[:, None]  # (B P, 1, w)
    pooled, patches = (visual.head(visual.trunk.forward_head(x)) for x in (tokens, alone))
    return pooled, patches.unflatten(0, tokens.shape[:2])


def text_tower(model: Any, architecture: str) -> TextTower:
    import open_clip
    from open_clip.hf_model import HFTextEncoder
    from open_clip.transformer import TextTransformer

    tokenizer = _tokenizer(architecture)

    @lru_cache(8192)  # SVFT asks for the same names in every epoch
    def tokenize(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=True)

    native = isinstance(model, open_clip.CLIP)
    tower = model if native else model.text
    limit, blocks, packable = tokenizer.context_length, None, False
    if isinstance(tower, HFTextEncoder):
        table = tower.transformer.get_input_embeddings()
    else:
        table = tower.token_embedding
    if native or isinstance(tower, TextTransformer):
        blocks = tower.transformer.resblocks
        if native:
            pooling, eos, plain = tower.text_pool_type, tower.text_eos_id, True
        else:
            pooling, eos = tower.pool_type, tower.eos_id
            plain = tower.cls_emb is None and not tower.use_pad_mask
        # Exact only if attention is causal and the output is read at the prompt's last token.
        read_at = {"argmax": table.num_embeddings - 1, "eos": eos}.get(pooling)
        packable = plain and tower.attn_mask is not None and read_at == tokenize("cat")[-1]
    shared = partial(TextTower, table=table, limit=limit, tokenize=tokenize, blocks=blocks)
    if packable:
        return shared(forward=partial(_packed, tower), layout="packed")

    def forward(chunk: Chunk, x: Tensor) -> Tensor:
        """The model's own pass, with its own masks and pooling; only the look-up is replaced."""
        with table.register_forward_hook(lambda *_: x):
            return model.encode_text(chunk.ids)

    return shared(forward=forward, layout="full", pad=tokenizer)


def _packed(tower: Any, chunk: Chunk, x: Tensor) -> Tensor:
    """One sequence, in which a prompt sees the shared tokens and its own, at its own positions.

    A token sees only earlier ones, so none sees the padding at the end.
    """
    length = x.shape[1]
    prompt, position = chunk.packed // length, chunk.packed % length
    sees = ((prompt[:, None] == prompt) | (position < chunk.shared)).tril()
    x = x.flatten(0, 1)[chunk.packed] + tower.positional_embedding[position]
    mask = x.new_zeros(sees.shape).masked_fill(~sees, -torch.inf)
    pooled = tower.ln_final(tower.transformer(x[None], attn_mask=mask)[0, chunk.ends])
    projection = tower.text_projection
    if isinstance(projection, nn.Linear):
        return projection(pooled)
    return pooled if projection is None else pooled @ projection
