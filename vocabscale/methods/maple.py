"""MaPLe (Khattak et al. 2023): prompts in the first blocks of both towers.

Text prompts P_1..P_J of b tokens replace the start of the template, before blocks 1..J. The image
tower's prompts are F_j(P_j), with one affine map a depth, and follow the patches. It needs pixels
and gradients through the image tower, so its scorer takes photos, not features.
"""

from collections.abc import Sequence
from contextlib import ExitStack

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import trange

from vocabscale.backbones.text import overwrite_input
from vocabscale.data.cache import BATCH
from vocabscale.data.images import Photo, read_image
from vocabscale.files import InputError
from vocabscale.methods.descent import Descent, Recipe, learnable, linear_layer
from vocabscale.methods.problem import OnPhotos, Problem


def maple(
    problem: Problem, recipe: Recipe, *, universe: bool = False, length: int = 2, depth: int = 9
) -> OnPhotos:
    """`depth` is cut to the shallower tower's number of blocks."""
    backbone, vision = problem.backbone, problem.backbone.vision
    blocks, stem = vision.blocks, vision.stem
    if blocks is None or stem is None or backbone.text.blocks is None:
        raise InputError(
            f"MaPLe needs a plain ViT and text transformer; {backbone.name} is not so."
        )
    if not problem.photos:
        raise InputError("MaPLe needs the shots' pixels: give the dataset as a folder of images.")
    depth = min(depth, len(blocks), len(backbone.text.blocks))
    rivals = problem.prompts(problem.rivals(universe))
    generator = torch.Generator(backbone.device).manual_seed(recipe.seed)
    first = learnable(rivals.context[:length])
    deep = [
        learnable(torch.empty_like(first).normal_(0, 0.02, generator=generator))
        for _ in range(depth - 1)
    ]
    own, common = (linear_layer(first.shape[1], vision.width, generator) for _ in range(2))
    maps = [own, *[(learnable(common[0]), learnable(common[1])) for _ in deep]]

    def load(photos: Sequence[Photo]) -> Tensor:
        return torch.stack([vision.preprocess(read_image(p)) for p in photos]).to(backbone.device)

    def encode_images(pixels: Tensor) -> Tensor:
        visual = [F.linear(p, *affine) for p, affine in zip([first, *deep], maps, strict=True)]
        appended = visual[0].expand(len(pixels), -1, -1)
        with ExitStack() as hooks:
            hooks.enter_context(
                stem.register_forward_hook(lambda *a: torch.cat([a[2], appended], 1))
            )
            for block, rows in zip(blocks[1:], visual[1:], strict=False):
                hooks.enter_context(overwrite_input(block, rows, -len(first)))
            return backbone.scale * F.normalize(vision(pixels)[0], dim=-1)

    pixels = load(problem.photos)
    parameters = [first, *deep, *(tensor for affine in maps for tensor in affine)]
    descent = Descent(parameters, recipe, len(pixels))
    for batch in descent.batches():
        logits = encode_images(pixels[batch]) @ rivals.encode(context=first, deep=deep).T
        descent.step(F.cross_entropy(logits, problem.label[batch]))

    @torch.no_grad()
    def scorer(photos: Sequence[Photo]) -> Tensor:
        text = problem.prompts(problem.rivals(universe=True)).encode(context=first, deep=deep)
        starts = trange(0, len(photos), BATCH, desc="MaPLe", delay=3, leave=False)
        return torch.cat([encode_images(load(photos[i : i + BATCH])) for i in starts]) @ text.T

    return OnPhotos(scorer)
