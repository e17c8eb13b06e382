"""The saved classifier: its formats, what protects it, and its use in a service."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.special import softmax
from serving import blotted, logits, served, world

import vocabscale
from vocablab.data.miniature import miniature
from vocabscale import Classifier, InputError
from vocabscale.backbones.image import image_features
from vocabtool.classifier.saved import VERSION
from vocabtool.files.images import find_images

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return blotted(tmp_path_factory.mktemp("photos"), ["red_apple", "Granny-Smith", "blue jay"], 8)


@pytest.fixture(scope="module")
def classifier(tiny, photos):
    return vocabscale.tune(photos, ["cherry", "lime", "sky"], backbone=tiny()[0])


@pytest.fixture(scope="module")
def two():
    return [vocabscale.tune(world(size)) for size in (20, 30)]


def imports(*arguments):
    """A command's JSON and the modules that it imports, in a process of its own."""
    command = [sys.executable, "-X", "importtime", "-m", "vocabscale", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), {
        line.split("|")[-1].strip() for line in done.stderr.split("\n")
    }


def test_numpy_alone_serves_it(classifier, clip, photos, tmp_path):
    classifier.save(tmp_path)
    files = find_images(photos)
    expected = softmax(served(tmp_path, image_features(clip.vision, files)[0].numpy()), axis=1)
    for row, result in zip(expected, Classifier.load(tmp_path).predict(files, 6), strict=True):
        top = {entry["name"]: entry["probability"] for entry in result["top"]}
        assert [top[name] for name in classifier.names] == pytest.approx(row, abs=1e-3)


def test_predict_takes_a_generator_and_writes_nothing(classifier, photos, tmp_path, monkeypatch):
    classifier.save(tmp_path / "model")
    files = find_images(photos) * 3
    monkeypatch.setenv("VOCABSCALE_CACHE", str(tmp_path / "cache"))
    model = Classifier.load(tmp_path / "model")
    results = model.predict(Image.open(file) for file in files)
    assert [result["name"] for result in results] == [
        row["name"] for row in classifier.predict(files)
    ]
    assert "text" not in vars(model.encoder.backbone) and not (tmp_path / "cache").exists()
    model.predict(files[0], cache=True)
    assert any((tmp_path / "cache").iterdir())
    monkeypatch.setenv("VOCABSCALE_CACHE", str(files[0] / "unwritable"))
    assert model.with_names(["plum"]).predict(files[0])[0]["name"] == results[0]["name"]


def test_cached_names_are_checked_without_a_model(tiny_hub, photos, tmp_path):
    (names := tmp_path / "names.txt").write_text("otter\nkettle\n")
    model = vocabscale.tune(photos, ["cat"], backbone=tiny_hub()[0])
    model.save(tmp_path)
    expected = vocabscale.check(model, names)
    result, modules = imports("check", tmp_path, "--vocabulary", names)
    assert result == expected and result["new_names"] == 2
    assert "torch" in modules and not modules & {"transformers", "open_clip", "timm"}


def test_the_saved_revision_is_the_one_loaded(tiny, photos, tmp_path, monkeypatch):
    asked = []

    def load(name, device):
        asked.append(name)
        model = vocabscale.load_backbone(tiny()[0], device)
        return replace(model, name="org/model", revision="abc123")

    monkeypatch.setattr("vocabtool.classifier.encoder.load_backbone", load)
    vocabscale.tune(photos, backbone="org/model@main").save(tmp_path)
    Classifier.load(tmp_path).predict(photos / "blue jay/0.png")
    assert asked == ["org/model@main", "org/model@abc123"]


def test_another_model_is_refused(classifier, tiny, tmp_path):
    classifier.save(tmp_path)
    with pytest.raises(InputError, match="is not the model that"):
        Classifier.load(tmp_path, backbone=tiny("native", 1)[0])
    file = tmp_path / "classifier.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"backbone": tiny("native", 1)[0]}))
    with pytest.raises(InputError, match="is not the model that"):
        vocabscale.check(tmp_path, ["otter"])


