"""Which images and names a task takes, and where the paper preset finds them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import scipy.io
import torch
import torchvision
from PIL import Image

from vocablab.data import splits, suite
from vocablab.data.datasets import Dataset
from vocablab.data.sources import find, shipped
from vocablab.fitting.recipes import authors_recipe
from vocablab.parameters import read
from vocabscale import InputError, Recipe, svft
from vocabscale.backbones.models import CLIP, SIGLIP
from vocabscale.methods.zero_shot import zero_shot
from vocabtool.files.embeddings import Embeddings


def first_task(dataset):
    return splits.each_group(dataset, 0)[0]


def rows(features):
    return {tuple(row) for row in torch.as_tensor(features)[:, :8].tolist()}


@pytest.mark.parametrize(
    ("reported", "searching", "counts"),
    [
        (
            partial(suite.main, models=suite.FIRST),
            partial(suite.search, models=suite.FIRST),
            (67, 11),
        ),
        (suite.hard, partial(suite.hard, searching=True), (13, 4)),
    ],
)
def test_no_class_is_a_target_twice_in_the_suite_and_its_search(reported, searching, counts):
    parts = reported(read({})), searching(read({}))
    targets = [(t.dataset.name, name) for tasks in parts for t in tasks for name in t.groups[0]]
    assert tuple(map(len, parts)) == counts and len(set(targets)) == len(targets)
    assert all(task.validate for task in parts[1]) and not any(task.validate for task in parts[0])


@pytest.mark.parametrize(
    ("name", "prompt"),
    [
        ("eurosat", "a centered satellite photo of Annual Crop Land."),
        ("dtd", "banded texture."),
        ("pets", "a photo of a abyssinian, a type of pet."),
    ],
)
def test_clip_has_the_fields_prompts(name, prompt):
    problem, _ = splits.whole(Dataset(name, CLIP)).load()
    assert problem.prompts([0]).texts[0].lower() == prompt.lower()
    assert float(problem.prompts([0]).encode()[0] @ problem.text[0]) > 0.999


def test_fig_4_has_the_papers_size():
    tasks = suite.main(read({}), names=["birds525"])
    problem, tests = tasks[0].load()
    assert (problem.targets, len(problem.names), len(tests.label.unique())) == (25, 525, 525)


def test_no_two_tasks_share_a_target_and_the_target_comes_first():
    tasks = splits.each_group(Dataset("birds150", SIGLIP), 0)
    targets = [name for task in tasks for name in task.groups[0]]
    assert len(targets) == len(set(targets)) == 125
    problem, tests = tasks[1].load()
    assert len(problem.names) == 525 and tests.group.bincount().tolist() == [25] * 21
    assert problem.label.bincount().tolist() == [16] * 25
    assert authors_recipe(svft, tasks[1]) == Recipe(2e-4 * 400 / 128, 200, "sgd", 400)


def test_labels_follow_their_names_and_validation_reads_no_test_image():
    task = first_task(Dataset("cifar100", SIGLIP))
    data, (problem, tests) = task.dataset.embeddings, task.load()
    expected = [data.names[y].replace("_", " ") for y in data.label]
    assert [problem.names[y] for y in tests.label] == expected
    problem, tests = replace(task, shots=8, validate=True).load()
    shots, held = rows(problem.feature), rows(tests.feature)
    assert len(shots) == 40 and len(held) == 800
    assert shots | held <= rows(data.train_image) and not shots & held


def test_a_file_without_training_images_is_halved(tmp_path):
    data = Embeddings.load(shipped("cifar100"))
    Embeddings(data.image, data.label, data.text, data.names, data.group).save(tmp_path / "a.npz")
    task = replace(first_task(Dataset(str(tmp_path / "a.npz"), None)), shots=(1, 30))
    assert not rows(replace(task, validate=True).load()[1].feature) & rows(
        replace(task, shots=30).load()[1].feature
    )
    problem, tests = task.load()
    assert problem.label.bincount().tolist() == [1, 20, 1, 20, 1]
    assert not rows(problem.feature) & rows(tests.feature)


def test_the_hardest_classes_are_chosen_without_test_images_and_nonsense_hides_them():
    dataset = Dataset("cifar100", SIGLIP)
    task = splits.hardest(dataset, 10)[0]
    problem, tests = splits.whole(dataset).load()
    right = zero_shot(problem)(problem.feature).argmax(1) == problem.label
    accuracy = problem.label[right].bincount(minlength=100)
    rest = sorted(set(range(100)) - {*task.groups[0], *task.groups[1]})
    assert accuracy[task.groups[0]].max() <= accuracy[rest].min()
    assert accuracy[task.groups[1]].min() >= accuracy[rest].max()
    plain, hidden = task.load()[0], splits.nonsense(task).load()[0]
    assert not set(hidden.names[:10]) & set(plain.names) and hidden.names[10:] == plain.names[10:]
    torch.testing.assert_close(hidden.text[:10], hidden.model.encode_names(hidden.names[:10]))


def test_single_images_are_the_same_training_images_plain_and_purified():
    whole = splits.whole(Dataset("eurosat", SIGLIP), open_names=False)
    data = whole.dataset.embeddings
    single = splits.single_images(whole, 30)
    problem, plain = replace(single, anchors=False).load()
    _, purified = single.load()
    assert len(problem.label) == 0 and plain.label.bincount().tolist() == [3] * 10
    taken = [(data.train_image == row.numpy()).all(1).argmax() for row in plain.feature]
    np.testing.assert_array_equal(plain.feature, data.train_image[taken])
    np.testing.assert_array_equal(purified.feature, data.train_anchor[taken])


def picture(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8)).save(path)
    return path


def stems(classes):
    return {name: [file.stem for file in files] for name, files in classes.items() if files}


def test_the_official_flowers_layout(tmp_path, monkeypatch):
    monkeypatch.setattr(torchvision.datasets.flowers102, "check_integrity", lambda *_: True)
    for number in range(1, 4):
        picture(tmp_path / f"flowers-102/jpg/image_{number:05}.jpg")
    two = {"trnid": [1, 1], "valid": [2, 2], "tstid": [3, 3]}
    scipy.io.savemat(tmp_path / "flowers-102/setid.mat", two)
    scipy.io.savemat(tmp_path / "flowers-102/imagelabels.mat", {"labels": [1, 1, 1]})
    test, train, _ = find("flowers102", tmp_path)
    assert set(stems(test)["pink primrose"]) == {"image_00003"}
    assert set(stems(train)["pink primrose"]) == {"image_00001", "image_00002"}


def test_the_official_pets_layout(tmp_path):
    (notes := tmp_path / "oxford-iiit-pet/annotations").mkdir(parents=True)
    for split, number in (("trainval", 1), ("test", 2)):
        picture(notes.parent / f"images/basset_hound_{number}.jpg")
        (notes / f"{split}.txt").write_text(f"basset_hound_{number} 1 2 1\n")
    test, train, _ = find("pets", tmp_path)
    assert stems(test) == {"Basset Hound": ["basset_hound_2"]}
    assert stems(train) == {"Basset Hound": ["basset_hound_1"]}


def test_the_official_cars_layout(tmp_path):
    (kit := tmp_path / "stanford_cars/devkit").mkdir(parents=True)
    names = np.array(["Audi A5 2012", "Fiat 500 2012"], dtype=object)
    scipy.io.savemat(kit / "cars_meta.mat", {"class_names": names})
    notes = {
        "train": kit / "cars_train_annos.mat",
        "test": kit / "../cars_test_annos_withlabels.mat",
    }
    for split, file in notes.items():
        files = [picture(kit.parent / f"cars_{split}/{split}{i}.jpg").name for i in (1, 2)]
        table = np.array([(2, files[0]), (1, files[1])], dtype=[("class", "i"), ("fname", "O")])
        scipy.io.savemat(file, {"annotations": table})
    test, train, _ = find("cars", tmp_path)
    assert stems(test) == {"Audi A5 2012": ["test2"], "Fiat 500 2012": ["test1"]}
    assert stems(train)["Audi A5 2012"] == ["train2"]


def test_a_video_group_of_ucf101_is_on_one_side_only(tmp_path):
    for name in ("Archery", "Biking"):
        for clip in ("g07_c01", "g07_c02", "g08_c01", "g08_c02"):
            picture(tmp_path / f"ucf101-frames/{name}/v_{name}_{clip}.jpg")
    test, train, _ = find("ucf101", tmp_path)
    assert stems(test)["Biking"] == ["v_Biking_g07_c01", "v_Biking_g07_c02"]
    assert stems(train)["Biking"] == ["v_Biking_g08_c01", "v_Biking_g08_c02"]


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("entity13", "image-net.org.*imagenet/train/"),
        ("birds525", "Kaggle.*birds525/train/<class>"),
    ],
)
def test_a_missing_dataset_says_where_to_get_it(tmp_path, dataset, message):
    with pytest.raises(InputError, match=message):
        find(dataset, tmp_path)
