"""Folders in the shapes that datasets come in, and what `encode` makes of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from vocabscale import InputError, Photos, encode
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.folders import check_spelling, list_names, read_folder
from vocabtool.files.images import find_images


@pytest.fixture
def make(tmp_path, caplog, monkeypatch):
    """Makes a folder from paths, in which `*` is each of two classes, and from files' texts."""
    caplog.set_level("INFO", "vocabscale")

    monkeypatch.chdir(tmp_path)

    def folder(paths, texts=()):
        files = {p.replace("*", name): "" for p in paths.split() for name in ("kettle", "otter")}
        for name, text in (files | dict(texts)).items():
            (file := tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return Path("root")

    return folder


def file_names(classes):
    return classes and {name: [file.name for file in files] for name, files in classes.items()}


A, B = ({"kettle": [file], "otter": [file]} for file in ("a.png", "b.png"))


@pytest.mark.parametrize(
    ("paths", "evaluated", "train", "unused"),
    [
        ("Images/*/a.png Annotation/*/a", A, None, 0),
        ("archive/v2/*/a.png archive/cover.png", A, None, 1),
        ("images/*/a.png masks/*/a.png", A, None, 2),
        ("*/images/a.png */boxes.txt", A, None, 0),
        ("part1/*/a.png part2/*/b.png", {c: A[c] + B[c] for c in A}, None, 0),
        ("otter/a.png otter/b.png otter/c/d.png", {"otter": ["a.png", "b.png", "d.png"]}, None, 0),
        ("data/train/*/a.png data/test/*/b.png", B, A, 0),
        ("train/*/a.png eval/*/b.png", B, A, 0),
        ("Training_Set/*/a.png test2017/*/b.png", B, A, 0),
        ("x_train/x_train/*/a.png x_test/x_test/*/b.png x_pred/c.png", B, A, 1),
        ("x_train/*/a.png x_pred/c.png", A, None, 1),
        ("train/*/a.png test/*/b.png val/*/c.png", B, A, 2),
        ("train/*/a.png test/c.png val/*/b.png", B, A, 1),
        ("train/*/a.png test/unknown/c.png", A, None, 1),
        ("train/*/images/a.png val/images/b.png test/images/c.png", A, None, 2),
        ("train/*/a.png test/otter/b.png test/kettle/.keep", {"otter": ["b.png"]}, A, 0),
    ],
)
def test_the_right_level_becomes_the_classes(make, caplog, paths, evaluated, train, unused):
    assert list(map(file_names, read_folder(make(paths)))) == [evaluated, train]
    assert f"Left out {unused} images" in caplog.text if unused else not caplog.text


@pytest.mark.parametrize(
    ("paths", "level", "classes"),
    [
        ("*/day/a.png */night/b.png", "top", ["kettle", "otter"]),
        ("north/*/a.png south/*/b.png", "inner", ["kettle", "otter"]),
        (
            "train/steam/a.png train/diesel/a.png car/a.png bus/a.png",
            "top",
            ["bus", "car", "train"],
        ),
        ("test/blood/a.png test/eye/a.png bed/a.png", "top", ["bed", "test"]),
        ("train/a.png test/a.png bus/a.png", "top", ["bus", "test", "train"]),
        ("images/a.png unknown/a.png", "top", ["images", "unknown"]),
    ],
)
def test_folders_with_two_readings_are_refused_with_the_flag(make, paths, level, classes):
    with pytest.raises(InputError, match=f"--class-folders {level}"):
        read_folder(folder := make(paths))
    rows = list_names(Photos(folder, class_folders=level))
    assert [row["name"] for row in rows] == classes
    assert sum(row["images"] for row in rows) == len(find_images(folder))


@pytest.mark.parametrize(
    "classes",
    [
        ["otter"],
        ["bullet_train"],
        ["bus", "train"],
        ["bullet_train", "oval", "test_tube"],
        ["otter", "unknown"],
        ["train", "valve"],
        ["1990 Ford Mustang", "35 mm camera", "7 Up"],
    ],
)
@pytest.mark.parametrize("below", ["", "images/"])
def test_classes_are_not_taken_for_splits_wrappers_or_ids(make, classes, below):
    rows = list_names(make("", {f"{name}/{below}a.png": "" for name in classes}))
    assert rows == [{"name": c, "words": c.replace("_", " "), "images": 1} for c in classes]


ONE_HOT = "filename, kettle, otter\n1.png, 1, 0\n2.png, 0, 1\n3.png, 1, 1"
LABELLED = {"kettle": ["1.png"], "otter": ["2.png"]}


@pytest.mark.parametrize(
    ("texts", "split"),
    [
        ({"train/_classes.csv": ONE_HOT, "test/_classes.csv": ONE_HOT}, True),
        (
            {
                f"{s}.csv": f",path,label\n1,{s}/2.png,otter\n2,{s}/1.png,kettle"
                for s in ("train", "test")
            },
            True,
        ),
        ({"labels.csv": "id,breed\n1,kettle\n2,otter", "test_submission.csv": ONE_HOT}, False),
        ({"train.csv": ONE_HOT, "test.csv": "file,width,height\n1.png,5,6"}, False),
        ({"train/train_annotations.txt": "1.png\tkettle\t0\t9\n2.png\totter\t3\t7"}, False),
    ],
)
def test_a_table_labels_flat_splits(make, caplog, texts, split):
    folder = make("train/1.png train/2.png train/3.png test/1.png test/2.png", texts)
    assert list(map(file_names, read_folder(folder))) == [LABELLED, LABELLED if split else None]
    assert f"Left out {1 if split else 3} images" in caplog.text


@pytest.mark.parametrize("where", ["", "images/", "train/"])
def test_a_table_labels_a_flat_folder(make, where):
    folder = make(f"{where}1.png {where}2.png", {"metadata.csv": ONE_HOT})
    assert list(map(file_names, read_folder(folder))) == [LABELLED, None]


PAIRS = [("1.png", "kettle"), ("2.png", "otter"), ("3.png", "otter")]
TABLES = {
    "metadata.jsonl": "\n".join(json.dumps({"file_name": f, "label": c}) for f, c in PAIRS),
    "labels.json": '{"classes": ["kettle", "otter"], "labels": {"1": 0, "2": 1, "3": 1}}',
    "detailed.json": json.dumps({"labels": {f[0]: {"label": c} for f, c in PAIRS}}),
    "by_photo.json": json.dumps(dict(PAIRS)),
    "by_class.json": '{"kettle": ["1.png"], "otter": ["2.png", "3.png"]}',
    "dataset.json": json.dumps({"labels": PAIRS}),
    "create_ml.json": json.dumps([{"image": f, "annotations": [c]} for f, c in PAIRS]),
    "studio.json": json.dumps(
        [
            {
                "data": {"image": f"/data/upload/1/0a1b2c3d-{f}"},
                "annotations": [{"id": 1, "result": [{"value": {"choices": [c]}}]}],
            }
            for f, c in PAIRS
        ]
    ),
    "_annotations.coco.json": json.dumps(
        {
            "images": [{"id": i, "file_name": f} for i, (f, _) in enumerate(PAIRS)],
            "categories": [{"id": 0, "name": "kettle"}, {"id": 1, "name": "otter"}],
            "annotations": [{"image_id": i, "category_id": min(i, 1)} for i in range(3)],
        }
    ),
    "studio.csv": "annotator,choice,image\n" + "\n".join(f"1,{c},/data/{f}" for f, c in PAIRS),
    "named.csv": "name,label\n" + "\n".join(f"{f},{c}" for f, c in PAIRS),
    "titled.csv": "file,name,label\n1.png,Ann,kettle\n2.png,Bo,otter\n3.png,Cy,otter",
    "typed.csv": "file,label\n1.png,kettle\n2.png,otter\n3.png,OTTER.",
    "coded.csv": "file;label;label_name\n1.png;0;kettle\n2.png;1;otter\n3.png;1;otter",
    "bare.tsv": "\n".join(f"C:\\photos\\{f}\t{c}" for f, c in PAIRS),
    "gt.txt": "\n".join(f"{f} {c}" for f, c in PAIRS),
}
BY_TABLE = {"kettle": ["1.png"], "otter": ["2.png", "3.png"]}


@pytest.mark.parametrize("name", TABLES)
def test_tools_exports_label_photos_and_are_never_ignored(make, name):
    folder = make("data/1.png data/2.png data/3.png", {name: TABLES[name]})
    assert file_names(read_folder(folder)[0]) == BY_TABLE
    (folder / "north").mkdir()
    (folder / "data/2.png").rename(folder / "north/2.png")
    (folder / "data").rename(folder / "south")
    with pytest.raises(InputError, match=f"north.*kettle.*--labels.*{name}.*--class-folders top"):
        read_folder(folder)
    assert file_names(read_folder(Photos(folder, folder / name))[0]) == BY_TABLE
    assert list(read_folder(Photos(folder, class_folders="top"))[0]) == ["north", "south"]


def test_a_table_tells_apart_the_same_file_name_in_two_cameras(make):
    rows = (
        "File,Camera,Species\na.png,north,otter\na.png,south,fox\nb.png,north,fox\nb.png,east,owl"
    )
    folder = make("north/a.png north/b.png south/a.png", {"labels.csv": rows})
    classes, _ = read_folder(Photos(folder, folder / "labels.csv"))
    assert classes == {
        "fox": [folder / "north/b.png", folder / "south/a.png"],
        "otter": [folder / "north/a.png"],
    }
    (folder / "labels.csv").write_text("File,Species\na.png,otter")
    with pytest.raises(InputError, match="'a.png' may be .*north.* or .*south"):
        read_folder(Photos(folder, folder / "labels.csv"))


def test_a_flag_chooses_between_columns_of_classes(make):
    rows = "file,choice,weather\n1.png,kettle,sun\n2.png,otter,sun\n3.png,otter,rain"
    folder = make("1.png 2.png 3.png", {"export.csv": rows})
    with pytest.raises(InputError, match="--label-column 'choice'.*--label-column 'weather'"):
        read_folder(folder)
    assert file_names(read_folder(Photos(folder, label_column="choice"))[0]) == BY_TABLE


@pytest.mark.parametrize(
    "table",
    [
        "file,label\nkettle/a.png,0\notter/a.png,1",
        "file,label,photographer\nkettle/a.png,Kettle,Ann\notter/a.png,Otter,Bo",
        "file,breed\nkettle/a.png,kettle\notter/a.png,otter",
        "file,width,height\nkettle/a.png,3,4\notter/a.png,5,6",
        "file,date\nkettle/a.png,2024-05-01\notter/a.png,2024-05-01",
        "file\nkettle/a.png\notter/a.png",
        "class,group\nkettle,thing\notter,animal",
        'Notes, in no "shape\nat all,,,',
    ],
)
def test_a_table_that_does_not_contradict_the_folders_changes_nothing(make, table):
    assert file_names(read_folder(make("*/a.png", {"info.csv": table}))[0]) == A


def test_captions_are_no_classes(make):
    rows = "".join(f"\n{i}.png,a photo of otter number {i}" for i in range(3))
    with pytest.raises(InputError, match="no table that labels"):
        read_folder(make("0.png 1.png 2.png", {"metadata.csv": f"file_name,text{rows}"}))


@pytest.mark.parametrize("paths", ["1.png", "north/1.png south/2.png"])
def test_a_workbook_among_the_photos_is_named(make, paths):
    with pytest.raises(InputError, match="species.xlsx is a workbook"):
        read_folder(make(paths, {"species.xlsx": "PK"}))


@pytest.mark.parametrize("misspelt", ["ottre", "otters", "oter"])
def test_a_misspelt_test_class_is_no_open_class(make, misspelt):
    folder = make(f"train/*/a.png test/kettle/a.png test/{misspelt}/a.png")
    with pytest.raises(InputError, match=f"'{misspelt}' may be 'otter' misspelt"):
        encode(folder, "x.npz", backbone="never-loaded")


def test_a_test_class_with_a_name_of_its_own_is_an_open_class():
    classes = ["Barn Owl", "class 1", "black throated warbler", "mouse"]
    tested = ["Barred Owl", "class 2", "black throated bushtit", "moose"]
    with pytest.raises(InputError, match="'moose' may be 'mouse'"):
        check_spelling(tested, classes, [])
    check_spelling(tested, classes, ["Moose"])


def test_limits_are_checked_before_any_photo_is_encoded(make, tiny, monkeypatch):
    folder = make("*/a.png")
    Image.new("L", (8, 8)).save(folder / "kettle/a.png")
    Image.new("L", (808, 8)).save(folder / "otter/a.png")
    with pytest.raises(InputError, match="otter/a.png.*808 x 8"):
        encode(folder, "x.npz", backbone="never-loaded")
    Image.new("L", (8, 8)).save(folder / "otter/a.png")
    monkeypatch.delattr("vocabtool.files.features.image_features")
    with pytest.raises(InputError, match="tokens"):
        encode(folder, "x.npz", backbone=tiny()[0], vocabulary=["9" * 100])


@pytest.mark.parametrize(
    "paths",
    ["a.png", "images/a.png", "train/a.png test/b.png", "train/a.png test/*/b.png"]
    + ["train/images/a.png train/labels/a.txt valid/images/b.png", "notes.txt"],
)
def test_images_without_labels_are_refused(make, paths):
    with pytest.raises(InputError, match="no class folders, and no table"):
        read_folder(make(paths))


@pytest.mark.parametrize(
    "classes",
    [
        ["001.castle", "017.teapot"],
        ["0_castle", "1_teapot"],
        ["castle_0", "teapot_1"],
        ["n02980441", "n04398044"],
        ["n90000011-castle", "n90000027-teapot"],
    ],
)
def test_ids_leave_the_words_and_stay_in_the_name(make, classes):
    rows = list_names(make(" ".join(f"{name}/a.png" for name in classes)))
    assert {row["name"]: row["words"] for row in rows} == dict(
        zip(classes, ["castle", "teapot"], strict=True)
    )


def test_bare_numbers_point_to_rename(make, caplog):
    folder = make("1/a.png 2/a.png", {"names.json": '{"1": "castle", "2": "teapot"}'})
    renamed = list_names(folder, rename=folder / "names.json")
    assert [row["words"] for row in renamed] == ["castle", "teapot"]
    assert "--rename" not in caplog.text
    assert [row["words"] for row in list_names(folder)] == ["1", "2"]
    assert "--rename" in caplog.text


def test_a_link_to_a_parent_repeats_no_image(make):
    folder = make("*/a.png")
    (folder / "otter/all").symlink_to(folder.resolve())
    assert len(find_images(folder)) == 2


def test_encode_leaves_out_copies_and_classes_listed_with_ids(tmp_path, tiny, clip, caplog):
    for grey, name in enumerate(["train/01.otter", "train/02.kettle", "test/01.otter"]):
        (tmp_path / name).mkdir(parents=True)
        Image.new("L", (32, 32), 100 * grey).save(tmp_path / name / "a.png")
    shutil.copy(tmp_path / "test/01.otter/a.png", tmp_path / "test/01.otter/again.png")
    shutil.copytree(tmp_path / "train/02.kettle", tmp_path / "test/02.kettle")
    (tmp_path / "open.txt").write_text("0 otter\n1 kettle\n2 gate")
    for _ in range(2):  # it may replace an embeddings file
        encode(tmp_path, tmp_path / "x.npz", backbone=tiny()[0], vocabulary=tmp_path / "open.txt")
    data = Embeddings.load(tmp_path / "x.npz")
    assert data.names == ["01.otter", "02.kettle", "gate"]
    assert (data.label.tolist(), data.train_label.tolist()) == ([0], [0, 1])
    np.testing.assert_allclose(data.text, clip.encode_names(["otter", "kettle", "gate"]), atol=1e-5)
    assert data.scale == clip.scale
    assert "Left out 2 test images" in caplog.text


@pytest.mark.parametrize("out", ["mine.txt", "other.npz", "otter/a.png", "mine.txt/x.npz"])
def test_encode_replaces_no_file_of_another_kind(make, out):
    folder = make("", {"otter/a.png": "photo", "mine.txt": "kettle"})
    np.savez(folder / "other.npz", weights=np.ones(3))
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    with pytest.raises(InputError, match="not an embeddings file|is a file"):
        encode(folder, folder / out, vocabulary=folder / "mine.txt", backbone="never-loaded")
    assert before == {file: file.read_bytes() for file in folder.rglob("*.*")}
