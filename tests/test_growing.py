"""A classifier whose names change: evaluate, check, audit, update, aliases and rejection.

Expected figures come from `served`, which follows the formats page with NumPy alone.
"""

import base64
import csv
import io
import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.stats import binomtest
from serving import blotted, served, world
from serving import logits as own_logits

import vocabscale
from vocabscale import Classifier, InputError
from vocabtool.classifier.lexicon import Lexicon
from vocabtool.files.embeddings import Embeddings

CLASSES, KNOWN = 6, 30


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return blotted(tmp_path_factory.mktemp("photos"), ["red_apple", "Granny-Smith", "blue jay"], 8)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """`first` has 6 classes and 30 names; `later` has the same images, and 200 names."""
    folder = tmp_path_factory.mktemp("world")
    world(KNOWN).save(folder / "first.npz")
    world(200).save(folder / "later.npz")
    vocabscale.tune(folder / "first.npz").save(folder / "model")
    return folder


def accuracy(logits, label):
    own = label < CLASSES
    return 100 * np.mean(logits[own].argmax(1) == label[own])


@pytest.mark.parametrize("method", ["gated", "prototype", "probe", "adapter", "zero-shot"])
def test_the_report_and_evaluate_equal_the_formula(cli, files, tmp_path, method):
    tune = "tune", files / "first.npz", "--method", method, "--max-drop", 10, "--out", tmp_path
    report = json.loads(cli(*tune, "--json"))
    result = json.loads(cli("evaluate", tmp_path, files / "first.npz", "--json"))
    data = world(KNOWN)
    logits = served(tmp_path, data.image)
    captured = logits[data.label >= CLASSES].argmax(1) < CLASSES
    expected = {
        "acc_c": accuracy(logits[:, :CLASSES], data.label),
        "acc_universe": accuracy(logits, data.label),
        "capture": 100 * captured.mean(),
    }
    assert 0 < expected["capture"] < 100 and expected["acc_universe"] < expected["acc_c"]
    for name, value in expected.items():
        assert result[name] == report["tuned"][name] == pytest.approx(value)
    interval = binomtest(captured.sum(), len(captured)).proportion_ci(0.9, "exact")
    assert result["intervals"]["capture"] == pytest.approx([100 * end for end in interval])
    each = [accuracy(logits[data.label == c], data.label[data.label == c]) for c in range(CLASSES)]
    assert [row["acc_universe"] for row in result["classes"]] == pytest.approx(each)


def test_accuracy_is_printed_with_capture_and_the_exact_promise(cli, files, tmp_path):
    assert "25% your classes" in cli("tune", files / "first.npz", "--out", tmp_path)
    text = cli("tune", files / "first.npz", "--max-drop", 5, "--out", tmp_path)
    assert "On average over draws" in text and "may lose more" in " ".join(text.split())
    for shown in (text, cli("evaluate", tmp_path, files / "first.npz")):
        assert "Capture" in shown and "not measured" not in shown
    margins = []
    for options in ((), ("--confidence", 0.9)):
        text = cli("tune", files / "first.npz", "--max-drop", 10, *options, "--out", tmp_path)
        margins.append(Classifier.load(tmp_path).settings["margin"])
    assert "With probability 0.9" in text and margins[1] < margins[0]


def test_all_methods_are_compared_as_each_would_be_tuned(cli, files):
    rows = json.loads(cli("tune", files / "first.npz", "--method", "all", "--json"))["methods"]
    assert len(rows) == 7
    for method in ("gated", "probe"):
        assert rows[method] == vocabscale.tune(files / "first.npz", method=method).report["tuned"]
    alone = vocabscale.tune(files / "first.npz", method="zero-shot", share=25)
    assert rows["zero-shot"] == alone.report["tuned"] != rows["zero-shot, no margin"]
    assert "adapter" in cli("tune", files / "first.npz", "--method", "all")


