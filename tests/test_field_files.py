"""The files in which research on CLIP shares its splits, names and prompts."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from serving import blotted

import vocabscale
from vocablab.data.sources import shipped
from vocabscale import Classifier, InputError
from vocabscale.backbones.models import CLIP
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.folders import list_names, read_folder

CLASSES = ["heron", "otter"]


@pytest.mark.parametrize("given", [False, True], ids=["found", "given"])
def test_coops_split_gives_the_classes_and_the_splits(tmp_path, given):
    blotted(tmp_path / "images", ["a", "b"], 4)
    rows = {"train": [0, 1], "val": [2], "test": [3]}
    split = {
        role: [[f"{f}/{i}.png", n, CLASSES[n]] for n, f in enumerate("ab") for i in rows[role]]
        for role in rows
    }
    (file := tmp_path / "split_zhou_Mine.json").write_text(json.dumps(split, indent=4))
    test, train = read_folder(vocabscale.Photos(tmp_path / "images", file) if given else tmp_path)
    assert train["otter"] == [tmp_path / "images/b/0.png", tmp_path / "images/b/1.png"]
    assert test == {
        name: [tmp_path / f"images/{f}/3.png"] for name, f in zip(CLASSES, "ab", strict=True)
    }


@pytest.mark.parametrize("name", ["validation", "Validation", "valid", "evaluation", "testing"])
def test_a_split_may_be_spelled_out(tmp_path, name):
    blotted(tmp_path / "train", CLASSES, 3)
    blotted(tmp_path / name, CLASSES, 2)
    assert [(row["images"], row["test_images"]) for row in list_names(tmp_path)] == [(3, 2)] * 2


def test_two_folders_of_one_name_are_both_named_and_the_remedy_works(tiny, tmp_path):
    photos = blotted(tmp_path / "photos", ["n02012849", "n03773504", "n04008634"], 2)
    names = tmp_path / "classnames.txt"
    names.write_text(
        "n02012849 crane bird\nn03773504 missile\nn04008634 missile\nn03710637 maillot\n"
    )
    with pytest.raises(InputError, match="'n03773504' and 'n04008634' both.*edit its line"):
        vocabscale.tune(photos, backbone=tiny()[0], rename=names)
    names.write_text(names.read_text().replace("4 missile\nn037", "4 projectile\nn037"))
    tuned = vocabscale.tune(photos, backbone=tiny()[0], rename=names)
    assert tuned.settings["words"] == ["crane bird", "missile", "projectile"]


@pytest.mark.parametrize("text", ["id,name\n1,\n2,\n", "id,name,group\n1,,bird\n2,,fish\n"])
def test_an_empty_column_of_names_is_called_that(tmp_path, text):
    (file := tmp_path / "names.csv").write_text(text)
    with pytest.raises(InputError, match="column of names (that )?is empty"):
        list_names(file)


def test_whole_prompts_are_used_recorded_and_kept(cli, tiny, clip, tmp_path):
    prompts = {name: [f"A {name} from close by.", f"The outline of a {name}."] for name in CLASSES}
    (file := tmp_path / "cupl.json").write_text(json.dumps(prompts))
    photos, options = blotted(tmp_path / "photos", CLASSES, 3), ("--backbone", tiny()[0])
    cli("encode", photos, *options, "--template", file, "--out", npz := tmp_path / "e.npz")
    cli("tune", npz, "--method", "zero-shot", "--out", tmp_path / "model")
    saved = Classifier.load(tmp_path / "model")
    assert Embeddings.load(npz).template == saved.settings["template"] == prompts
    mean = clip.encode_names(prompts["otter"], "{}").mean(0)
    torch.testing.assert_close(saved.scorer.weights[1], mean / mean.norm())
    blotted(photos, ["robin"], 1)
    with pytest.raises(SystemExit, match="none for the classes .'robin'"):
        cli("tune", photos, *options, "--template", file, "--out", tmp_path / "other")


def test_a_repeated_template_is_an_ensemble(cli, tiny, clip, tmp_path):
    flags = "--template", "a {}.", "--template", "{} art", "--method", "zero-shot"
    photos = blotted(tmp_path / "photos", CLASSES, 2)
    cli("tune", photos, "--backbone", tiny()[0], *flags, "--out", tmp_path / "model")
    expected = clip.encode_names(CLASSES, ["a {}.", "{} art"])
    torch.testing.assert_close(Classifier.load(tmp_path / "model").scorer.weights, expected)
    with pytest.raises(InputError, match="cannot take several templates"):
        vocabscale.tune(photos, backbone=tiny()[0], template=["a {}.", "{} art"], method="svft")


def test_a_template_for_an_embeddings_file_is_applied_or_refused():
    data, backbone = (
        Embeddings.load(shipped("eurosat", CLIP)),
        vocabscale.load_backbone(CLIP, "cpu"),
    )
    scores = []
    for template in (data.template, "a photo of a {}."):
        text = backbone.encode_names(data.names, template).numpy()
        report = vocabscale.tune(data, method="zero-shot", template=template).report
        scores.append(100 * np.mean((data.image @ text.T).argmax(1) == data.label))
        assert report["tuned"]["acc_c"] == pytest.approx(scores[-1], abs=0.5)
    assert abs(scores[0] - scores[1]) > 2
    with pytest.raises(InputError, match="--backbone"):
        vocabscale.tune(replace(data, backbone=None), template="a photo of a {}.")
