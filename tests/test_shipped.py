import numpy as np
import pytest
import torch
import torch.nn.functional as F

from vocablab.data import suite
from vocablab.data.datasets import loaded
from vocablab.data.sources import shipped
from vocablab.data.splits import wordnet_names
from vocabscale.backbones.image import image_features
from vocabscale.backbones.models import CLIP, CLIP_B32, PINNED, SIGLIP
from vocabscale.backbones.names import prompt_words
from vocabscale.backbones.templates import TEMPLATE
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.images import find_images

FILES = [(model, name) for model in suite.ALL for name in suite.SUITE]
FILES += [(CLIP, "pets"), (CLIP, "cars")]


@pytest.mark.parametrize(("model", "name"), [*FILES, (CLIP_B32, "cifar100")])
def test_encoding_again_gives_the_shipped_rows(source_data, model, name):
    data, backbone = Embeddings.load(shipped(name, model)), loaded(model, "cpu")
    assert (data.backbone, data.revision) == (model, PINNED[model])
    shot = image_features(backbone.vision, find_images(source_data / name / "train")[-1:])
    pairs = list(zip(shot, (data.train_image, data.train_anchor), strict=True))
    if len(tests := find_images(source_data / name / "test")) == len(data.image):
        pairs.append((backbone.encode_images(tests[-1:]), data.image))
    words = prompt_words(backbone, data.names[-1:])
    pairs.append((backbone.encode_names(words, data.template or TEMPLATE), data.text))
    in_fp32 = "openai" in model or model == SIGLIP and name in ("cifar100", "birds150")
    for fresh, stored in pairs:
        error = np.linalg.norm(fresh[0].numpy() - stored[-1]) / fresh.norm()
        assert error < (0.06 if in_fp32 else 0.09)  # all are stored in 8 bits


def test_siglip_gives_the_rows_that_transformers_gave_elsewhere(source_data, siglip):
    theirs = Embeddings.load(source_data / "siglip/cifar100.npz")
    photos = find_images(source_data / "cifar100/test" / theirs.names[0])[:2]
    pairs = [(image_features(siglip.vision, photos)[0], theirs.image[:2])]
    pairs.append((siglip.encode_names(prompt_words(siglip, theirs.names[:3])), theirs.text[:3]))
    for ours, expected in pairs:
        assert F.cosine_similarity(ours, torch.tensor(expected)).min() > 0.9999


@pytest.mark.parametrize("model", suite.ALL)
def test_the_shipped_list_has_its_names_and_their_embeddings(model):
    backbone, data = loaded(model, "cpu"), Embeddings.load(shipped("wordnet", model), images=False)
    assert data.names == list(wordnet_names())
    step = len(data.names) // 4
    fresh = backbone.encode_names(prompt_words(backbone, data.names[::step]))
    assert F.cosine_similarity(torch.from_numpy(data.text[::step]), fresh).min() > 0.997
