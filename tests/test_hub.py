"""transformers' SigLIP and CLIP, against that library's own output."""

import logging
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file, save_file

from vocablab.data.sources import shipped
from vocablab.rivals import coop as coop_module
from vocablab.rivals.names import tune_names
from vocabscale import InputError, load_backbone
from vocabscale.backbones import hub
from vocabscale.backbones.image import image_features, pixels
from vocabscale.backbones.models import PINNED, SIGLIP, SIGLIP2
from vocabscale.backbones.names import open_names, prompt_words
from vocabscale.backbones.text import Prompts
from vocabscale.methods.descent import Recipe, learnable
from vocabscale.methods.svft import svft
from vocabtool.files.embeddings import Embeddings

NAMES = ["cat", "kite (bird of prey)", "no. 42 bus!", "crème brûlée", "x", "Black-capped tit"]
PICTURE = Image.effect_mandelbrot((90, 60), (-2, -1, 1, 1), 50).convert("RGB")


def own(name, model, names, **options):
    """The unit text and image features, as the library's documentation gets them."""
    processor = transformers.AutoProcessor.from_pretrained(name, **options)
    padding = "max_length" if model.config.model_type == "siglip" else True
    texts = [f"a photo of a {name}." for name in names]
    inputs = processor(text=texts, images=PICTURE, padding=padding, return_tensors="pt")
    out = model(**inputs)
    return out.text_embeds, out.image_embeds


@pytest.mark.parametrize("kind", ["siglip", "clip"])
def test_names_images_and_gradients_equal_the_librarys(tiny_hub, kind):
    name, model = tiny_hub(kind)
    backbone, names = load_backbone(name, "cpu"), NAMES * 5
    inputs = []
    table = model.text_model.embeddings.token_embedding
    with table.register_forward_hook(lambda *a: inputs.append(a[2].requires_grad_())):
        text, image = own(name, model, names)
    text[:, 0].sum().backward()
    torch.testing.assert_close(backbone.encode_names(names), text)
    torch.testing.assert_close(F.normalize(image_features(backbone.vision, [PICTURE])[0]), image)
    assert backbone.scale == pytest.approx(float(model.logit_scale.exp()))

    prompts = Prompts(backbone.text, names)
    spans = zip(inputs[0].grad, prompts.spans, strict=True)
    expected = torch.cat([row[start:stop] for row, (start, stop) in spans])
    words = learnable(prompts.words)
    prompts.encode(words)[:, 0].sum().backward()
    torch.testing.assert_close(words.grad, expected, atol=1e-4, rtol=1e-3)


def test_the_real_model_equals_the_librarys_and_learns(siglip, make_problem):
    revision = PINNED[SIGLIP]
    model = transformers.AutoModel.from_pretrained(SIGLIP, revision=revision)
    with torch.no_grad():
        text, image = own(SIGLIP, model, NAMES[1::2], revision=revision)
    feature, _ = image_features(siglip.vision, [PICTURE])
    assert siglip.revision == revision
    assert F.cosine_similarity(siglip.encode_names(NAMES[1::2]), text).min() > 0.99999
    assert F.cosine_similarity(feature, image) > 0.99999

    problem = make_problem(siglip, shots=1)
    untuned = svft(problem, Recipe(lr=0, epochs=1), k=0)
    torch.testing.assert_close(untuned.weights, problem.text, atol=1e-5, rtol=0)
    tuned = tune_names(problem, Recipe(lr=1e-3, epochs=1))
    before, after = (
        F.cross_entropy(scorer(problem.feature)[:, :3], problem.label)
        for scorer in (untuned, tuned)
    )
    assert after < before


def test_an_unknown_precision_names_the_two(tiny, monkeypatch):
    monkeypatch.setenv("VOCABSCALE_PRECISION", "int8")
    with pytest.raises(InputError, match="'int8'; use fp32 or bf16"):
        load_backbone(tiny()[0], "cpu")


def test_a_siglip_patch_is_what_the_head_makes_of_it_alone(tiny_hub):
    name, model = tiny_hub()
    vision = load_backbone(name, "cpu").vision
    batch = pixels(vision, [PICTURE])
    tokens = model.vision_model(batch).last_hidden_state[0]
    torch.testing.assert_close(vision(batch)[1][0], model.vision_model.head(tokens[:, None]))


def test_a_context_of_16_has_16_vectors_with_siglips_tokeniser(tiny_hub, make_problem, monkeypatch):
    shapes = []
    monkeypatch.setattr(coop_module, "learnable", lambda x: shapes.append(x.shape) or learnable(x))
    coop_module.coop(make_problem(load_backbone(tiny_hub()[0], "cpu")), Recipe(1e-3, 1), length=16)
    assert shapes == [(16, 32)]


def test_siglip_reads_hyphens_as_spaces_and_punctuation_as_nothing(tiny_hub, clip):
    backbone = load_backbone(tiny_hub()[0], "cpu")
    assert prompt_words(backbone, ["Black-capped_tit"]) == ["Black capped tit"]
    assert prompt_words(clip, ["Black-capped_tit"]) == ["Black-capped tit"]
    assert open_names(backbone, ["C++"], ["C#", "?!", "—?", "Java"]) == ["Java"]
    with pytest.raises(InputError, match="'Yahoo' and 'Yahoo!' are the same name"):
        open_names(backbone, ["Yahoo", "Yahoo!"], [])