def test_check_and_audit_equal_a_count_by_hand(cli, files, tmp_path, capsys):
    vocabscale.tune(files / "first.npz", method="zero-shot").save(tmp_path)
    data, more = world(200), ("--vocabulary", files / "later.npz")
    scores = data.train_image @ data.text.T
    beats = scores > scores[np.arange(len(scores)), data.train_label, None]
    result = json.loads(cli("check", tmp_path, *more, "--json"))
    assert result["before"] == pytest.approx(accuracy(scores[:, :KNOWN], data.train_label))
    assert result["after"] == pytest.approx(accuracy(scores, data.train_label))
    lost = ~beats[:, :KNOWN].any(1) & beats.any(1)
    for label, row in enumerate(result["classes"]):
        takers = scores[lost & (data.train_label == label)].argmax(1)
        assert set(row["taken_by"]) == {data.names[i] for i in takers}
    drop = result["before"] - result["after"]
    assert drop > 5 and "Classes that lose" in cli("check", tmp_path, *more, "--max-drop", drop)
    with pytest.raises(SystemExit) as stop:
        cli("check", tmp_path, *more, "--max-drop", drop - 0.01, "--json")
    assert stop.value.code == 3 and not json.loads(capsys.readouterr().out)["passed"]

    costs = json.loads(cli("audit", tmp_path, *more, "--json"))["costliest"]
    takers = beats[~beats[:, :CLASSES].any(1)].any(0).nonzero()[0]
    assert {cost["name"] for cost in costs} == {data.names[i] for i in takers}
    points = [cost["points"] for cost in costs]
    assert points == pytest.approx(sorted(points, reverse=True))
    closed = accuracy(scores[:, :CLASSES], data.train_label)
    assert sum(points) == pytest.approx(closed - result["after"])


def test_check_and_forecast_score_each_shot_without_it(cli, files, tmp_path):
    data = world(KNOWN, shots=3, noise=0.6)  # a prototype is sure of its own shots
    vocabscale.tune(data, method="prototype", max_drop=100).save(tmp_path)
    fitted = accuracy(served(tmp_path, data.train_image), data.train_label)
    before = vocabscale.check(tmp_path, [])["before"]
    assert before < fitted - 10
    result = json.loads(cli("forecast", tmp_path, "--size", KNOWN - CLASSES, "--json"))
    assert result["accuracy"] == pytest.approx(before)
    assert vocabscale.forecast(tmp_path, 1000)["accuracy"] <= before
    twice = np.tile(data.train_image, (2, 1)), np.tile(data.train_label, 2)
    again = vocabscale.evaluate(tmp_path, Embeddings(*twice, data.text, data.names))
    assert (again["images"], again["acc_universe"]) == (18, pytest.approx(before))


def same(first, second):
    assert first.names == second.names and first.report == second.report
    assert first.settings == second.settings
    image = torch.randn(20, first.scorer.weights.shape[1], generator=torch.Generator())
    torch.testing.assert_close(own_logits(first, image), own_logits(second, image))


@pytest.mark.parametrize("method", ["gated", "prototype", "probe", "svft"])
def test_update_equals_tuning_from_scratch(cli, tiny, tmp_path, method):
    whole = blotted(tmp_path / "whole", ["ant", "bee", "cat", "dog"], 6)
    old, new = shutil.copytree(whole, tmp_path / "old"), tmp_path / "new"
    (new / "cat").mkdir(parents=True)
    shutil.move(old / "bee", new / "bee")
    shutil.move(old / "cat/0.png", new / "cat")
    shutil.copy(old / "cat/1.png", new / "cat")
    shutil.rmtree(whole / "dog")
    options = {"backbone": tiny()[0], "method": method, "epochs": 2 if method == "svft" else None}
    vocabscale.tune(old, ["Bee", "elk", "fox"], **options).save(model := tmp_path / "model")
    shutil.rmtree(old)
    (names := tmp_path / "names.txt").write_text("gnu\nELK\nhen\n")
    changes = "--add", new, "--vocabulary", names, "--remove", "Dog", "--remove", "fox"
    assert "Saved in" in cli("update", model, *changes, "--out", model)
    same(Classifier.load(model), vocabscale.tune(whole, ["elk", "gnu", "hen"], **options))


