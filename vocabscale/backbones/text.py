"""Text towers, and prompts whose name and context tokens can be replaced by learned rows.

A prompt is [start] context name suffix [end]. `Prompts.encode` is differentiable in the context
(CoOp), in the name (SVFT, GTMA) and in deep prompts (MaPLe), and without them it equals the
model's own encoder.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from os.path import commonprefix
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from vocabscale.backbones.device import mixed_precision
from vocabscale.files import InputError

TEMPLATE = "a photo of a {}."
# Tokens x width whose activations are kept for the backward pass: about 2.5 GB on a 12-layer
# tower. Chunks past it are recomputed instead. A GPU has room for more.
KEPT_ACTIVATIONS = {"cpu": 2_500_000, "cuda": 10_000_000}


@dataclass(frozen=True)
class Chunk:
    """Prompts of about one length, which go through the tower together."""

    shared: int  # how many leading tokens all prompts have in common
    ids: Tensor  # (n, L), padded
    real: Tensor  # (n, L), False at padding
    slot: Tensor  # (n, L), the row of `words` that stands here, or -1
    packed: Tensor  # flat positions of the shared tokens once, then of each prompt's other tokens
    ends: Tensor  # (n,), where each prompt ends in `packed`


@dataclass(frozen=True)
class TextTower:
    """A frozen text encoder.

    `tokenize` adds the special tokens, and neither pads nor truncates. `forward` takes a chunk and
    its token embeddings (n, L, w). `layout` is the cheapest one that is exact for this tower:
    prompts packed behind their shared tokens, trimmed to the longest, or as `pad` gives them.
    """

    table: nn.Embedding
    limit: int
    tokenize: Callable[[list[str]], list[list[int]]]
    forward: Callable[[Chunk, Tensor], Tensor]
    layout: Literal["packed", "trimmed", "full"]
    pad: Callable[[list[str]], Tensor] | None = None
    blocks: nn.ModuleList | None = None


def _common(first: Any, second: Any) -> int:
    return len(commonprefix([first, second]))


class Prompts:
    """One tokenised prompt for each name."""

    def __init__(self, tower: TextTower, names: Sequence[str], template: str = TEMPLATE) -> None:
        if template.count("{}") != 1:
            raise InputError(f"The template {template!r} must hold {{}} once, for the name.")
        self.tower = tower
        self.device = tower.table.weight.device
        self.texts = [template.replace("{}", name) for name in names]
        self.tokens = tower.tokenize(self.texts)
        # The name is what differs from two reference prompts. Searching for its tokens would
        # fail where punctuation fuses with the template's, as in ").".
        cat, dog, bare_cat, bare_dog = tower.tokenize(
            [template.replace("{}", "cat"), template.replace("{}", "dog"), "cat", "dog"]
        )
        self.lead = _common(bare_cat, bare_dog)
        before, after = cat[: _common(cat, dog)], cat[::-1][: _common(cat[::-1], dog[::-1])]
        special = {
            *bare_cat[: self.lead],
            *bare_cat[::-1][: _common(bare_cat[::-1], bare_dog[::-1])],
        }
        self.spans = []
        for name, tokens in zip(names, self.tokens, strict=True):
            start, stop = _common(tokens, before), len(tokens) - _common(tokens[::-1], after)
            if len(tokens) > tower.limit:
                raise InputError(
                    f"The name {name[:80]!r} makes a prompt of {len(tokens)} tokens; "
                    f"this backbone reads {tower.limit}. Shorten it."
                )
            if start >= stop or special.intersection(tokens[start:stop]):
                raise InputError(f"The name {name!r} is empty or holds a reserved token.")
            self.spans.append((start, stop))
        self.sizes = [stop - start for start, stop in self.spans]
        self.shared = min(start for start, _ in self.spans)

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    @property
    def words(self) -> Tensor:
        """The names' token embeddings, one name after another: (sum of `sizes`, w)."""
        ids = [i for row, (a, b) in zip(self.tokens, self.spans, strict=True) for i in row[a:b]]
        return self.tower.table.weight[self._tensor(ids)]

    @property
    def context(self) -> Tensor:
        """The embeddings of the template's tokens before the name: (M, w)."""
        return self.tower.table.weight[self._tensor(self.tokens[0][self.lead : self.shared]).long()]

    @cached_property
    def _plan(self) -> tuple[list[Chunk], Tensor]:
        """The chunks, and the order that puts their outputs back. Made once, on the device."""
        layout = self.tower.layout
        # A packed chunk is one sequence, so its attention is quadratic in this.
        budget = 8192 if self.device.type == "cuda" else 320 if layout == "packed" else 768
        order = sorted(range(len(self.tokens)), key=lambda i: len(self.tokens[i]))
        costs = [self._cost(i) for i in order]
        pieces = -(-sum(costs) // budget)
        piece = (np.cumsum(costs) - 1) * pieces // sum(costs)
        first_word = [0, *accumulate(self.sizes)]
        groups = np.split(np.array(order), np.flatnonzero(np.diff(piece)) + 1)
        return [self._chunk(rows, first_word) for rows in groups], self._tensor(np.argsort(order))

    def _cost(self, row: int) -> int:
        length = len(self.tokens[row])
        return {"packed": length - self.shared, "trimmed": length, "full": self.tower.limit}[
            self.tower.layout
        ]

    def _chunk(self, rows: np.ndarray, first_word: list[int]) -> Chunk:
        lengths = np.array([len(self.tokens[i]) for i in rows])
        if self.tower.pad:
            ids = self.tower.pad([self.texts[i] for i in rows]).numpy()
        else:
            ids = np.array([(self.tokens[i] + [0] * lengths.max())[: lengths.max()] for i in rows])
        slot = np.full_like(ids, -1)
        for row, i in enumerate(rows):
            slot[row, slice(*self.spans[i])] = range(first_word[i], first_word[i + 1])
        real = np.arange(ids.shape[1]) < lengths[:, None]
        kept = real.copy()
        kept[1:, : self.shared] = False
        packed, ends = np.flatnonzero(kept), kept.sum(1).cumsum() - 1
        return Chunk(self.shared, *map(self._tensor, (ids, real, slot, packed, ends)))

    def encode(
        self,
        words: Tensor | None = None,
        context: Tensor | None = None,
        deep: Sequence[Tensor] = (),
    ) -> Tensor:
        """Unit embeddings (names, d).

        `words` stands for the names' tokens, and `context` for the first tokens of the template.
        `deep[j]` overwrites the hidden states at those positions before block j + 1.
        """
        chunks, order = self._plan
        room = KEPT_ACTIVATIONS.get(self.device.type, KEPT_ACTIVATIONS["cpu"])
        learning = torch.is_grad_enabled() and (words is not None or context is not None)
        outputs = []
        for chunk in chunks:
            tokens = len(chunk.packed) if self.tower.layout == "packed" else chunk.ids.numel()
            room -= tokens * self.tower.table.embedding_dim
            run = partial(self._run, chunk, words, context, deep)
            outputs.append(checkpoint(run, use_reentrant=False) if learning and room < 0 else run())
        return F.normalize(torch.cat(outputs).float(), dim=-1)[order]

    def _run(
        self, chunk: Chunk, words: Tensor | None, context: Tensor | None, deep: Sequence[Tensor]
    ) -> Tensor:
        x = self.tower.table.weight[chunk.ids]  # (n, L, w)
        if words is not None:
            x = torch.where(
                chunk.slot[..., None] < 0, x, F.embedding(chunk.slot.clamp(min=0), words)
            )
        if context is not None:
            x = overwrite(x, context, self.lead)
        with ExitStack() as stack, mixed_precision(self.device):
            for block, rows in zip((self.tower.blocks or [])[1:], deep, strict=False):
                stack.enter_context(overwrite_input(block, rows, self.lead))
            return self.tower.forward(chunk, x)


def overwrite(x: Tensor, rows: Tensor, start: int) -> Tensor:
    """Sequences (n, L, w) with `rows` (b, w) in place of their b tokens from `start` on."""
    start %= x.shape[1]
    middle = rows.to(x.dtype).expand(len(x), -1, -1)
    return torch.cat([x[:, :start], middle, x[:, start + len(rows) :]], dim=1)


def overwrite_input(block: Any, rows: Tensor, start: int) -> Any:
    """A context in which a transformer block's input is overwritten in that way."""
    return block.register_forward_pre_hook(
        lambda _, inputs: (overwrite(inputs[0], rows, start), *inputs[1:])
    )
