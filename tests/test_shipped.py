import numpy as np
import pytest
import torch
import torch.nn.functional as F

from vocabscale import evaluate, load_backbone
from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.text import TEMPLATE
from vocabscale.data import shipped as shipped_module
from vocabscale.data.cache import image_features
from vocabscale.data.embeddings import Embeddings
from vocabscale.data.features import prompt_words
from vocabscale.data.images import find_images
from vocabscale.data.shipped import SHIPPED, name_embeddings, save_list, shipped
from vocabscale.lab.splits import SHIPPED_NAMES, wordnet_names
from vocabscale.methods.initialiser import one_token_nouns

FILES = sorted(SHIPPED.glob("*.npz"))
DATASETS = [file for file in FILES if not file.name.startswith("names-")]


def test_they_fit_in_60_megabytes_and_name_cifar_well_enough():
    assert len(FILES) == 17 and sum(file.stat().st_size for file in FILES) <= 60e6
    assert evaluate(shipped("cifar100", "stitched-vit"))["acc_universe"] >= 42
    real = evaluate(shipped("cifar100"))
    assert [real[k] for k in ("acc_c", "acc_e", "acc_s")] == pytest.approx([79.7, 72.6, 72], abs=3)


@pytest.mark.parametrize("file", DATASETS, ids=lambda file: file.stem)
def test_encoding_again_gives_the_shipped_rows(source_data, stitched, siglip, file):
    data, folder = Embeddings.load(file), source_data / file.name.split(".")[0]
    loaded = {backbone.name: backbone for backbone in (stitched, siglip)}
    backbone = loaded.get(data.backbone) or load_backbone(data.backbone, "cpu")
    last = find_images(folder / "test")[-1]
    assert data.names[data.label[-1]] == last.parent.name
    pairs = [(image_features(backbone.vision, [last])[0], data.image)]
    if data.train_image is not None:
        shot = image_features(backbone.vision, find_images(folder / "train")[-1:])
        pairs += zip(shot, (data.train_image, data.train_anchor), strict=True)
        pairs.append((backbone.encode_names(prompt_words(backbone, data.names[-1:])), data.text))
    in_int8 = backbone is siglip and folder.name not in ("cifar100", "birds150")
    for fresh, stored in pairs:
        error = np.linalg.norm(fresh[0].numpy() - stored[-1]) / fresh.norm()
        assert error < (0.09 if in_int8 else 0.04)  # cosines of 0.996 and 0.999


def test_siglip_gives_the_rows_that_transformers_gave_elsewhere(source_data, siglip):
    theirs = Embeddings.load(source_data / "siglip/cifar100.npz")
    photos = find_images(source_data / "cifar100/test" / theirs.names[0])[:2]
    pairs = [(image_features(siglip.vision, photos)[0], theirs.image[:2])]
    pairs.append((siglip.encode_names(prompt_words(siglip, theirs.names[:3])), theirs.text[:3]))
    for ours, expected in pairs:
        assert F.cosine_similarity(ours, torch.tensor(expected)).min() > 0.9999


def test_the_shipped_list_has_the_books_names_and_gtmas_nouns(siglip, monkeypatch):
    words = prompt_words(siglip, wordnet_names(SHIPPED_NAMES)) + one_token_nouns(siglip, TEMPLATE)
    fresh = siglip.encode_names(words[::2000])
    monkeypatch.delattr(Backbone, "encode_names")
    assert F.cosine_similarity(name_embeddings(siglip, words)[::2000], fresh).min() > 0.998


def test_a_listed_name_is_found_and_another_is_encoded(stitched, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped_module, "SHIPPED", tmp_path)
    save_list(shipped("names-animals", stitched.name), stitched, ["otter", "oak tree"])
    words = ["oak tree", "otter", "an unlisted thing"]
    cosines = F.cosine_similarity(name_embeddings(stitched, words), stitched.encode_names(words))
    assert 0.999 < cosines[:2].min() <= cosines[:2].max() < 0.999999 < cosines[2]
