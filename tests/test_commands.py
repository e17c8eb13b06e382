"""The commands and the Python interface, as a user calls them."""

import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from serving import blotted

import vocabscale
from vocabscale.backbones.image import image_features
from vocabtool.classifier.request import METHODS
from vocabtool.cli import main
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.images import find_images

ROOT = Path(__file__).parents[1]
OPEN = [
    "granny smith",
    "RED APPLE",
    "Cherry_Pie",
    "=1+1",
    "大熊猫",
    "cherry pie",
    "a & b",
    "a &amp; b",
]
NAMES = ["Granny-Smith", "blue jay", "red_apple", "Cherry_Pie", "=1+1", "大熊猫", "a & b"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return blotted(tmp_path_factory.mktemp("photos"), ["red_apple", "Granny-Smith", "blue jay"], 8)


@pytest.fixture
def options(tiny, tmp_path):
    (file := tmp_path / "names.txt").write_text("\n".join(OPEN), "utf-8")
    return "--vocabulary", file, "--backbone", tiny()[0]


@pytest.fixture(scope="module")
def classifier(tiny, photos):
    return vocabscale.tune(photos, OPEN, backbone=tiny()[0], method="prototype")


@pytest.mark.parametrize("method", METHODS)
def test_tune_then_predict(cli, photos, options, tmp_path, method):
    steps = ("--epochs", 3) if method in ("svft", "gtma") else ()
    report = cli("tune", photos, *options, "--method", method, *steps, "--out", tmp_path / "model")
    assert all(words in report for words in ("held-out images", "zero-shot", "tuned", "dangerous"))
    files = [photos / "red_apple/3.png", photos / "blue jay/0.png", photos / "red_apple/3.png"]
    lines = [
        json.loads(line)
        for line in cli("predict", tmp_path / "model", *files, "--json").splitlines()
    ]
    assert [line["image"] for line in lines] == list(map(str, files))
    assert all(
        set(line) == {"image", "name", "probability", "target"}
        and line["target"] == (NAMES.index(line["name"]) < 3)
        for line in lines
    )
    saved = json.loads((tmp_path / "model/classifier.json").read_bytes())
    assert (
        saved["names"] == NAMES
        and saved["backbone"] == options[-1]
        and saved["format_version"] == 5
    )
    assert {"template", "seed", "method", "preprocessing"} <= set(saved["settings"])
    assert "bicubic" in saved["settings"]["preprocessing"]
    assert saved["settings"]["share"] == (25 if METHODS[method].margin else None)
    if method in ("gated", "prototype"):
        assert [line["name"] for line in lines] == ["red_apple", "blue jay", "red_apple"]


def test_tune_shows_its_prompts_and_warns_on_standard_error(options, tmp_path, capsys):
    folder = blotted(tmp_path / "photos", ["AnnualCrop", "大熊猫"], 2)
    main(["tune", str(folder), *map(str, options), "--out", str(tmp_path / "model"), "--json"])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["method"] == "gated"
    for words in ("a photo of a Annual Crop.", "zero-shot may be weak"):
        assert words in printed.err


def test_the_report_is_on_the_test_images_and_they_change_nothing(
    tiny, photos, tmp_path, classifier
):
    shutil.copytree(photos, tmp_path / "train")
    blotted(
        tmp_path / "test", ["Red Apple", "blue_jay", "granny smith"], 5, seed=1
    )  # two are swapped
    tuned = vocabscale.tune(tmp_path, OPEN, backbone=tiny()[0], method="prototype")
    assert torch.equal(tuned.scorer.weights, classifier.scorer.weights)
    assert tuned.settings == classifier.settings
    truth = {"Red Apple": "red_apple", "blue_jay": "blue jay", "granny smith": "Granny-Smith"}
    hits = [
        truth[Path(p["image"]).parent.name] == p["name"] for p in tuned.predict(tmp_path / "test")
    ]
    assert tuned.report["images"] == 15
    assert tuned.report["tuned"]["acc_universe"] == pytest.approx(100 * np.mean(hits))


def test_paths_pil_images_top_k_and_later_names(classifier, photos, tiny, clip):
    file = photos / "blue jay/1.png"
    (by_path,), (by_image,) = (
        classifier.predict(file, top_k=99),
        classifier.predict(Image.open(file), top_k=99),
    )
    assert by_image["image"] is None and by_image["name"] == by_path["name"] == "blue jay"
    assert sum(entry["probability"] for entry in by_path["top"]) == pytest.approx(1)
    larger = classifier.with_names(["Blue-Jay", "cherry pie", "oak_tree"])
    assert larger.names == [*NAMES, "oak_tree"]
    torch.testing.assert_close(larger.scorer.weights[-1:].cpu(), clip.encode_names(["oak tree"]))
    classes = {"one": [Image.open(file)], "many": find_images(photos / "red_apple")}
    uneven = vocabscale.tune(classes, ["cat"], backbone=tiny()[0])
    assert uneven.predict(file)[0]["name"] == "one"


@pytest.mark.parametrize("method", METHODS)
def test_one_image_and_no_vocabulary(cli, tiny, tmp_path, method):
    folder = blotted(tmp_path / "photos", ["a", "b"], 1)
    report = cli(
        "tune",
        folder,
        "--backbone",
        tiny()[0],
        "--method",
        method,
        "--epochs" if method in ("svft", "gtma") else "--seed",
        1,
        "--out",
        tmp_path / "m",
    )
    assert "none could be held out" in report
    assert len(cli("predict", tmp_path / "m", folder, "--top-k", 2).splitlines()) == 5


def test_exact_copies_of_a_photo_count_once(tiny, photos, tmp_path, capsys):
    for file in find_images(folder := shutil.copytree(photos, tmp_path / "photos")):
        shutil.copy(file, file.with_stem(f"copy of {file.stem}"))
    main(["tune", str(folder), "--backbone", tiny()[0], "--out", str(tmp_path / "model")])
    assert "Left out 24 images that are exact copies" in capsys.readouterr().err
    assert len(vocabscale.Classifier.load(tmp_path / "model").shots) == 24


def test_a_test_folder_that_repeats_the_training_photos(tiny, photos, tmp_path, classifier):
    for split in ("train", "test"):
        shutil.copytree(photos, tmp_path / split)
    options = {"backbone": tiny()[0], "method": "prototype"}
    report = vocabscale.tune(tmp_path, OPEN, **options).report
    for key in ("images", "zero_shot", "tuned"):
        assert report[key] == classifier.report[key]
    blotted(tmp_path / "fresh", ["red_apple", "Cherry Pie"], 2, seed=5)
    shutil.copytree(tmp_path / "fresh", tmp_path / "test", dirs_exist_ok=True)
    tuned = vocabscale.tune(tmp_path, OPEN, **options)
    taken = [row["target"] for row in tuned.predict(tmp_path / "test/Cherry Pie")]
    assert (tuned.report["images"], tuned.report["open_images"]) == (report["images"], 2)
    assert tuned.report["tuned"]["capture"] == 100 * np.mean(taken)


@pytest.mark.parametrize("method", ["svft", "gtma"])
def test_the_command_has_the_defaults_of_the_function(tiny, photos, method):
    tuned = vocabscale.tune(photos, ["cat", "dog"], backbone=tiny()[0], method=method)
    shots = {name: find_images(photos / name) for name in tuned.names[:3]}
    problem = vocabscale.Problem.from_photos(tiny()[0], shots, ["cat", "dog"])
    expected = getattr(vocabscale, method)(problem).weights
    torch.testing.assert_close(tuned.scorer.weights, expected, atol=1e-3, rtol=0)
    assert tuned.report["step"] == "not searched"


def test_steps_are_the_backbone_s_chosen_ones_unless_given(tiny, photos, monkeypatch):
    monkeypatch.setattr("vocabtool.classifier.request.chosen", lambda *_: {"lr": 0.5, "epochs": 1})
    first, second = (
        vocabscale.tune(photos, backbone=tiny()[0], method="svft", lr=lr) for lr in (None, 0.01)
    )
    assert (first.settings["lr"], first.settings["epochs"]) == (0.5, 1)
    assert (second.settings["lr"], second.settings["epochs"]) == (0.01, 1)
    assert (first.report["step"], second.report["step"]) == ("searched", "given")
    assert not torch.allclose(first.scorer.weights, second.scorer.weights)


def test_names_shows_how_a_file_is_read(cli, tmp_path):
    (file := tmp_path / "names.txt").write_text("oak_tree\n")
    assert json.loads(cli("names", file, "--json")) == [{"name": "oak_tree", "words": "oak tree"}]
    assert cli("names", file).split() == ["name", "words", "oak_tree", "oak", "tree"]


def test_a_lack_of_memory_is_one_message(cli, monkeypatch):
    def on_a_gpu():
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    for job in (lambda: np.empty(2**55), lambda: torch.empty(2**55), on_a_gpu):
        monkeypatch.setattr("vocabtool.assess.evaluate", lambda file, job=job: job())
        with pytest.raises(SystemExit, match="not enough memory"):
            cli("evaluate", "any.npz")


def test_encode_evaluate_and_forecast(cli, photos, options, tiny, tmp_path):
    (rename := tmp_path / "rename.csv").write_text("folder,name\nblue jay,jaybird\n")
    cli("encode", photos, *options, "--rename", rename, "--out", out := tmp_path / "e.npz")
    with np.load(out) as file:
        assert file["names"].tolist() == [NAMES[0], "jaybird", *NAMES[2:]]
        assert file["image"].shape == (24, 32) and file["label"].tolist() == sorted([0, 1, 2] * 8)
        np.testing.assert_allclose(
            file["text"][2],
            vocabscale.load_backbone(tiny()[0]).encode_names(["red apple"])[0].cpu(),
            atol=1e-5,
        )
    figures = json.loads(cli("evaluate", out, "--json"))
    for size, name in ((0, "acc_c"), (4, "acc_universe")):
        assert json.loads(cli("forecast", out, "--size", size, "--json"))[
            "accuracy"
        ] == pytest.approx(figures[name])
    assert "Acc-C" in cli("evaluate", out) and "90% interval" in cli("forecast", out, "--size", 2)
    (groups := tmp_path / "g.csv").write_text(
        "class,group\nred apple,x\nGranny Smith,x\nblue jay,y\n"
    )
    cli("encode", photos, *options, "--groups", groups, "--out", out)
    assert Embeddings.load(out).group.tolist() == [0, 1, 0, 2, 3, 4, 5]
    assert {"acc_c", "acc_e", "acc_s"} <= set(json.loads(cli("evaluate", out, "--json")))


def test_a_second_run_encodes_nothing_and_a_killed_one_resumes(clip, tmp_path):
    files, encoded = find_images(blotted(tmp_path / "a", ["x"], 20, seed=7)), []

    def forward(pixels):
        encoded.append(len(pixels))
        if encoded == [8, 8]:
            raise KeyboardInterrupt
        return clip.vision.forward(pixels)

    tower = replace(clip.vision, forward=forward)
    with pytest.raises(KeyboardInterrupt):
        image_features(tower, files)
    first = image_features(tower, files)[0]
    moved = find_images(shutil.copytree(tmp_path / "a", tmp_path / "b"))
    assert torch.equal(image_features(tower, moved)[0], first) and encoded == [8, 8, 8, 4]
    Image.new("RGB", (9, 9)).save(moved[0])
    image_features(tower, moved)
    image_features(replace(tower, preprocessing="other"), moved[:2])
    assert encoded[4:] == [1, 2]


def test_bad_input_gives_one_message(cli, photos, options, tmp_path):
    twins = blotted(tmp_path / "twins", ["Oak_Tree", "oak tree"], 1)
    broken = blotted(tmp_path / "broken", ["a"], 1)
    (broken / "a/bad.jpg").write_text("not a photo")
    out = ("--out", tmp_path / "out")
    for arguments, message in [
        (("tune", twins, *options, *out), "'Oak_Tree' and 'oak tree' both get the name"),
        (("tune", broken, *options, *out), "Cannot read the image .*bad.jpg"),
        (("tune", photos, *options, "--max-drop", 1, *out), "Too few shots.*takes 99 distinct"),
        (("tune", photos, "--vocabulary", "absent.txt", *out), "No such file.*absent.txt"),
        (("tune", photos, *options, "--out", options[1]), "names.txt is a file"),
        (("encode", tmp_path / "absent", *out), "absent is not a folder"),
        (("predict", tmp_path, photos), "not a usable saved classifier"),
        (("evaluate", options[1]), "names.txt is not a usable embeddings file"),
        (("forecast", options[1], "--size", 1, "--seed", -1), "seed must not be negative"),
        (("run", "svft", "--out", tmp_path), "is a folder"),
        (("run", "svtf"), "Unknown notebook 'svtf'. Did you mean svft"),
        (("run", "svft", "-p", "epoch", 3), "Unknown parameter 'epoch'. Did you mean epochs"),
    ]:
        with pytest.raises(SystemExit, match=message) as stop:
            cli(*arguments)
        assert "\n" not in str(stop.value) and not (tmp_path / "out").exists()


def test_run_names_the_extra_that_it_needs(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupytext", None)
    with pytest.raises(SystemExit, match=r"vocabscale\[notebooks\] \(jupytext is missing"):
        cli("run", "svft")


def test_help_and_import_do_not_load_torch():
    command = [sys.executable, "-X", "importtime", "-m", "vocabscale", "tune", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-drop" in done.stdout and "vocabtool.arguments" in done.stderr
    assert "torch" not in done.stderr and "numpy" not in done.stderr


def test_the_wheel_holds_the_notebooks_and_the_embeddings(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    files = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    for pattern in (
        "vocablab/embeddings/*.npz",
        "vocablab/results/*.jsonl",
        "vocabscale/methods/searched/*",
        "vocabtool/**/*.py",
    ):
        wanted = {path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)}
        assert wanted and wanted <= files
    assert "vocablab/notebooks/svft.py" in files
    assert next(tmp_path.glob("*.whl")).stat().st_size < 100e6
