"""A frozen text encoder, and prompts whose name and context tokens can be replaced by learned rows.

`Prompts.encode` is differentiable in the context (CoOp), in the name (SVFT, GTMA) and in deep
prompts (MaPLe), and without them it equals the model's own encoder.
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

from vocabscale.backbones.device import autocast, host
from vocabscale.backbones.templates import TEMPLATE, checked
from vocabscale.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Chunking:
    """How prompts are cut up for one device. No result depends on it, beyond rounding."""

    tokens: int  # in a chunk
    packed_tokens: int  # in a packed chunk, whose attention and mask are quadratic in this
    kept: int  # tokens x width whose activations are kept for the backward pass; 1 kB each
    rows_step: int = 1  # a chunk's prompts are padded to a multiple of this
    packed_step: int = 1  # and a packed chunk's tokens to a multiple of this

    @staticmethod
    def of(device: torch.device) -> "Chunking":
        if device.type == "cpu":
            return Chunking(tokens=768, packed_tokens=200, kept=2_500_000)
        if device.type == "cuda":
            return Chunking.of_card(torch.cuda.get_device_properties(device).total_memory / 1e9)
        return Chunking.of_card(8)

    @staticmethod
    def of_card(gigabytes: float) -> "Chunking":
        """A GPU pays for each kernel that is launched, and may prepare kernels for each shape."""
        return Chunking(
            tokens=round(400 * gigabytes),
            packed_tokens=2048,
            kept=round(400_000 * gigabytes),
            rows_step=16,
            packed_step=256,
        )


@dataclass(frozen=True, kw_only=True)
class Chunk:
    """Prompts of about one length, which go through a text tower together."""

    rows: Tensor  # their numbers among all prompts; of the n rows below, any further are padding
    shared: int  # how many leading tokens all prompts have in common
    ids: Tensor  # (n, L), padded
    real: Tensor  # (n, L), False at padding
    slot: Tensor  # (n, L), the row of `words` that stands here, or -1
    packed: Tensor  # flat positions of the shared tokens once, then of each prompt's other tokens
    ends: Tensor  # (n,), where each prompt ends in `packed`


@dataclass(frozen=True, kw_only=True)
class TextTower:
    """A frozen text encoder.

    `tokenize` adds the special tokens, and neither pads nor truncates. `forward` takes a chunk and
    its token embeddings (n, L, w). `layout` is the cheapest one that is exact for this tower:
    prompts packed behind their shared tokens, trimmed to the longest, or as `pad` gives their ids.
    """

    table: nn.Embedding
    limit: int
    tokenize: Callable[[str], list[int]]
    forward: Callable[[Chunk, Tensor], Tensor]
    layout: Literal["packed", "trimmed", "full"]
    pad: Callable[[list[str]], Any] | None = None
    blocks: nn.ModuleList | None = None
    precision: str = "fp32"

    @property
    def device(self) -> torch.device:
        return self.table.weight.device

    @property
    def token_length(self) -> float:
        """The mean length of a token embedding, which sets the scale of a step on tokens."""
        return float(self.table.weight.norm(dim=1).mean())


class Prompts:
    """One tokenised prompt for each name.

    A prompt is [start] context name suffix [end]; a tokeniser may lack any but the name.
    """

    def __init__(self, tower: TextTower, names: Sequence[str], template: str = TEMPLATE) -> None:
        checked(template)
        self.tower, self.chunking = tower, Chunking.of(tower.device)
        self.texts = [template.replace("{}", name) for name in names]
        self.ids = [tower.tokenize(text) for text in self.texts]
        # The name is what differs from two reference prompts. Searching for its tokens would
        # fail where punctuation fuses with the template's, as in ").".
        cat, dog = (tower.tokenize(template.replace("{}", name)) for name in ("cat", "dog"))
        bare_cat, bare_dog = tower.tokenize("cat"), tower.tokenize("dog")
        before = cat[: _common(cat, dog)]
        after = cat[::-1][: _common(cat[::-1], dog[::-1])]
        special = set(bare_cat) & set(bare_dog)
        self.lead = _common(bare_cat, bare_dog)  # start tokens
        self.spans = []
        for name, ids in zip(names, self.ids, strict=True):
            start, stop = _common(ids, before), len(ids) - _common(ids[::-1], after)
            if len(ids) > tower.limit:
                raise InputError(
                    f"The name {name[:80]!r} makes a prompt of {len(ids)} tokens; "
                    f"this backbone reads {tower.limit}. Shorten it."
                )
            if start >= stop or special.intersection(ids[start:stop]):
                raise InputError(
                    f"The name {name!r} is empty to this backbone, or holds a reserved token."
                )
            self.spans.append((start, stop))
        self.sizes = [stop - start for start, stop in self.spans]  # each name's tokens
        self.shared = min(start for start, _ in self.spans)

    def _rows(self, ids: list[int]) -> Tensor:
        index = self._tensor(np.array(ids, np.int64))
        return self.tower.table.weight[index].to(host(self.tower.device))

    @property
    def words(self) -> Tensor:
        """The names' token embeddings, one name after another: (sum of `sizes`, w)."""
        prompts = zip(self.ids, self.spans, strict=True)
        return self._rows([i for ids, (start, stop) in prompts for i in ids[start:stop]])

    @property
    def context(self) -> Tensor:
        """The embeddings of the template's tokens before the name: (M, w)."""
        return self._rows(self.ids[0][self.lead : self.shared])

    @cached_property
    def chunks(self) -> list[Chunk]:
        """Chunks of about equal cost, with prompts of similar length together."""
        layout = self.tower.layout
        budget = self.chunking.packed_tokens if layout == "packed" else self.chunking.tokens
        lengths = np.array([len(ids) for ids in self.ids])
        order = lengths.argsort(kind="stable")
        costs = lengths[order] - (self.shared if layout == "packed" else 0)
        if layout == "full":
            costs[:] = self.tower.limit
        pieces = -(-costs.sum() // budget)
        piece = (costs.cumsum() - 1) * pieces // costs.sum()
        first_word = [0, *accumulate(self.sizes)]
        parts = np.split(order, np.flatnonzero(np.diff(piece)) + 1)
        return [self._chunk(rows, first_word) for rows in parts]

    def _chunk(self, rows: np.ndarray, first_word: list[int]) -> Chunk:
        filled = np.pad(rows, (0, -len(rows) % self.chunking.rows_step), "edge")
        lengths = np.array([len(self.ids[i]) for i in filled])
        if self.tower.pad:
            ids = np.asarray(self.tower.pad([self.texts[i] for i in filled]))
        else:
            longest = lengths.max()
            ids = np.array([self.ids[i] + [0] * (longest - len(self.ids[i])) for i in filled])
        real, slot = np.arange(ids.shape[1]) < lengths[:, None], np.full_like(ids, -1)
        for row, i in enumerate(rows):
            slot[row, slice(*self.spans[i])] = range(first_word[i], first_word[i + 1])
        kept = real.copy()
        kept[1:, : self.shared] = False
        kept[len(rows) :] = False
        packed = np.flatnonzero(kept)
        return Chunk(
            rows=self._tensor(rows),
            shared=self.shared,
            ids=self._tensor(ids),
            real=self._tensor(real),
            slot=self._tensor(slot),
            packed=self._tensor(np.pad(packed, (0, -len(packed) % self.chunking.packed_step))),
            ends=self._tensor(kept.sum(1).cumsum() - 1),
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        device = self.tower.device
        return torch.from_numpy(array).to(device, non_blocking=device.type == "cuda")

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
        room = self.chunking.kept
        learning = torch.is_grad_enabled() and (words is not None or context is not None)
        outputs = []
        for chunk in self.chunks:
            tokens = len(chunk.packed) if self.tower.layout == "packed" else chunk.ids.numel()
            room -= tokens * self.tower.table.embedding_dim
            run = partial(self.run, chunk, words, context, deep)
            outputs.append(checkpoint(run, use_reentrant=False) if learning and room < 0 else run())
        order = torch.cat([chunk.rows for chunk in self.chunks]).argsort()
        return torch.cat(outputs)[order].to(host(self.tower.device))

    def run(
        self,
        chunk: Chunk,
        words: Tensor | None,
        context: Tensor | None = None,
        deep: Sequence[Tensor] = (),
    ) -> Tensor:
        """One chunk's unit embeddings."""
        x, lead = self.tower.table.weight[chunk.ids], self.lead  # (n, L, w)
        if words is not None:
            learned = F.embedding(chunk.slot.clamp(min=0), words.to(x))
            x = torch.where(chunk.slot[..., None] < 0, x, learned)
        if context is not None:
            x = overwrite(x, context, lead)
        with ExitStack() as hooks, autocast(x.device, self.tower.precision):
            for block, rows in zip((self.tower.blocks or [])[1:], deep, strict=False):
                hooks.enter_context(overwrite_input(block, rows, lead))
            output = self.tower.forward(chunk, x)
        return F.normalize(output[: len(chunk.rows)].float(), dim=-1)


def _common(first: Any, second: Any) -> int:
    return len(commonprefix([first, second]))


def overwrite(x: Tensor, rows: Tensor, start: int) -> Tensor:
    """Sequences (n, L, w) with `rows` (b, w) in place of their b tokens from `start` on."""
    start %= x.shape[1]
    middle = rows.to(x).expand(len(x), -1, -1)
    return torch.cat([x[:, :start], middle, x[:, start + len(rows) :]], dim=1)


def overwrite_input(block: Any, rows: Tensor, start: int) -> Any:
    """A context in which a transformer block's input is overwritten in that way."""
    return block.register_forward_pre_hook(
        lambda _, inputs: (overwrite(inputs[0], rows, start), *inputs[1:])
    )
