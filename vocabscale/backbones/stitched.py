"""Stitched backbones: an ImageNet classifier joined to a sentence encoder, with no images.

An affine map, fitted by ridge regression, takes the sentence embedding of each ImageNet prompt to
the unit row of the classifier's head for that class. Any other name then has a weight vector too.
They are kept so that classifiers saved with one still open.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import timm
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision import transforms
from transformers import AutoModel, AutoModelForImageClassification, AutoTokenizer

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.device import host
from vocabscale.backbones.image import ImageTower
from vocabscale.backbones.text import Chunk, Prompts, TextTower
from vocabscale.words import synsets

MINILM, MPNET = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"
VIT = "google/vit-base-patch16-224"
STITCHED = {
    "stitched-vit": (VIT, MINILM),
    "stitched-vit-mpnet": (VIT, MPNET),
    "stitched-resnet50": ("resnet50.a1_in1k", MINILM),
    "stitched-resnet18": ("resnet18.a1_in1k", MINILM),
}
RIDGE = 0.2
SCALE = 20.0
TOKEN_LIMIT = 128  # the longest text that the sentence encoders were trained on


def load_stitched(name: str, device: torch.device, precision: str) -> Backbone:
    classifier, encoder = STITCHED[name]

    @cache
    def pretrained() -> tuple[ImageTower, Tensor]:
        return (vit if classifier == VIT else resnet)(classifier)

    def vision() -> ImageTower:
        tower, _ = pretrained()
        tower.module.to(device).eval().requires_grad_(False)
        return tower

    def text() -> TextTower:
        sentences = sentence_tower(encoder, device)
        weight, bias = (x.to(device) for x in _ridge(sentences, pretrained()[1]))  # in fp32
        return replace(sentences, forward=lambda *x: sentences.forward(*x) @ weight + bias)

    return Backbone(
        name=name,
        identity=name,
        device=host(device),
        precision=precision,
        make_scale=lambda: SCALE,
        make_vision=vision,
        make_text=text,
    )


def _ridge(sentences: TextTower, head: Tensor) -> tuple[Tensor, Tensor]:
    pairs = [(row, lemma) for row, lemmas in enumerate(synsets("imagenet")) for lemma in lemmas]
    x = Prompts(sentences, [lemma for _, lemma in pairs]).encode().double()
    y = F.normalize(head.to(x.device), dim=-1)[[row for row, _ in pairs]].double()
    centred = x - x.mean(0)
    gram = centred.T @ centred + RIDGE * torch.eye(x.shape[1], device=x.device)
    weight = torch.linalg.solve(gram, centred.T @ y)
    return weight.float(), (y.mean(0) - x.mean(0) @ weight).float()


def vit(repository: str) -> tuple[ImageTower, Tensor]:
    """A Hugging Face ViT, read after its final norm, and the rows of its head."""
    model: Any = AutoModelForImageClassification.from_pretrained(repository)
    crop = [transforms.Resize(224), transforms.CenterCrop(224)]
    preprocess = transforms.Compose([*crop, transforms.ToTensor(), transforms.Normalize(0.5, 0.5)])

    def forward(pixels: Tensor) -> tuple[Tensor, Tensor]:
        tokens = model.vit(pixels).last_hidden_state
        return tokens[:, 0], tokens[:, 1:]

    steps = "bilinear resize to 224, centre crop, mean 0.5, std 0.5"
    tower = ImageTower(model.vit, preprocess, steps, forward, width=model.config.hidden_size)
    return tower, model.classifier.weight.detach()


def resnet(name: str) -> tuple[ImageTower, Tensor]:
    """A timm ResNet, whose patches are its last feature map, and the rows of its head."""
    model: Any = timm.create_model(name, pretrained=True)
    config = timm.data.resolve_model_data_config(model)

    def forward(pixels: Tensor) -> tuple[Tensor, Tensor]:
        patches = model.forward_features(pixels).flatten(2).transpose(1, 2)
        return patches.mean(1), patches

    tower = ImageTower(model, timm.data.create_transform(**config), str(config), forward)
    return tower, model.fc.weight.detach()


def sentence_tower(repository: str, device: torch.device) -> TextTower:
    tokenizer = AutoTokenizer.from_pretrained(repository)
    model: Any = AutoModel.from_pretrained(repository, add_pooling_layer=False)
    model.to(device).eval().requires_grad_(False)

    def forward(chunk: Chunk, x: Tensor) -> Tensor:
        hidden = model(inputs_embeds=x, attention_mask=chunk.real).last_hidden_state
        return F.normalize((hidden * chunk.real[..., None]).sum(1), dim=-1)

    return TextTower(
        table=model.get_input_embeddings(),
        limit=TOKEN_LIMIT,
        tokenize=partial(tokenizer.encode, verbose=False),
        forward=forward,
        layout="trimmed",
    )
