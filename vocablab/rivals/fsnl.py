"""Name learning from LAION-Beyond (Chen et al. 2025): few-shot (FSNL), and from clusters.

The names' token rows descend on a two-way contrastive loss. The method's second loss needs a
caption for each image, which no dataset here has; its authors' code drops it in that case too.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from vocabscale.methods.descent import Descent, Recipe, learnable, seeded
from vocabscale.methods.problem import Linear, Problem, sums
from vocabscale.methods.zero_shot import zero_shot


def two_way_loss(logits: Tensor, label: Tensor) -> Tensor:
    """Each image should pick its name, and each name the images of its class."""
    positive = label[:, None] == torch.arange(logits.shape[1], device=label.device)
    present = positive.any(0)  # a name with no image in the batch gets no gradient from this half
    mass = logits.log_softmax(0).masked_fill(~positive & present, -torch.inf).logsumexp(0)
    return (F.cross_entropy(logits, label) - (mass * present).mean()) / 2


def fsnl(problem: Problem, recipe: Recipe) -> Linear:
    prompts = problem.prompts(problem.rivals(universe=False))
    words = learnable(prompts.words)
    descent = Descent([words], recipe, len(problem.label))
    for batch in descent.batches():
        logits = problem.scale * problem.image[batch] @ prompts.encode(words).T
        descent.step(two_way_loss(logits, problem.label[batch]))
    return problem.scorer(prompts.encode(words.detach()))


def spherical_kmeans(image: Tensor, k: int, seed: int, rounds: int = 30) -> Tensor:
    """Unit centres (k, d), from a greedy k-means++ start."""
    generator = seeded(seed)
    distance, starts = torch.full_like(image[:, 0], 2.0), []
    for _ in range(k):
        drawn = torch.multinomial(distance.cpu() + 1e-6, 8, True, generator=generator)
        tries = image[drawn.to(image.device)]
        distances = torch.minimum(distance, (1 - tries @ image.T).clamp(min=0))
        best = distances.sum(1).argmin(0, keepdim=True)
        distance = distances[best][0]
        starts.append(tries[best])
    centres = torch.cat(starts)
    for _ in range(rounds):
        nearest = (image @ centres.T).argmax(1)
        centres = F.normalize(1e-6 * centres + sums(image, nearest, k), dim=-1)
    return centres


def fsnl_from_clusters(
    problem: Problem, recipe: Recipe, *, shots: int = 16, smallest: int = 4
) -> Linear:
    """Ignore the labels: cluster the images, match clusters to names one to one, then run FSNL.

    A name whose cluster has fewer than `smallest` images stays zero-shot. The authors' threshold
    of 20 assumes far more images than the 16 a class that the benchmarks here have. They cluster
    by contrastive mean-shift, which trains the image tower; this uses k-means on frozen features.
    """
    m, image = problem.targets, problem.image
    centres = spherical_kmeans(image, m, recipe.seed)
    _, order = linear_sum_assignment((problem.text[:m] @ centres.T).cpu().numpy(), maximize=True)
    closeness, label = (image @ centres[order.tolist()].T).max(1)
    place = ((label[:, None] == label) & (closeness[:, None] < closeness)).sum(1)
    large = label.bincount(minlength=m) >= smallest
    if not large.any():
        return zero_shot(problem)
    learned = fsnl(replace(problem, label=label).keep(large[label] & (place < shots)), recipe)
    return problem.scorer(torch.where(large[:, None], learned.weights[:m], problem.text[:m]))
