import shutil
from dataclasses import replace

import open_clip
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from transformers import AutoModel, AutoTokenizer

from vocabscale import InputError, load_backbone
from vocabscale.backbones.image import purify
from vocabscale.backbones.models import CLIP, CLIP_B32, PINNED, canonical
from vocabscale.backbones.stitched import MINILM, sentence_tower
from vocabscale.backbones.text import Chunking, Prompts
from vocabscale.methods.descent import learnable

NAMES = ["cat", "kite (bird of prey)", "no. 42 bus!", "crème brûlée", "大熊猫", "oak_tree"] * 20
LAYOUTS = {"native": "packed", "custom": "packed", "siglip": "full", "bert": "full"}


def own_text(name, model, prompts):
    return model.encode_text(open_clip.get_tokenizer(name)(prompts), normalize=True)


@pytest.mark.parametrize("kind", LAYOUTS)
def test_prompts_equal_the_models_own_encoder(tiny, kind):
    name, model = tiny(kind)
    backbone, names = load_backbone(name, "cpu"), NAMES[: 6 if kind == "bert" else None]
    assert backbone.text.layout == LAYOUTS[kind]
    expected = own_text(name, model, [f"a photo of a {n}." for n in names])
    prompts = Prompts(backbone.text, names)
    torch.testing.assert_close(backbone.encode_names(names), expected)
    torch.testing.assert_close(prompts.encode(prompts.words, prompts.context), expected)

    cats = Prompts(backbone.text, ["cat", "cat"])
    words = Prompts(backbone.text, ["dog", "fox"]).words
    context = Prompts(backbone.text, ["dog"], "my view of the {}.").context
    expected = own_text(name, model, ["my view of the dog.", "my view of the fox."])
    torch.testing.assert_close(cats.encode(words, context), expected)


