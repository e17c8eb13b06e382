"""The plain way to do each job, as an independent answer for the tests."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from vocabscale.backbones.backbone import loading
from vocabscale.backbones.templates import TEMPLATE
from vocabscale.methods.grpo import GRPO


class Transformers:
    """SigLIP as its model card uses it."""

    def __init__(self, name: str, revision: str | None, device: torch.device) -> None:
        import transformers

        with loading(name):
            self.model = transformers.AutoModel.from_pretrained(name, revision=revision).to(device)
            self.processor = transformers.AutoProcessor.from_pretrained(name, revision=revision)

    def names(self, names: Sequence[str], template: str = TEMPLATE) -> Tensor:
        texts = [template.replace("{}", name) for name in names]
        ids = self.processor.tokenizer(texts, padding="max_length", return_tensors="pt").input_ids
        text = self.model.get_text_features(ids.to(self.model.device)).pooler_output
        return F.normalize(text.float(), dim=-1)

    def images(self, files: Sequence[str]) -> Tensor:
        photos = [Image.open(file).convert("RGB") for file in files]
        pixels = self.processor(images=photos, return_tensors="pt").pixel_values
        return self.model.get_image_features(pixels).pooler_output


def one_anchor(model: Any, ids: Tensor, place: int, z: Tensor, anchor: Tensor, s: GRPO) -> Tensor:
    """Algorithm 1 of the GTMA paper, line by line, through open_clip's own `encode_text`."""
    table, previous = model.token_embedding, torch.zeros_like(z)
    slot = (torch.arange(len(ids), device=z.device) == place)[:, None]
    for _ in range(s.steps):
        z = z.detach().requires_grad_()
        with table.register_forward_hook(lambda _, __, x, z=z: torch.where(slot, z, x)):
            score = F.cosine_similarity(anchor, model.encode_text(ids[None])[0], dim=0)
        (g,), z = torch.autograd.grad(score, z), z.detach()
        pull = z - table.weight[torch.cdist(z[None], table.weight).argmin()]
        rho = F.cosine_similarity(g, previous, dim=0)
        eta = s.eta * torch.sigmoid(s.beta * (rho - s.gamma)) if s.adaptive else s.eta
        z, previous = z + eta * (g - s.lam * pull), g
    return z


def apricot_choice(target: Tensor, others: Tensor, k: int, optimiser: str = "naive") -> list[int]:
    """Eq. 10's first term is a sum of logarithms of modular functions, which apricot maximises."""
    from apricot import FeatureBasedSelection  # takes seconds, and only this needs it

    features = (others.double() - target.double().logsumexp(1, keepdim=True)).exp().T
    selection = FeatureBasedSelection(k, "log", optimizer=optimiser)
    return selection.fit(features.contiguous().cpu().numpy()).ranking.tolist()


def sampled_metrics(
    scores: np.ndarray, label: np.ndarray, group: np.ndarray, orders: int = 3, seed: int = 0
) -> dict[str, float]:
    """Ren et al.'s protocol on cached scores: classify anew for each vocabulary of each order."""
    rng, blocks = random.Random(seed), np.unique(group).tolist()

    def right(present: list[int]) -> tuple[np.ndarray, np.ndarray]:
        columns = np.flatnonzero(np.isin(group, present))
        rows = np.isin(label, columns)
        hits = columns[scores[rows][:, columns].argmax(1)] == label[rows]
        return hits, hits[group[label[rows]] == present[0]]

    closed, stable, extended = [], [], []
    for target in blocks:
        closed.append(right([target])[0].mean())
        for _ in range(orders):
            others = rng.sample([block for block in blocks if block != target], len(blocks) - 1)
            steps = [right([target, *others[:t]]) for t in range(1, len(blocks))]
            extended += [closed[-1], *(everyone.mean() for everyone, _ in steps)]
            stable += [own.mean() for _, own in steps]
    figures = {"acc_c": closed, "acc_e": extended, "acc_s": stable}
    return {name: 100 * float(np.mean(values)) for name, values in figures.items()}
