"""MaPLe (Khattak et al. 2023): prompts in the first blocks of both towers.

Text prompts P_1..P_J of b tokens replace the start of the template, before blocks 1..J. The image
tower's prompts are F_j(P_j), with one affine map a depth, and follow the patches. It needs pixels
and gradients through the image tower, so its scorer takes photos, not features.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import trange

from vocablab.rivals.coop import with_context
from vocabscale.backbones.image import batch_size, pixels
from vocabscale.backbones.text import overwrite_input
from vocabscale.errors import InputError
from vocabscale.methods.descent import Descent, Recipe, learnable, seeded
from vocabscale.methods.problem import Problem, Scorer
from vocabscale.photo import Photo
from vocabtool.baselines.layers import linear_layer, noise


@dataclass(frozen=True)
class OnPhotos:
    """Marks a scorer that takes photos, because it changes what the image tower makes of them."""

    scorer: Scorer

    def __call__(self, photos: Sequence[Photo]) -> Tensor:
        return self.scorer(photos)


def maple(
    problem: Problem, recipe: Recipe, *, universe: bool = False, length: int = 2, depth: int = 9
) -> OnPhotos:
    """The prompts stand for the first `length` words. `depth` is cut to the shallower tower's."""
    backbone, vision = problem.model, problem.model.vision
    blocks, stem = vision.blocks, vision.stem
    if blocks is None or stem is None or backbone.text.blocks is None:
        raise InputError(
            f"MaPLe needs a plain ViT and text transformer; {backbone.name} is not so."
        )
    if not problem.photos:
        raise InputError("MaPLe needs the shots' pixels: give the dataset as a folder of images.")
    depth = min(depth, len(blocks), len(backbone.text.blocks))
    problem, context = with_context(problem)
    rivals = problem.prompts(problem.rivals(universe))
    generator = seeded(recipe.seed)
    first = learnable(context[:length])
    deep = [learnable(noise(first, 0.02, generator)) for _ in range(depth - 1)]
    own = linear_layer(first.shape[1], vision.width, generator, first.device)
    common = linear_layer(first.shape[1], vision.width, generator, first.device)
    maps = [own, *[(learnable(common[0]), learnable(common[1])) for _ in deep]]

    def encode_images(photos: Sequence[Photo]) -> Tensor:
        visual = [F.linear(p, *affine) for p, affine in zip([first, *deep], maps, strict=True)]
        appended = visual[0].to(vision.device).expand(len(photos), -1, -1)
        with ExitStack() as hooks:
            hooks.enter_context(
                stem.register_forward_hook(lambda *a: torch.cat([a[2], appended], 1))
            )
            for block, rows in zip(blocks[1:], visual[1:], strict=False):
                hooks.enter_context(overwrite_input(block, rows, -len(first)))
            return problem.scale * F.normalize(vision(pixels(vision, photos))[0], dim=-1)

    parameters = [first, *deep, *(tensor for affine in maps for tensor in affine)]
    descent = Descent(parameters, recipe, len(problem.label))
    for batch in descent.batches():
        images = encode_images([problem.photos[i] for i in batch.tolist()])
        logits = images @ rivals.encode(context=first, deep=deep).T
        descent.step(F.cross_entropy(logits, problem.label[batch]))

    @torch.no_grad()
    def scorer(photos: Sequence[Photo]) -> Tensor:
        text = problem.prompts(problem.rivals(universe=True)).encode(context=first, deep=deep)
        size = batch_size(vision)
        starts = trange(0, len(photos), size, desc="MaPLe", delay=3, leave=False)
        images = [encode_images(photos[i : i + size]) for i in starts]
        return torch.cat(images) @ text.T

    return OnPhotos(scorer)