def test_siglip_2_reads_lower_case_with_punctuation_also_from_a_folder(tmp_path):
    snapshot = Path(hf_hub_download(SIGLIP2, "config.json", revision=PINNED[SIGLIP2]))
    backbone = load_backbone(SIGLIP2, "cpu")
    data = Embeddings.load(shipped("birds150", SIGLIP2))
    names, stored = [data.names[0].upper(), "Black-capped Tit"], torch.tensor(data.text[:1])
    text = backbone.encode_names(prompt_words(backbone, names))
    assert F.cosine_similarity(text[:1], stored) > 0.998
    assert backbone.token_keys(["black capped tit"]) != backbone.token_keys(["black-capped tit"])

    copy = load_backbone(shutil.copytree(snapshot.parent, tmp_path / "model", copy_function=link))
    assert prompt_words(copy, names) == names
    torch.testing.assert_close(copy.encode_names(names), text)


def link(file, copy):
    Path(copy).symlink_to(Path(file).resolve())


def test_open_clips_siglip_gives_the_names_and_patches_of_transformers_copy(siglip):
    copy = load_backbone("timm/ViT-B-16-SigLIP", "cpu")
    names = ["black-eyed Susan", "crème brûlée", "C++"]
    assert open_names(copy, names, ["?", "otter"]) == ["otter"]
    words = prompt_words(copy, names)
    assert words == prompt_words(siglip, names)
    assert Prompts(copy.text, words).ids == Prompts(siglip.text, words).ids
    expected = siglip.encode_names(words)
    assert F.cosine_similarity(copy.encode_names(words), expected).min() > 0.9995
    features = (image_features(backbone.vision, [PICTURE]) for backbone in (copy, siglip))
    for ours, theirs in zip(*features, strict=True):  # the pooled feature, then GTMA's anchor
        assert F.cosine_similarity(ours, theirs) > 0.999
    assert copy.scale == pytest.approx(siglip.scale, rel=1e-4)


def test_a_name_that_is_too_long_is_refused_before_any_is_encoded(tiny_hub, monkeypatch):
    backbone = load_backbone(tiny_hub()[0], "cpu")
    monkeypatch.setattr(Prompts, "encode", lambda _: pytest.fail("a name was encoded"))
    names = [*(f"thing {i}" for i in range(5000)), "very " * 60 + "long"]
    with pytest.raises(InputError, match="'very very.*this backbone reads 64"):
        backbone.encode_names(names)
    with pytest.raises(InputError, match="'very very.*this backbone reads 64"):
        open_names(backbone, ["otter"], names)


def test_cached_names_load_no_tower_and_the_key_holds_all_that_matters(tiny_hub, monkeypatch):
    backbone = load_backbone(tiny_hub()[0], "cpu")
    text = backbone.encode_names(NAMES)
    without_tower = replace(backbone, make_text=lambda: pytest.fail("the tower was loaded"))
    assert torch.equal(without_tower.encode_names(NAMES[::-1]), text.flip(0))
    assert not torch.allclose(backbone.encode_names(NAMES, "art of a {}"), text)
    monkeypatch.setenv("VOCABSCALE_PRECISION", "bf16")
    rough = load_backbone(tiny_hub()[0], "cpu")
    assert not torch.equal(rough.encode_names(NAMES), text)
    assert not torch.equal(rough.encode_images([PICTURE]), backbone.encode_images([PICTURE]))


@pytest.mark.parametrize("fault", ["unwritable", "garbage", "cut short", "full"])
def test_a_faulty_cache_changes_no_result(tiny_hub, tmp_path, monkeypatch, caplog, fault):
    monkeypatch.setenv("VOCABSCALE_CACHE", str(tmp_path))
    backbone, file = load_backbone(tiny_hub()[0], "cpu"), tmp_path / "features-3.sqlite"
    names = [f"thing {i}" for i in range(200)]
    backbone.encode_names(names[:100])
    connect = sqlite3.connect

    def connect_to_a_full_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")
        return database

    if fault == "unwritable":
        monkeypatch.setenv("VOCABSCALE_CACHE", str(file / "cache"))
    elif fault == "full":
        monkeypatch.setattr(sqlite3, "connect", connect_to_a_full_disk)
    else:
        file.write_bytes(b"garbage" * 1000 if fault == "garbage" else file.read_bytes()[:10_000])
    monkeypatch.setattr(logging.getLogger("vocabscale"), "propagate", True)
    torch.testing.assert_close(backbone.encode_names(names), Prompts(backbone.text, names).encode())
    assert caplog.text.count("Working without the cache") == 1


def test_damage_inside_a_cached_value_is_noticed(tiny_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("VOCABSCALE_CACHE", str(tmp_path))
    backbone, file = load_backbone(tiny_hub()[0], "cpu"), tmp_path / "features-3.sqlite"
    expected = backbone.encode_names(NAMES)
    row = expected[2].numpy().tobytes()
    assert row in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(row, row[::-1]))
    torch.testing.assert_close(backbone.encode_names(NAMES), expected)


def test_changed_or_incomplete_weights_are_noticed(tiny_hub, tmp_path):
    folder = shutil.copytree(tiny_hub()[0], tmp_path / "model")
    before = load_backbone(folder, "cpu").encode_names(["cat"])
    weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    weights["text_model.head.bias"] += 1
    save_file(weights, folder / "model.safetensors")
    assert not torch.allclose(load_backbone(folder, "cpu").encode_names(["cat"]), before)
    del weights["text_model.head.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(InputError, match="incomplete.*text_model.head.weight"):
        load_backbone(folder, "cpu").encode_names(["cat"])


def test_a_failed_download_ends_on_a_whole_word_and_names_the_alternatives(monkeypatch):
    def fail(*_, **__):
        raise OSError("unreachable " * 100)

    monkeypatch.setattr(hub, "hf_hub_download", fail)
    with pytest.raises(InputError, match=r"Could not download.* unreachable \.\.\. .*local-dir"):
        load_backbone("someone/model")
