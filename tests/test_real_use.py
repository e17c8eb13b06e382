"""The default classifier on a real model's embeddings, with photos as people really take them."""

import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from PIL import Image
from serving import blotted, world

import vocabscale
from vocablab.data.sources import shipped
from vocabscale import Classifier, InputError
from vocabscale.backbones.models import BACKBONE
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.images import find_images
from vocabtool.files.writing import as_text
from vocabtool.gated.copies import bursts


@cache
def dataset(name):
    return replace(Embeddings.load(shipped(name, BACKBONE)), train_anchor=None, group=None)


def drawn(name, seed, shots):
    """A dataset with training images for only `len(shots)` random classes, and those classes."""
    data = dataset(name)
    classes = np.random.default_rng(seed).choice(np.unique(data.label), len(shots), replace=False)
    pairs = zip(classes, shots, strict=True)
    rows = np.concatenate([np.flatnonzero(data.train_label == c)[:n] for c, n in pairs])
    chosen = replace(data, train_image=data.train_image[rows], train_label=data.train_label[rows])
    return chosen, classes


def in_bursts(data, frames=3):
    """Each training image several times, as far apart as crops of one photo are."""
    image = np.repeat(data.train_image, frames, 0)
    noise = np.random.default_rng(0).normal(0, 0.14 / image.shape[1] ** 0.5, image.shape)
    image = (image + noise * np.linalg.norm(image, axis=1, keepdims=True)).astype(np.float32)
    return replace(data, train_image=image, train_label=np.repeat(data.train_label, frames))


def test_the_default_gains_on_its_classes_and_spares_the_others():
    changes = []
    for name in ("butterflies100", "birds150", "flowers102", "dtd"):
        for seed in range(4):
            report = vocabscale.tune(drawn(name, seed, [8] * 8)[0]).report
            keys = ("acc_universe", "acc_open")
            changes.append([report["tuned"][key] - report["zero_shot"][key] for key in keys])
    gain, loss = np.mean(changes, 0)
    assert gain > 12 and loss > -2.5


def test_on_badly_named_classes_the_default_is_no_worse_over_all_species():
    changes = []
    for seed in range(20):
        report = vocabscale.tune(drawn("butterflies100", seed, [8] * 8)[0]).report
        change = [report["tuned"][k] - report["zero_shot"][k] for k in ("acc_universe", "acc_open")]
        changes.append(np.average(change, weights=[report["images"], report["open_images"]]))
    assert np.mean(changes) > 0


def test_a_larger_share_favours_the_classes():
    data, _ = drawn("butterflies100", 0, [8] * 8)
    models = [vocabscale.tune(data, share=share) for share in (10, 25, 50)]
    margins = [model.margin.value for model in models]
    assert margins[0] > margins[1] > margins[2]
    assert vocabscale.update(models[0]).margin.value == pytest.approx(margins[0], abs=1e-3)


@pytest.mark.parametrize("photos", [1, 3])
def test_bursts_count_as_one_shot_each(photos):
    data, _ = drawn("cifar100", 1, [photos] * 8)
    single, burst = vocabscale.tune(data), vocabscale.tune(in_bursts(data))
    assert len(burst.shots) == 24 * photos and len(burst.shots.burst.unique()) == 8 * photos
    for key in ("acc_universe", "capture"):
        assert burst.report["tuned"][key] == pytest.approx(single.report["tuned"][key], abs=5)
    with pytest.raises(InputError, match=f"there are {24 if photos == 3 else 0}"):
        vocabscale.update(burst, max_drop=2)