@pytest.mark.parametrize("room", [0, 10**9], ids=["recomputed", "kept"])
def test_packed_gradients_equal_open_clips(tiny, clip, room):
    model, prompts = tiny()[1], Prompts(clip.text, NAMES)
    prompts.chunking = replace(prompts.chunking, kept=room)
    words, context = learnable(prompts.words), learnable(prompts.context)
    prompts.encode(words, context)[:, 0].sum().backward()
    ids = open_clip.tokenize(prompts.texts)
    x = learnable(model.token_embedding(ids))
    with model.token_embedding.register_forward_hook(lambda *_: x):
        model.encode_text(ids, normalize=True)[:, 0].sum().backward()
    expected = torch.cat([row[a:b] for row, (a, b) in zip(x.grad, prompts.spans, strict=True)])
    torch.testing.assert_close(words.grad, expected, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(context.grad, x.grad[:, 1:5].sum(0), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("template", ["a photo of a {}.", "{}"])
@pytest.mark.parametrize("kind", ["native", "custom", "siglip", "hub siglip", "hub clip"])
def test_a_gpus_padded_chunks_change_no_embedding_or_gradient(tiny, tiny_hub, kind, template):
    name, _ = tiny_hub(kind.removeprefix("hub ")) if "hub" in kind else tiny(kind)
    tower = load_backbone(name, "cpu").text
    names = [name for name in NAMES if name.isascii()][:70]
    plain, padded = Prompts(tower, names, template), Prompts(tower, names, template)
    padded.chunking = Chunking.of_card(80)
    (chunk,) = padded.chunks
    assert len(chunk.ids) == 80 and len(chunk.packed) % 256 == 0

    def results(prompts):
        words, context = learnable(prompts.words), learnable(prompts.context)
        text = prompts.encode(words, context, deep=[0.5 * context])
        text[:, 0].sum().backward()
        return text, words.grad, context.grad

    torch.testing.assert_close(results(padded), results(plain), atol=1e-3, rtol=1e-3)


def test_activations_past_the_budget_are_not_kept(clip):
    def kept(budget):
        prompts, sizes = Prompts(clip.text, NAMES * 3), []
        prompts.chunking = replace(prompts.chunking, kept=budget)
        with torch.autograd.graph.saved_tensors_hooks(
            lambda x: sizes.append(x.numel()), lambda _: None
        ):
            prompts.encode(context=learnable(prompts.context))
        return sum(sizes)

    assert kept(320 * 40) < kept(10**9) / 4


def test_the_sentence_tower_equals_the_models_own_mean_pooling():
    tower = sentence_tower(MINILM, torch.device("cpu"))
    prompts = Prompts(tower, NAMES[:6])
    batch = AutoTokenizer.from_pretrained(MINILM)(prompts.texts, padding=True, return_tensors="pt")
    hidden = AutoModel.from_pretrained(MINILM)(**batch).last_hidden_state.detach()
    expected = F.normalize((hidden * batch["attention_mask"][..., None]).sum(1))
    torch.testing.assert_close(prompts.encode(prompts.words, prompts.context), expected)


def test_image_features_equal_open_clips_and_patches_are_in_the_joint_space(tiny, clip):
    pixels = clip.vision.preprocess(Image.radial_gradient("L").convert("RGB"))[None]
    pooled, patches = clip.vision(pixels)
    visual = tiny()[1].visual
    tokens = visual.ln_post(visual.transformer(visual._embeds(pixels))) @ visual.proj
    torch.testing.assert_close(pooled, tiny()[1].encode_image(pixels))
    torch.testing.assert_close(patches, tokens[:, 1:])
    expected = F.scaled_dot_product_attention(pooled[:, None], patches, patches)[:, 0]
    torch.testing.assert_close(purify(pooled, patches), expected)


def test_backbones_are_frozen_and_in_eval_mode(clip, tiny_hub):
    for backbone in (clip, load_backbone(tiny_hub()[0], "cpu")):
        for module in (backbone.vision.module, *backbone.text.blocks, backbone.text.table):
            assert not any(layer.training for layer in module.modules())
            assert not any(weights.requires_grad for weights in module.parameters())
        assert torch.equal(backbone.encode_names(["cat"]), backbone.encode_names(["cat"]))
        assert backbone.encode_names([]).shape[0] == 0


def test_missing_weights_are_an_error(tiny, tmp_path):
    shutil.copy(tiny()[0].removeprefix("local-dir:") + "/open_clip_config.json", tmp_path)
    with pytest.raises(InputError, match="Could not download or load.*local-dir"):
        load_backbone(f"local-dir:{tmp_path}").encode_names(["cat"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ViT-B-16", "tags are .*laion400m_e32"),
        ("ViT-B-16/nope", "tags are"),
        ("siglip", "no such model"),
        ("./nowhere/model", "no such model or folder"),
    ],
)
def test_unknown_backbones_name_the_choices(name, message):
    with pytest.raises(InputError, match=f"Unknown backbone.*{message}.*local-dir"):
        load_backbone(name)


def test_a_failed_download_says_so(monkeypatch):
    def fail(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(open_clip, "create_model", fail)
    with pytest.raises(InputError, match="Could not download.*no network.*local-dir"):
        load_backbone("ViT-B-16/laion400m_e32").encode_names(["cat"])


@pytest.mark.parametrize(
    "spelling",
    ["ViT-B/16", "ViT-B-16/openai", CLIP, "hf-hub:timm/vit_base_patch16_clip_224.openai"],
)
def test_a_model_has_one_name(spelling):
    backbone = load_backbone(spelling, "cpu")
    assert (backbone.name, backbone.revision) == (CLIP, PINNED[CLIP])
    assert load_backbone(backbone) is backbone


def test_the_tag_decides_the_activation():
    assert canonical("ViT-B-16/laion400m_e32") == "ViT-B-16/laion400m_e32"
    assert canonical("ViT-B-16/metaclip_400m") == "ViT-B-16-quickgelu/metaclip_400m"


@pytest.mark.parametrize("name", [CLIP, CLIP_B32])
def test_openais_real_models_equal_open_clips(name):
    architecture = name.partition("/")[0]
    model, preprocess = open_clip.create_model_from_pretrained(architecture, "openai")
    picture = Image.effect_mandelbrot((300, 250), (-2, -1, 1, 1), 50).convert("RGB")
    with torch.no_grad():
        text = own_text(architecture, model, [f"a photo of a {n}." for n in NAMES[:6]])
        image = model.encode_image(preprocess(picture)[None])
    backbone = load_backbone(name, "cpu")
    torch.testing.assert_close(backbone.encode_names(NAMES[:6]), text, atol=1e-5, rtol=0)
    assert "vision" not in vars(backbone)
    torch.testing.assert_close(backbone.encode_images([picture]), image, atol=1e-4, rtol=0)
    assert backbone.scale == pytest.approx(100, abs=0.01)
    again = load_backbone(name, "cpu")
    assert again.encode_names(NAMES[:1]).shape == (1, 512) and again.scale == backbone.scale
    assert not {"text", "vision"} & vars(again).keys()  # the cache answered


def test_a_list_of_templates_and_a_map_of_prompts_give_unit_means(tiny, clip):
    def mean(*prompts):
        return F.normalize(own_text(*tiny(), list(prompts)).mean(0), dim=0)

    listed = clip.encode_names(["cat", "dog"], ["a {}.", "{} art"])
    torch.testing.assert_close(listed[1], mean("a dog.", "dog art"))
    mapped = clip.encode_names(["cat", "dog"], {"Cat": ["it purrs", "it has {whiskers}"]})
    torch.testing.assert_close(mapped[0], mean("it purrs", "it has {whiskers}"))
    torch.testing.assert_close(mapped[1], mean("a photo of a dog."))
    for template in ("no place", ["{}", "{} and {}"], [], {"cat": []}):
        with pytest.raises(InputError, match="emplate"):
            clip.encode_names(["cat"], template)


def test_of_several_checkpoints_none_is_taken_without_a_word(tiny, tmp_path):
    shutil.copy(tiny()[0].removeprefix("local-dir:") + "/open_clip_config.json", tmp_path)
    for epoch in (1, 2, 3):
        torch.save(tiny()[1].state_dict(), tmp_path / f"epoch_{epoch}.pth")
    with pytest.raises(InputError, match="epoch_1.pth, epoch_2.pth, epoch_3.pth"):
        load_backbone(tmp_path)


def test_a_fine_tuned_checkpoint_loads_as_in_open_clip(tmp_path):
    torch.manual_seed(0)
    model = open_clip.create_model("ViT-S-32-alt").eval().requires_grad_(False)
    weights = {f"module.{name}": value for name, value in model.state_dict().items()}
    torch.save({"epoch": 3, "state_dict": weights}, tmp_path / "epoch_3.pt")
    backbone = load_backbone(f"ViT-S-32-alt/{tmp_path}/epoch_3.pt", "cpu")
    expected = own_text("ViT-S-32-alt", model, ["a photo of a cat."])
    torch.testing.assert_close(backbone.encode_names(["cat"]), expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [("7" * 71, "'7777.*78 tokens"), ("", "empty"), ("a <end_of_text>", "reserved")],
)
def test_names_that_would_be_cut_are_refused(clip, name, message):
    assert clip.encode_names(["7" * 70]).shape == (1, 32)
    with pytest.raises(InputError, match=message):
        clip.encode_names(["cat", name])
