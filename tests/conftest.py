import json
import os
from functools import cache
from pathlib import Path

import open_clip
import pytest
import torch
import transformers
from safetensors.torch import save_file

from vocablab.data.miniature import miniature
from vocabscale import load_backbone
from vocabscale.backbones.image import image_features
from vocabscale.backbones.models import PINNED, SIGLIP
from vocabscale.backbones.stitched import MINILM
from vocabscale.methods.problem import Problem
from vocabtool.cli import main
from vocabtool.files.images import find_images

VISION = {"image_size": 32, "patch_size": 8, "width": 48, "head_width": 16, "layers": 3}
TEXT = {"width": 40, "heads": 2, "layers": 3}
TOWERS = {
    "native": {},
    "custom": {"custom_text": True, "text_cfg": TEXT | {"proj_bias": True}},
    "siglip": {
        "custom_text": True,
        "init_logit_bias": -10,
        "text_cfg": TEXT | {"no_causal_mask": True, "pool_type": "last", "context_length": 32},
    },
    "bert": {
        "text_cfg": {
            "hf_model_name": MINILM,
            "hf_tokenizer_name": MINILM,
            "hf_pooler_type": "mean_pooler",
            "hf_model_pretrained": False,
            "context_length": 24,
        },
        "custom_text": True,
    },
    "resnet": {"vision_cfg": {"image_size": 32, "layers": [1, 1, 1, 1], "width": 8}},
}
CLASSES = ["red_apple", "Granny-Smith", "blue jay"]
OPEN = [
    "cherry",
    "lime",
    "kite (bird of prey)",
    "sky",
    "fire engine",
    "frog",
    "plum",
    "red apple pie",
]


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_one_thread(tmp_path_factory):
    torch.set_num_threads(1)  # as in `make test`, where two test files run side by side
    os.environ["VOCABSCALE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["VOCABSCALE_RESULTS"] = str(tmp_path_factory.mktemp("results"))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Makes a real open_clip model with random weights, and gives its name and the model."""

    @cache
    def make(kind="native", seed=0):
        folder = tmp_path_factory.mktemp(kind)
        config = {"embed_dim": 32, "vision_cfg": VISION, "text_cfg": TEXT} | TOWERS[kind]
        (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
        if kind == "bert":
            open_clip.tokenizer.HFTokenizer(MINILM).save_pretrained(folder)
        torch.manual_seed(seed)
        model = open_clip.create_model(f"local-dir:{folder}").eval().requires_grad_(False)
        save_file(model.state_dict(), folder / "open_clip_model.safetensors")
        return f"local-dir:{folder}", model

    return make


@pytest.fixture(scope="session")
def tiny_hub(tmp_path_factory):
    """The same for transformers' `siglip` and `clip`, with their real tokenisers."""

    @cache
    def make(kind="siglip"):
        folder = tmp_path_factory.mktemp(kind)
        tower = {"hidden_size": 32, "intermediate_size": 64}
        tower |= {"num_hidden_layers": 3, "num_attention_heads": 2}
        config = {
            "text_config": tower,
            "vision_config": tower | {"image_size": 32, "patch_size": 8},
        }
        torch.manual_seed(0)
        if kind == "siglip":
            model = transformers.SiglipModel(transformers.SiglipConfig(**config))
            model.logit_scale.data.fill_(3.0)
            tokenizer = transformers.AutoTokenizer.from_pretrained(SIGLIP, revision=PINNED[SIGLIP])
            processor = transformers.SiglipImageProcessor(size={"height": 32, "width": 32})
        else:
            model = transformers.CLIPModel(transformers.CLIPConfig(**config, projection_dim=24))
            bpe = open_clip.SimpleTokenizer()
            spelling = {"<start_of_text>": "<|startoftext|>", "<end_of_text>": "<|endoftext|>"}
            vocab = {spelling.get(token, token): i for token, i in bpe.encoder.items()}
            tokenizer = transformers.CLIPTokenizer(vocab=vocab, merges=list(bpe.bpe_ranks))
            processor = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
        for part in (model, tokenizer, processor):
            part.save_pretrained(folder)
        return str(folder), model.eval().requires_grad_(False)

    return make


@pytest.fixture(scope="session")
def siglip():
    """The real default model."""
    return load_backbone(SIGLIP, "cpu")


@pytest.fixture(scope="session")
def clip(tiny):
    return load_backbone(tiny()[0], "cpu")


@pytest.fixture(scope="session")
def stitched():
    return load_backbone("stitched-vit", "cpu")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return miniature(tmp_path_factory.mktemp("photos"), CLASSES, 8)


@pytest.fixture(scope="session")
def make_problem(photos):
    def make(backbone, shots=8):
        files = [file for name in CLASSES for file in find_images(photos / name)[:shots]]
        feature, anchor = (x.to(backbone.device) for x in image_features(backbone.vision, files))
        label = torch.arange(3, device=backbone.device).repeat_interleave(shots)
        names = ["red apple", "granny smith", "blue jay", *OPEN]
        return Problem(
            backbone,
            names,
            backbone.encode_names(names),
            3,
            feature,
            label,
            anchor,
            files,
            scale=backbone.scale,
        )

    return make


@pytest.fixture(scope="session")
def problem(make_problem, clip):
    return make_problem(clip)


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its standard output."""

    def run(*arguments):
        capsys.readouterr()
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="session")
def source_data():
    folder = Path(os.environ.get("VOCABSCALE_DATA") or Path(__file__).parents[2] / "shared/data")
    if not folder.is_dir():
        pytest.skip("the source images are absent; set VOCABSCALE_DATA")
    return folder