def test_update_restores_the_promise_that_with_names_voids(files):
    old, data = vocabscale.tune(world(KNOWN), method="zero-shot", max_drop=5), world(200)
    larger = old.with_names(files / "later.npz")
    assert (larger.settings["max_drop"], larger.report, old.settings["max_drop"]) == (None, {}, 5)
    same(vocabscale.update(larger), vocabscale.update(old, vocabulary=files / "later.npz"))
    drops = [
        (row := vocabscale.evaluate(model, data))["acc_c"] - row["acc_universe"]
        for model in (larger, vocabscale.update(larger))
    ]
    assert drops[1] < 8 < drops[0]


def test_classes_without_photos_are_zero_shot_until_they_get_some(
    cli, tiny, clip, photos, tmp_path
):
    (classes := tmp_path / "classes.txt").write_text("Granny-Smith\nblue jay\nred_apple\n")
    model = tmp_path / "model"
    assert "no margin" in cli("tune", classes, "--backbone", tiny()[0], "--out", model)
    file = photos / "blue jay/0.png"
    (result,) = Classifier.load(model).predict(file)
    feature = clip.vision(clip.vision.preprocess(Image.open(file))[None])[0][0]
    text = clip.encode_names(["Granny-Smith", "blue jay", "red apple"])
    expected = (clip.scale * text @ feature / feature.norm()).softmax(0).max()
    assert result["probability"] == pytest.approx(float(expected), abs=1e-4) and result["target"]
    with pytest.raises(InputError, match="Add some with"):
        vocabscale.check(model, ["cat"])
    some = vocabscale.update(
        model, {"Red Apple": sorted((photos / "red_apple").iterdir())}, ["cat"]
    )
    assert some.names == ["red_apple", "Granny-Smith", "blue jay", "cat"]
    assert vocabscale.evaluate(some, photos)["images"] == 24
    scratch, grown = (
        vocabscale.tune(photos, ["cat"], backbone=tiny()[0]),
        vocabscale.update(some, photos),
    )
    same(grown, scratch)


def test_an_alias_counts_as_its_class_in_every_command(cli, files, tmp_path):
    data, model, later = world(200), files / "model", files / "later.npz"
    worst = vocabscale.audit(model, later, images=later)["costliest"][0]
    alias, name = worst["name"], worst["takes_from"][0]
    (file := tmp_path / "aliases.csv").write_text(f"alias,name\n{alias.upper()},{name}\n")
    options = "--aliases", file, "--json"
    owner = np.arange(200)
    owner[data.names.index(alias)] = data.names.index(name)

    def expected(logits):
        own = data.label < CLASSES
        return pytest.approx(100 * np.mean(owner[logits[own].argmax(1)] == data.label[own]))

    for command in ("audit", "check"):
        costs = json.loads(cli(command, model, "--vocabulary", later, *options))["costliest"]
        assert costs and alias not in [cost["name"] for cost in costs]
    Classifier.load(model).with_names(later).save(larger := tmp_path / "larger")
    result = json.loads(cli("evaluate", larger, later, *options))
    assert result["acc_universe"] > vocabscale.evaluate(larger, later)["acc_universe"]
    Classifier.load(larger, aliases=file).save(aliased := tmp_path / "aliased")
    assert result["acc_universe"] == expected(served(aliased, data.image))  # an alias has no veto
    for command in (("update", larger), ("tune", later)):  # these remember it
        cli(*command, *options, "--out", out := tmp_path / "out")
        assert Classifier.load(out).settings["aliases"] == {alias: name}
        logits = served(out, data.image)
        own = data.label < CLASSES
        right = 100 * np.mean(logits[own].argmax(1) == data.label[own])
        assert vocabscale.evaluate(out, later)["acc_universe"] == pytest.approx(right)
    right = owner[(data.image @ data.text.T).argmax(1)] == owner[data.label]
    assert json.loads(cli("evaluate", later, *options))["acc_universe"] == pytest.approx(
        100 * right.mean()
    )
    assert json.loads(cli("forecast", larger, "--size", 9, *options))["open_names"] == 193
    for aliases, message in [
        ({alias: "absent"}, "not one of the names"),
        ({"a": "b", "b": name}, "is an alias"),
    ]:
        with pytest.raises(InputError, match=message):
            Classifier.load(model, aliases=aliases)