def test_real_crops_are_bursts_and_real_photos_are_not(siglip, source_data):
    folder = source_data / "birds150/train"
    files = [file for name in sorted(folder.iterdir())[:2] for file in find_images(name)[:2]]
    crops = [Image.open(f).crop((i, i, i + 216, i + 216)) for f in files for i in (0, 4, 8)]
    photos = {"one": crops[:6], "other": crops[6:]}
    problem = vocabscale.Problem.from_photos(siglip, photos)
    assert bursts(problem.feature, problem.label).tolist() == [i // 3 * 3 for i in range(12)]


def test_distinct_photos_are_seldom_taken_for_a_burst():
    data = dataset("flowers102")
    first = bursts(torch.from_numpy(data.train_image), torch.from_numpy(data.train_label))
    assert len(first.unique()) > 0.98 * len(first)


@pytest.mark.parametrize("aim", [{}, {"max_drop": 5}])
def test_a_misfiled_photo_is_named_and_does_not_set_the_margin(aim):
    captures, named = [], 0
    for seed in range(5):
        data, classes = drawn("birds150", seed, [5] * 4)
        image = data.train_image.copy()
        image[7] = data.image[~np.isin(data.label, classes)][100 * seed]
        clean, dirty = (vocabscale.tune(d, **aim) for d in (data, replace(data, train_image=image)))
        captures.append([model.report["tuned"]["capture"] for model in (clean, dirty)])
        named += {"image": 7, "name": data.names[classes[1]]} in dirty.report["misfiled"]
    assert named == 5 and np.max(np.diff(captures)) < 5


@pytest.mark.parametrize(
    "shots, aim", [([16] * 8, {}), ([16] * 8, {"confidence": 0.9}), ([1, 1, 1, 1, 16, 16], {})]
)
def test_rejection_spares_the_open_classes(shots, aim):
    rates = []
    for seed in range(6):
        data, classes = drawn("cifar100", seed, shots)
        model, own = vocabscale.tune(data, **aim), np.isin(data.label, classes)
        truth, image = np.array(data.names)[data.label], data.image
        right = truth == [row["name"] for row in model.predict(image)]
        rejected = np.array([row["name"] is None for row in model.predict(image, reject=10)])
        rates.append([100 * rejected[own].mean(), 100 * rejected[right & ~own].mean()])
    own_rate, open_rate = np.mean(rates, 0)
    assert own_rate == pytest.approx(10, abs=4) and open_rate < 14


def test_look_alikes_keep_their_rank_and_captures_are_seldom_sure():
    found, sure = [], []
    for seed in range(3):
        data, classes = drawn("butterflies100", seed, [8] * 8)
        others = ~np.isin(data.label, classes)
        truth = np.array(data.names)[data.label[others]]
        for method in ("zero-shot", "gated"):
            rows = vocabscale.tune(data, method=method).predict(data.image[others], top_k=5)
            tops = [[entry["name"] for entry in row["top"]] for row in rows]
            found.append(100 * np.mean([n in top for n, top in zip(truth, tops, strict=True)]))
        sure += [row["probability"] > 0.9 for row in rows if row["target"]]
    assert np.mean(found[1::2]) > np.mean(found[::2]) - 2 and np.mean(sure) < 0.15


def test_check_does_not_pass_on_too_little_evidence_or_on_duplicates_of_open_names():
    data, classes = drawn("birds150", 0, [16] * 8)
    unlike = dataset("dtd")
    few = vocabscale.check(vocabscale.tune(drawn("birds150", 0, [2] * 8)[0]), unlike, max_drop=2)
    assert few["drop"] == 0 and not few["passed"] and "too few" in few["reasons"][0]
    model = vocabscale.tune(data)
    result = vocabscale.check(model, unlike, max_drop=2)
    assert result["passed"] and "cannot see" in result["unseen"]
    rows = np.setdiff1d(np.unique(data.label), classes)[:72]
    text = data.text[rows] + np.random.default_rng(0).normal(0, 0.003, data.text[rows].shape)
    twins = replace(data, names=[f"twin {row}" for row in rows], text=text.astype(np.float32))
    assert "near-duplicate" in vocabscale.check(model, twins, max_drop=2)["reasons"][-1]
    seen = vocabscale.check(model, twins, max_drop=2, images=data)
    assert seen["open_drop"] > 5 and not seen["passed"] and seen["unseen"] is None


def one_class(data, number, path):
    rows = data.label == number
    Embeddings(data.image[rows], data.label[rows], data.text, data.names).save(path)
    return path


def test_two_updates_at_once_keep_both_classes(tmp_path):
    data, model = world(30), tmp_path / "model"
    vocabscale.tune(data).save(model)
    command = [sys.executable, "-m", "vocabscale", "update", model, "--out", model, "--add"]
    files = [one_class(data, number, tmp_path / f"{number}.npz") for number in (7, 8)]
    runs = [subprocess.Popen([*command, file], stdout=subprocess.DEVNULL) for file in files]
    assert [run.wait() for run in runs] == [0, 0]
    assert {"name 007", "name 008"} <= set(Classifier.load(model).lexicon.tuned)


def test_a_classifier_with_other_classes_is_replaced_only_by_force(cli, tmp_path):
    vocabscale.tune(world(30)).save(model := tmp_path / "model")
    other = one_class(world(30), 7, tmp_path / "other.npz")
    with pytest.raises(SystemExit, match="photos .* that this one lacks.*--force"):
        cli("tune", other, "--out", model)
    assert len(Classifier.load(model).lexicon.tuned) == 6
    cli("tune", other, "--out", model, "--force")
    assert list(Classifier.load(model).lexicon.tuned) == ["name 007"]


def test_predict_takes_photos_and_features_in_every_form(cli, tiny, tmp_path, capsys):
    photos = blotted(tmp_path / "photos", ["ant", "bee"], 3)
    vocabscale.tune(photos, ["cat"], backbone=tiny()[0]).save(model := tmp_path / "model")
    cli("encode", photos, "--backbone", tiny()[0], "--out", npz := tmp_path / "photos.npz")
    classifier, files = Classifier.load(model), find_images(photos)
    expected = [row["probability"] for row in classifier.predict(files)]
    pixels = [np.asarray(Image.open(file)) for file in files]
    content = [file.read_bytes() for file in files]
    for form in (
        pixels,
        np.stack(pixels),
        content,
        map(io.BytesIO, content),
        np.load(npz)["image"],
    ):
        got = [row["probability"] for row in classifier.predict(form)]
        assert got == pytest.approx(expected, abs=1e-3)
    rows = [json.loads(line) for line in cli("predict", model, npz, "--json").splitlines()]
    assert [row["probability"] for row in rows] == pytest.approx(expected, abs=1e-3)
    files[1].write_text("not a photo")
    with pytest.raises(SystemExit, match="1 of 6 images have no name"):
        cli("predict", model, photos, "--json")
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert ["error" in row for row in rows] == [False, True, False, False, False, False]


def test_an_alias_scores_without_being_in_the_vocabulary(tiny, clip, tmp_path):
    photos = blotted(tmp_path, ["ant", "bee"], 3)
    model = vocabscale.tune(photos, ["cat"], backbone=tiny()[0], aliases={"Emmet": "ant"})
    (row,) = model.predict(clip.encode_names(["Emmet"]))
    assert row["name"] == "ant" and row["probability"] > 0.9


def test_a_damaged_cache_does_not_stop_tune(tiny, tmp_path, monkeypatch):
    photos = blotted(tmp_path / "photos", ["ant", "bee"], 3)
    monkeypatch.setenv("VOCABSCALE_CACHE", str(tmp_path / "cache"))
    first = vocabscale.tune(photos, ["cat"], backbone=tiny()[0])
    (file,) = (tmp_path / "cache").glob("*.sqlite")
    file.write_bytes(b"damaged" * 1000)
    assert vocabscale.tune(photos, ["cat"], backbone=tiny()[0]).report == first.report


def test_sizes_past_a_limit_are_refused():
    def file(classes, shots, width):
        label, names = np.repeat(np.arange(classes), shots), [f"n{i}" for i in range(classes)]
        image, text = (np.ones((rows, width), np.float32) for rows in (len(label), classes))
        return Embeddings(image, label, text, names)

    for sizes, message in [
        ((10_001, 1, 2), "10,001 classes"),
        ((1, 10_001, 2), "10,001 images in one class"),
        ((5_000, 9, 2), "images times classes"),
        ((2, 2, 8_193), "8,193 wide"),
    ]:
        with pytest.raises(InputError, match=message):
            vocabscale.tune(file(*sizes))


@pytest.mark.parametrize("name", ["=1+1", "x;=1+1", "a\t@b", " -2+3", 'x;"=1'])
def test_a_name_stays_text_however_a_spreadsheet_splits_it(name):
    csv.writer(file := io.StringIO()).writerow(["takes", as_text(name), "1.5"])
    for separator in ",;\t":
        (cells,) = csv.reader([file.getvalue()], delimiter=separator)
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)
