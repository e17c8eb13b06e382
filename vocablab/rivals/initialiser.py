"""GTMA's first guess, z_0 = MLP(anchor), and the real words nearest to a pseudo-word.

The paper does not say how its MLP is trained. This one sees text alone: it learns to invert
word -> prompt embedding, on the WordNet nouns that are one token for the backbone.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.text import Prompts
from vocabscale.methods.descent import Descent, Recipe, learnable, seeded
from vocabscale.words import synsets
from vocabtool.baselines.layers import linear_layer

HIDDEN = 256
TRAINING = Recipe(lr=1e-3, epochs=20, batch=256)


@dataclass(frozen=True)
class Initialiser:
    """A linear map plus one hidden layer, between standardised inputs and outputs."""

    nouns: list[str]
    rows: Tensor  # (nouns, w), their token embeddings
    text: Tensor  # (nouns, d), their prompts' embeddings
    layers: list[tuple[Tensor, Tensor]]

    def standard(self, x: Tensor) -> Tensor:
        # Rescaled after centring, since images lie further than prompts from the prompts' mean.
        x = F.normalize(F.normalize(x, dim=-1) - self.text.mean(0), dim=-1) * x.shape[1] ** 0.5
        skip, first, second = self.layers
        return F.linear(x, *skip) + F.linear(F.gelu(F.linear(x, *first)), *second)

    @torch.no_grad()
    def __call__(self, anchor: Tensor) -> Tensor:
        return self.rows.mean(0) + self.rows.std(0) * self.standard(anchor)

    def nearest_words(self, z: Tensor, count: int = 3) -> list[list[str]]:
        """The nouns whose token embeddings have the highest cosine with each pseudo-word."""
        best = (z @ F.normalize(self.rows, dim=-1).T).topk(count).indices
        return [[self.nouns[i] for i in row] for row in best.tolist()]


_TRAINED: WeakKeyDictionary[Backbone, dict[str, Initialiser]] = WeakKeyDictionary()


def initialiser(backbone: Backbone, template: str) -> Initialiser:
    """Trained once for a loaded backbone and a template, with a fixed seed."""
    known = _TRAINED.setdefault(backbone, {})
    if template not in known:
        known[template] = _train(backbone, template)
    return known[template]


def one_token_nouns(backbone: Backbone, template: str) -> list[str]:
    lemmas = sorted({w for s in synsets() for w in s if w.isalpha() and w.islower() and len(w) > 2})
    sizes = Prompts(backbone.text, lemmas, template).sizes
    return [lemma for lemma, size in zip(lemmas, sizes, strict=True) if size == 1]


@torch.enable_grad()
def _train(backbone: Backbone, template: str) -> Initialiser:
    nouns = one_token_nouns(backbone, template)
    rows = Prompts(backbone.text, nouns, template).words
    text = backbone.encode_names(nouns, template)
    d, w = text.shape[1], rows.shape[1]
    generator = seeded(TRAINING.seed)
    skip = learnable(rows.new_zeros(w, d)), learnable(rows.new_zeros(w))
    first = linear_layer(d, HIDDEN, generator, text.device)
    layers = [skip, first, linear_layer(HIDDEN, w, generator, text.device)]
    mlp = Initialiser(nouns, rows, text, layers)
    wanted = (rows - rows.mean(0)) / rows.std(0)
    descent = Descent([tensor for layer in layers for tensor in layer], TRAINING, len(text))
    for batch in descent.batches():
        descent.step(F.mse_loss(mlp.standard(text[batch]), wanted[batch]))
    return mlp