def test_folders_with_ids_and_names_without_images(tiny, tmp_path):
    old = blotted(tmp_path / "old", ["001.Grey_Heron", "002.Otter"], 3)
    model = vocabscale.tune(old, ["grey heron", "robin"], backbone=tiny()[0])
    model = vocabscale.update(model, blotted(tmp_path / "new", ["003.Robin"], 3, seed=1))
    assert model.names == ["001.Grey_Heron", "002.Otter", "003.Robin"]
    result = vocabscale.evaluate(model, blotted(tmp_path / "test", ["grey heron"], 2, seed=2))
    assert result["capture"] is None and result["classes"][0]["name"] == "001.Grey_Heron"
    np.savez(tmp_path / "names.npz", names=["otter", "cat"], text=np.eye(2, 32))
    assert model.with_names(tmp_path / "names.npz").names[3:] == ["cat"]


def test_aliased_classes_become_one(cli, tiny, photos, tmp_path):
    aliases, options = {"Granny Smith": "Red-Apple"}, {"backbone": tiny()[0]}
    merged = vocabscale.tune(photos, ["cat"], aliases=aliases, **options)
    assert merged.names == ["red_apple", "blue jay", "cat", "Granny Smith"]
    assert len(merged.shots) == 24
    vocabscale.tune(photos, ["cat"], **options).save(tmp_path)
    later = Classifier.load(tmp_path, aliases=aliases)
    (file := tmp_path / "aliases.csv").write_text("alias,name\nGranny Smith,Red-Apple\n")
    assert "red_apple" in cli("predict", tmp_path, photos / "Granny-Smith", "--aliases", file)
    with pytest.raises(InputError, match="'pear', which is not one of the names"):
        vocabscale.update(tmp_path, aliases={"red apple": "pear"})
    for model in (merged, later, vocabscale.update(later)):
        (result,) = model.predict(photos / "Granny-Smith/0.png", top_k=9)
        assert result["name"] == "red_apple" and len(result["top"]) == 3
        assert {row["name"] for row in model.predict(photos)} == {"red_apple", "blue jay"}


@pytest.mark.parametrize("rate", [5, 20])
def test_about_the_stated_share_of_own_images_is_rejected(rate):
    rejected = []
    for seed in range(64):  # one classifier's rate has a deviation of up to 4 points
        data = world(KNOWN, seed=seed)
        model = vocabscale.tune(data)
        rows = model.predict(data.image[data.label < CLASSES], reject=rate)
        rejected.append(100 * np.mean([row["name"] is None for row in rows]))
    assert np.mean(rejected) == pytest.approx(rate, abs=2)


def test_predict_rejects_what_fits_no_name(cli, tmp_path):
    data = world(KNOWN, width=64, noise=0.1)
    vocabscale.tune(data).save(tmp_path / "model")
    stranger = np.linalg.svd(data.text)[2][-1:]  # at right angles to every name
    np.savez(file := tmp_path / "new.npz", image=np.concatenate([stranger, data.image[:60]]))
    predict = "predict", tmp_path / "model", file
    rows = [json.loads(line) for line in cli(*predict, "--reject", 10, "--json").splitlines()]
    assert (rows[0]["name"], rows[0]["target"]) == (None, False)
    assert sum(row["target"] for row in rows) >= 45 and "none of these" not in cli(*predict)
    assert "none of these" in cli(*predict, "--reject", 10)
    with pytest.raises(SystemExit, match="takes 199 distinct"):
        cli(*predict, "--reject", 0.5)


def test_synonyms_are_plurals_or_unusually_close():
    words = ["sunflower", "racket", "puppy", "box", "Sunflowers", "puppies", "boxes", "bloom"]
    words += ["tennis racket", "tennis court", "box kite", "grass"]
    text = torch.eye(len(words))
    text[7] += 5 * text[0]
    text[8:10] += 0.8 * text[1]
    text = torch.nn.functional.normalize(text)
    pairs = Lexicon(template="{}", open=words, text=text).synonyms(range(4))
    assert pairs == [(0, 4), (0, 7), (1, 8), (2, 5), (3, 6)]


