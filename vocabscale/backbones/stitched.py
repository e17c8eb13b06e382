"""Stitched backbones: an ImageNet classifier joined to a sentence encoder, with no images.

An affine map, fitted by ridge regression, takes the sentence embedding of each ImageNet prompt to
the unit row of the classifier's head for that class. Any other name then has a weight vector too.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.classifiers import resnet, vit
from vocabscale.backbones.text import Chunk, Prompts, TextTower
from vocabscale.backbones.vision import ImageTower
from vocabscale.data.wordnet import synsets

MINILM, MPNET = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"
VIT = partial(vit, "google/vit-base-patch16-224")
STITCHED: dict[str, tuple[Callable[[], tuple[ImageTower, Tensor]], str]] = {
    "stitched-vit": (VIT, MINILM),
    "stitched-vit-mpnet": (VIT, MPNET),
    "stitched-resnet50": (partial(resnet, "resnet50.a1_in1k"), MINILM),
    "stitched-resnet18": (partial(resnet, "resnet18.a1_in1k"), MINILM),
}
RIDGE = 0.2
SCALE = 20.0
TOKEN_LIMIT = 128  # the longest text that the sentence encoders were trained on


def load_stitched(name: str, device: torch.device) -> Backbone:
    load_classifier, repository = STITCHED[name]
    vision, head = load_classifier()
    vision.module.to(device).eval().requires_grad_(False)
    sentences = _sentence_tower(repository, device)
    return Backbone(name, device, SCALE, vision, partial(_stitch, sentences, head.to(device)))


def _sentence_tower(repository: str, device: torch.device) -> TextTower:
    tokenizer = AutoTokenizer.from_pretrained(repository)
    model: Any = AutoModel.from_pretrained(repository, add_pooling_layer=False)
    model.to(device).eval().requires_grad_(False)

    def tokenize(texts: list[str]) -> list[list[int]]:
        return tokenizer(texts, return_attention_mask=False, verbose=False)["input_ids"]

    def forward(chunk: Chunk, x: Tensor) -> Tensor:
        hidden = model(inputs_embeds=x, attention_mask=chunk.real).last_hidden_state
        return F.normalize((hidden * chunk.real[..., None]).sum(1), dim=-1)

    table = model.get_input_embeddings()
    return TextTower(table, TOKEN_LIMIT, tokenize, forward, "trimmed", blocks=model.encoder.layer)


def _stitch(sentences: TextTower, head: Tensor) -> TextTower:
    weight, bias = _ridge(sentences, head)
    return replace(sentences, forward=lambda chunk, x: sentences.forward(chunk, x) @ weight + bias)


def _ridge(sentences: TextTower, head: Tensor) -> tuple[Tensor, Tensor]:
    pairs = [(row, lemma) for row, lemmas in enumerate(synsets("imagenet-1k")) for lemma in lemmas]
    x = Prompts(sentences, [lemma for _, lemma in pairs]).encode().double()
    y = F.normalize(head, dim=-1)[[row for row, _ in pairs]].double()
    centred = x - x.mean(0)
    gram = centred.T @ centred + RIDGE * torch.eye(x.shape[1], device=x.device)
    weight = torch.linalg.solve(gram, centred.T @ y)
    return weight.float(), (y.mean(0) - x.mean(0) @ weight).float()