def test_of_saves_at_one_moment_one_survives_whole(two, tmp_path):
    def save_and_load(classifier):
        for _ in range(20):
            classifier.save(tmp_path, force=True)
            assert Classifier.load(tmp_path).names in [model.names for model in two]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_and_load, two * 2))
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".safetensors"]


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_full_disk_is_one_message_and_loses_nothing(two, tmp_path):
    import resource

    two[0].save(tmp_path)
    before = sorted(tmp_path.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        with pytest.raises((OSError, InputError), match="too large"):
            two[1].save(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(tmp_path.iterdir()) == before and Classifier.load(tmp_path).names == two[0].names


@pytest.mark.parametrize("content", ['{"weights": "mine.pt"}', "[1]", "not JSON"])
def test_a_file_that_is_not_ours_is_not_replaced(cli, two, tmp_path, content):
    (file := tmp_path / "classifier.json").write_text(content)
    with pytest.raises(SystemExit, match="not a classifier of vocabscale"):
        cli("tune", "absent", "--out", tmp_path)
    with pytest.raises(InputError, match="not a classifier of vocabscale"):
        two[0].save(tmp_path)
    assert file.read_text() == content and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_damaged_weights_are_refused(tmp_path, version):
    for file in (FIXTURES / f"classifier-{version}").iterdir():
        data = file.read_bytes()
        half = len(data) // 2 if file.suffix == ".safetensors" else len(data)
        (tmp_path / file.name).write_bytes(data[:half].ljust(len(data), b"\0"))
    with pytest.raises(InputError, match="damaged"):
        Classifier.load(tmp_path)


def test_version_1_opens_whole_and_says_what_it_lacks(tmp_path):
    saved = Classifier.load(FIXTURES / "classifier-1", device="cpu")
    assert saved.names == ["blue", "green", "red", "crème brûlée", "dog"]
    assert (saved.settings["method"], saved.settings["max_drop"]) == ("prototype", 5)
    assert saved.report["images"] == 6
    photos = miniature(tmp_path / "photos", ["red", "green", "blue"], 1)
    saved.save(tmp_path / "again")
    again = replace(Classifier.load(tmp_path / "again"), encoder=saved.encoder)
    for model in (saved, again):
        assert [p["name"] for p in model.predict(photos)] == ["blue", "green", "red"]
        assert vocabscale.evaluate(model, photos)["acc_universe"] == 100
        for job in (vocabscale.audit, vocabscale.update, lambda m: m.predict(photos, reject=5)):
            with pytest.raises(InputError, match="version 1.*tune it again"):
                job(model)


def test_version_2_opens_whole():
    folder, data = FIXTURES / "classifier-2", world(30)
    saved = Classifier.load(folder, device="cpu")
    assert saved.names == [*data.names[:20], *data.names[21:], "name 020"]
    assert (saved.settings["method"], saved.settings["confidence"]) == ("gated", 0.9)
    np.testing.assert_allclose(logits(saved, data.image), served(folder, data.image), atol=1e-2)
    for name in ("acc_c", "acc_universe", "capture"):
        assert vocabscale.evaluate(saved, data)[name] == pytest.approx(saved.report["tuned"][name])
    assert len(vocabscale.update(saved, remove="name 000").shots) == 100


def test_version_2_predicts_as_its_release_did():
    image = torch.randn(200, 16, generator=torch.Generator().manual_seed(0))[:3]
    rows = Classifier.load(FIXTURES / "classifier-2", device="cpu").predict(image)
    assert [row["name"] for row in rows] == ["name 028", "name 016", "name 025"]
    assert [row["probability"] for row in rows] == pytest.approx([1, 0.8121, 0.8781], abs=1e-4)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("version", [3, 4, 5])
def test_a_classifier_with_a_penalty_opens_whole(version, saved_again, tmp_path):
    folder, data = FIXTURES / f"classifier-{version}", world(30)
    saved = Classifier.load(folder, device="cpu")
    if saved_again:
        saved.save(tmp_path)
        saved = Classifier.load(tmp_path, device="cpu")
    assert saved.names == data.names and saved.settings["share"] == 40 and saved.lead_weight != 1
    expected = softmax(served(folder, data.image), axis=1).max(1)
    got = [row["probability"] for row in saved.predict(data.image)]
    assert got == pytest.approx(expected, abs=1e-3)
    for name in ("acc_c", "acc_universe", "capture"):
        assert vocabscale.evaluate(saved, data)[name] == pytest.approx(saved.report["tuned"][name])


def test_the_report_has_the_keys_that_the_command_prints(cli, tmp_path):
    world(30).save(file := tmp_path / "world.npz")
    printed = json.loads(cli("tune", file, "--out", tmp_path / "model", "--json"))
    del printed["saved"]
    assert vocabscale.tune(file).report == printed == Classifier.load(tmp_path / "model").report
    assert {"method", "share", "max_drop", "confidence", "uncovered"} <= set(printed)


def test_wrongly_read_names_open_with_a_warning_and_update_mends_them(
    tiny_hub, photos, tmp_path, caplog, monkeypatch
):
    right = vocabscale.tune(photos, ["Cat", "dog"], backbone=tiny_hub()[0], max_drop=100)
    text = right.lexicon.text.clone()
    text[3] = -text[3]
    lexicon, scorer = replace(right.lexicon, text=text), replace(right.scorer, weights=text)
    replace(right, lexicon=lexicon, scorer=scorer).save(tmp_path)
    manifest = json.loads((file := tmp_path / "classifier.json").read_bytes())
    name = "google/siglip2-base-patch16-224"
    file.write_text(json.dumps(manifest | {"format_version": 2, "backbone": name}))
    backbone = right.encoder.backbone
    monkeypatch.setattr("vocabtool.classifier.encoder.load_backbone", lambda *_: backbone)
    old = Classifier.load(tmp_path)
    assert "misread capitals or hyphens" in caplog.text and "vocabscale update" in caplog.text
    assert torch.equal(old.scorer.weights, text) and len(old.predict(photos)) == 24
    torch.testing.assert_close(vocabscale.update(old).scorer.weights, right.scorer.weights)


def test_a_save_that_would_lose_photos_names_or_aliases_is_refused(cli, tmp_path):
    alias, folder = {"name 009": "name 008"}, tmp_path / "model"
    vocabscale.tune(data := world(30), aliases=alias).save(folder)
    before = (folder / "classifier.json").read_bytes()
    fewer = replace(data, train_image=data.train_image[::2], train_label=data.train_label[::2])
    for source, aliases, lost in [
        (fewer, alias, "photos"),
        (world(20), alias, "10 names"),
        (data, None, "1 alias"),
    ]:
        with pytest.raises(InputError, match=f"with {lost}.*force"):
            vocabscale.tune(source, aliases=aliases).save(folder)
    fewer.save(file := tmp_path / "fewer.npz")
    with pytest.raises(SystemExit, match="--force"):
        cli("tune", file, "--out", folder)
    assert (folder / "classifier.json").read_bytes() == before
    vocabscale.tune(world(40), aliases=alias, method="prototype").save(folder)
    vocabscale.update(folder, remove=["name 000", "name 020"]).save(folder)
    cli("tune", file, "--out", folder, "--force")
    assert len(Classifier.load(folder).shots) == 60


def test_of_two_programs_that_update_one_folder_neither_loses_the_others_class(two, tmp_path):
    two[0].save(tmp_path)
    data = world(20)
    added = [
        replace(data, train_image=data.image[data.label == c], train_label=np.full(60, c))
        for c in (6, 7)
    ]
    first, second = (vocabscale.update(tmp_path, add=each) for each in added)
    first.save(tmp_path)
    with pytest.raises(InputError, match="photos .such as one of 'name 006'"):
        second.save(tmp_path)
    vocabscale.update(tmp_path, add=added[1]).save(tmp_path)
    assert Classifier.load(tmp_path).settings["tuned"] == 8


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")
def test_an_update_keeps_the_files_modes(two, tmp_path):
    two[0].save(tmp_path)
    for file in tmp_path.iterdir():
        file.chmod(0o600)
    vocabscale.update(tmp_path, remove="name 000").save(tmp_path)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * 2