def test_the_audit_s_files_keep_names_as_text_and_show_the_taken_photos(
    cli, tiny, photos, tmp_path
):
    names = [f"={i}<script>&" for i in range(30)]
    model = vocabscale.tune(photos, names, backbone=tiny()[0], max_drop=50)
    model.save(tmp_path)
    out = "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html"
    costs = json.loads(cli("audit", tmp_path, "--images", photos, *out, "--json"))["costliest"]
    with open(tmp_path / "a.csv", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "takes"]
    assert costs and [row["name"] for row in rows] == [f"'{cost['name']}" for cost in costs]
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda *tag: tags.append(tag), texts.append
    page.feed((tmp_path / "a.html").read_text("utf-8"))
    assert f"classifier {tmp_path.name}, on" in "".join(texts) and "A point is" in "".join(texts)
    assert costs[0]["name"] in texts and not {"script", "link"} & {tag for tag, _ in tags}
    image = next(dict(attributes) for tag, attributes in tags if tag == "img")
    shown = Image.open(io.BytesIO(base64.b64decode(image["src"].partition(",")[2])))
    colours = [np.mean(Image.open(file), (0, 1)) for file in (photos / image["alt"]).iterdir()]
    assert image["alt"] in costs[0]["takes_from"]
    assert np.abs(colours - np.mean(shown, (0, 1))).max(1).min() < 3


def test_bad_input_gives_one_message(cli, files, tiny, photos, tmp_path):
    model, first, out = files / "model", files / "first.npz", ("--out", tmp_path / "out")
    (names := tmp_path / "names.csv").write_text("name\ncat\n")
    world(KNOWN, width=8).save(narrow := tmp_path / "narrow.npz")
    for arguments, message in [
        (("tune", first), "with --out DIR"),
        (("tune", first, "--method", "svft", *out), "name no backbone"),
        (("tune", first, "--confidence", 90, *out), "between 0 and 1"),
        (("tune", first, "--max-drop", 1, "--confidence", 0.99, *out), "Too few shots"),
        (("predict", model, photos), "name no backbone"),
        (("predict", model, photos, "--backbone", tiny()[0]), "another model"),
        (("evaluate", model), "takes labelled images"),
        (("evaluate", first, first), "not a folder with a saved classifier"),
        (("evaluate", model, narrow), "8 numbers a row"),
        (("check", model, "--vocabulary", narrow), "8 numbers a row"),
        (("check", model, "--vocabulary", first, "--max-drop", "nan"), "between 0 and 100"),
        (("audit", model, "--csv", names), "names.csv exists, and is not an audit"),
        (("update", model, "--remove", "nme 003", *out), "Did you mean 'name 003'"),
        (
            ("update", model, *(f"--remove=name 00{i}" for i in range(6)), *out),
            "at least one class",
        ),
    ]:
        with pytest.raises(SystemExit, match=message) as stop:
            cli(*arguments)
        assert "\n" not in str(stop.value) and not (tmp_path / "out").exists()


def test_check_and_audit_see_a_class_whose_photos_are_all_nearly_alike(tmp_path, caplog):
    rng, text, label = np.random.default_rng(0), np.eye(16)[:5], np.arange(2).repeat(6)
    image = text[label] + np.eye(16)[8 + label] + 0.01 * rng.standard_normal((12, 16))
    arrays = {"image": image, "label": label, "train_image": image, "train_label": label}
    np.savez(tmp_path / "own.npz", text=text, names=list("abcde"), **arrays)
    np.savez(tmp_path / "more.npz", text=image[:1], names=["twin"])
    classifier = vocabscale.tune(tmp_path / "own.npz", method="zero-shot")
    result = vocabscale.check(classifier, tmp_path / "more.npz", max_drop=10)
    assert [row["after"] for row in result["classes"]] == [0, 100] and not result["passed"]
    assert vocabscale.audit(classifier, tmp_path / "more.npz")["costliest"][0]["name"] == "twin"
    assert "all nearly alike" in caplog.text
