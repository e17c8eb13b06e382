"""Files as people have them: name lists, photos, folders and embeddings files."""

import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from vocabscale import InputError, evaluate
from vocabscale.photo import read_image
from vocabscale.words import plain
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.folders import read_folder
from vocabtool.files.names import read_names, read_pairs
from vocabtool.files.writing import replacing

FIXTURES = Path(__file__).parent / "fixtures"
CLEAN = ["Granny Smith", "crème brûlée", "kite, bird"]
LISTS = {
    "plain.txt": "Granny Smith\ncrème brûlée\nkite, bird".encode(),
    "windows.TXT": "\ufeffGranny Smith\r\n\r\n  crème brûlée \r\nkite, bird\r\n\r\n".encode(),
    "mac.txt": "Granny Smith\rcrème brûlée\rkite, bird\r".encode(),
    "utf16.txt": "Granny Smith\r\ncrème brûlée\r\nkite, bird".encode("utf-16"),
    "repeats.txt": "Granny\xa0Smith\ngranny-smith\nGRANNY_SMITH\ncrème brûlée\nkite, bird".encode(),
    "pasted.txt": "```text\nGranny Smith\ncrème brûlée\nkite, bird\n```\n".encode(),
    "bare.csv": 'Granny Smith\ncrème brûlée\n"kite, bird"'.encode(),
    "unquoted.csv": "Name\nGranny Smith\ncrème brûlée\nkite, bird".encode(),
    "comma.csv": 'id,name\n1,Granny Smith\n,\n2,crème brûlée\n3,"kite, bird"\n'.encode(),
    "excel.CSV": (
        "sep=;\nMy list;;\n;;\nID;Common Name;\n1;Granny Smith;\n2;crème brûlée;\n3;kite, bird;"
    ).encode(),
    "tabs.tsv": "LABEL\tid\nGranny Smith\t1\ncrème brûlée\t2\nkite, bird\t3".encode("utf-16"),
}


@pytest.mark.parametrize("name", LISTS)
def test_name_lists_read_as_the_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(LISTS[name])
    assert read_names(tmp_path / name) == CLEAN


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        (b"latin,english\nFelis,cat\n", "English", ["cat"]),
        (b"My list\nMarch\nid;name\n1;cat\n", None, ["cat"]),
        (b"1,cat\n2,dog\n3,fox\n", "2", ["cat", "dog", "fox"]),
        (b"cork\nlabel\nwine\n", None, ["cork", "label", "wine"]),
        (b"Felis,cat\nCanis,dog\n", "2", ["cat", "dog"]),
        (b"latin,english\nFelis,cat\n", None, "several columns.*--column.*latin.*english"),
        (b"latin,english\nFelis,cat\n", "french", "lacks 'french'"),
        ("crème".encode("cp1252"), None, "list.csv is not UTF-8"),
        (b"\n\n", None, "list.csv holds no names"),
        (b"x" * 201, None, "201 characters; the limit is 200"),
        (b"a\nb\nc\nd", None, "4 names; the limit is 3"),
        (b'name,id\n"cat,1\ndog,2\nfox,3\n', None, "not valid CSV"),
    ],
)
def test_columns_and_refusals(tmp_path, monkeypatch, content, column, expected):
    monkeypatch.setattr("vocabtool.files.ids.MAX_NAMES", 3)
    (file := tmp_path / "list.csv").write_bytes(content)
    if isinstance(expected, list):
        assert read_names(file, column) == expected
    else:
        with pytest.raises(InputError, match=expected):
            read_names(file, column)


def test_folder_names_become_words(tmp_path):
    given = ["oak_tree", "AnnualCrop", "McDonald", "iPhone", "C++"]
    assert list(map(plain, given)) == ["oak tree", "Annual Crop", "McDonald", "iPhone", "C++"]
    assert read_names(["C++", "C#", "c++"]) == ["C++", "C#"]
    (file := tmp_path / "rename.csv").write_text("Name;Folder\nsea or lake;SeaLake\n")
    assert read_pairs(file, "folder", "name") == {"sealake": "sea or lake"}


def test_photos_are_read_as_a_viewer_shows_them(tmp_path):
    upright = Image.fromarray(np.arange(72, dtype=np.uint8).reshape(4, 6, 3))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / "phone.png", exif=exif)
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "alpha.png")
    Image.new("P", (4, 4)).save(tmp_path / "palette.gif", transparency=0)
    Image.new("CMYK", (4, 4), (0, 255, 255, 0)).save(tmp_path / "print.tif")
    for photo in (tmp_path / "phone.png", Image.open(tmp_path / "phone.png")):
        assert read_image(photo).tobytes() == upright.tobytes()
    colours = {
        "alpha.png": (255,) * 3,
        "palette.gif": (255,) * 3,
        "print.tif": (255, 0, 0),
    }
    assert {name: read_image(tmp_path / name).getpixel((0, 0)) for name in colours} == colours


RAMP = np.arange(256).reshape(16, 16)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm", "ppm"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_deep_grey_is_scaled_by_the_bits_that_it_uses(tmp_path, bits, suffix):
    Image.fromarray((RAMP << bits - 8).astype(np.uint16)).save(file := tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(np.asarray(read_image(file))[..., 0], RAMP)


def test_deep_colour_is_read_or_refused_but_never_black(tmp_path):
    def ppm(bits, maximum):
        pixels = (RAMP.repeat(3) * (2**bits - 1) // 255).astype(">u2")
        (file := tmp_path / "a.ppm").write_bytes(b"P6 16 16 %d\n" % maximum + pixels.tobytes())
        return np.asarray(read_image(file))[..., 0]

    np.testing.assert_allclose(ppm(16, 65535), RAMP, atol=1)
    np.testing.assert_allclose(ppm(10, 1023), RAMP, atol=1)
    with pytest.raises(InputError, match="a.ppm.*at most 12 bits"):
        ppm(10, 65535)


def test_a_phones_heic_is_read_upright(tmp_path):
    upright = Image.new("RGB", (64, 32), "red")
    upright.paste("blue", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / "IMG_1.HEIC", exif=exif.tobytes())
    assert np.abs(np.asarray(read_image(tmp_path / "IMG_1.HEIC"), int) - upright).mean() < 5


def test_arrays_bytes_and_open_files_are_photos(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(file := tmp_path / "a.png")
    arrays = pixels, pixels / 255, torch.from_numpy(pixels).permute(2, 0, 1)
    with file.open("rb") as stream:
        for photo in (*arrays, file.read_bytes(), bytearray(file.read_bytes()), stream, stream):
            np.testing.assert_array_equal(read_image(photo), pixels)
    for bad in (pixels.ravel(), pixels - 128.0, pixels[:0], b"text", None, 3):
        with pytest.raises(InputError, match="Cannot read the image given as"):
            read_image(bad)


def test_unreadable_and_oversized_images_are_named(tmp_path, monkeypatch):
    Image.effect_noise((200, 200), 50).save(file := tmp_path / "cut.jpg")
    file.write_bytes(file.read_bytes()[:3000])
    with pytest.raises(InputError, match="cut.jpg.*truncated"):
        read_image(file)
    Image.new("F", (4, 4), -3.5).save(tmp_path / "float.tif")
    with pytest.raises(InputError, match="float.tif.*values run from -3.5"):
        read_image(tmp_path / "float.tif")
    monkeypatch.setattr("vocabscale.photo.MAX_PIXELS", 100)
    with pytest.raises(InputError, match="cut.jpg.*200 x 200; the limits are 100 pixels"):
        read_image(file)  # refused from its header, before any decoding


def test_a_photo_above_pillows_limit_opens_and_leaves_the_limit_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    for name in ("large.jpg", "large.tif"):
        Image.new("RGB", (50, 50)).save(tmp_path / name)
        assert read_image(tmp_path / name).size == (50, 50) and Image.MAX_IMAGE_PIXELS == 100


def test_folders_as_people_have_them(tmp_path, photos):
    for name in ("train", "bus"):  # a class may be called "train"
        shutil.copytree(photos / "red_apple", tmp_path / "flat" / name)
        shutil.copytree(photos / "red_apple", tmp_path / "flat" / name / ".ipynb_checkpoints")
    flat = tmp_path / "flat"
    (flat / "bus/0.png").rename(flat / "bus/0.PNG")
    shutil.copytree(photos / "blue jay", flat / "train/steam")
    for junk in ("bus/Thumbs.db", "bus/._1.png", ".DS_Store", "notes.txt"):
        (flat / junk).write_text("junk")
    (flat / ".ipynb_checkpoints").mkdir()
    found, _ = read_folder(flat)
    assert list(found) == ["bus", "train"]
    assert [p.name for p in found["bus"]] == ["0.PNG", *(f"{i}.png" for i in range(1, 8))]
    for split in ("Train", "val"):
        shutil.copytree(flat, tmp_path / "split" / split)
    assert list(map(list, read_folder(tmp_path / "split"))) == [["bus", "train"]] * 2
    (tmp_path / "split/val").rename(tmp_path / "split/unsorted")
    found, train = read_folder(tmp_path / "split")
    assert (list(found), train) == (["bus", "train"], None)
    (flat / "empty").mkdir()
    with pytest.raises(InputError, match="flat/empty is empty"):
        read_folder(flat)


GOOD = {
    "image": np.eye(3),
    "label": np.arange(3),
    "text": np.eye(3),
    "names": np.array(list("abc")),
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": np.diag([1, np.nan, 1])}, "row 1 of `image` holds NaN"),
        ({"text": np.diag([1, 1, 0])}, "row 2 of `text` is all zeros"),
        ({"image": np.ones((3, 4))}, "`image` has 4 columns, `text` 3"),
        ({"image": np.ones(3)}, "`image` must be a matrix"),
        ({"label": np.array([0, 1, 3])}, "`label` is out of range"),
        ({"label": np.array([-1, 1, 2])}, "`label` is out of range"),
        ({"label": np.array([0, 0.5, 2])}, "`label` must hold whole numbers"),
        ({"group": np.arange(2)}, r"`group` has shape \(2,\)"),
        ({"names": np.array(list("abc"), object)}, "`names` must be a plain array"),
        ({"names": None}, "it lacks names"),
        ({"scale": 0}, "`scale` must be one positive number"),
        ({"version": 2}, "format version is 2"),
        ({"version": "one"}, "format version is 'one'"),
        ({"names": np.array(["a", "b", "c" * 5000])}, "5,000 characters; the limit is 200"),
    ],
)
def test_bad_embeddings_files_name_the_file_and_the_cause(tmp_path, change, message):
    np.savez(
        file := tmp_path / "bad.npz", **{k: v for k, v in (GOOD | change).items() if v is not None}
    )
    with pytest.raises(InputError, match=f"bad.npz.*{message}"):
        evaluate(file)


def test_a_truncated_member_is_called_damaged(tmp_path):
    np.savez(tmp_path / "good.npz", **GOOD)
    cut = tmp_path / "cut.npz"
    with zipfile.ZipFile(tmp_path / "good.npz") as good, zipfile.ZipFile(cut, "w") as archive:
        for name in good.namelist():
            archive.writestr(name, good.read(name)[: -9 if name == "text.npy" else None])
    with pytest.raises(InputError, match="`text` is cut short"):
        Embeddings.load(cut)


@pytest.mark.parametrize("scale", [1e-14, 1e-60, 1e25, 1e200])
def test_the_length_of_rows_does_not_matter(tmp_path, scale):
    rng = np.random.default_rng(0)
    text, label = rng.normal(size=(20, 8)), rng.integers(10, size=200)
    arrays = {"image": text[label] + rng.normal(size=(200, 8)), "text": text}
    scaled = {k: v * rng.choice([1, scale], (len(v), 1)) for k, v in arrays.items()}
    for name, rows in (("plain.npz", arrays), ("scaled.npz", scaled)):
        np.savez(tmp_path / name, **rows, label=label, names=np.arange(20).astype(str))
    assert evaluate(tmp_path / "scaled.npz") == evaluate(tmp_path / "plain.npz")


def test_what_is_odd_in_an_embeddings_file_is_said(tmp_path, caplog):
    np.savez(file := tmp_path / "odd.npz", **GOOD, groups=[0, 0, 1], notes=1, version="1")
    assert Embeddings.load(file).group.tolist() == [0, 0, 1]
    assert "ignoring ['notes']" in caplog.text


def test_a_repeated_name_in_an_embeddings_file_is_one_name(tmp_path):
    rows = np.eye(3)[[0, 1, 0]]
    np.savez(file := tmp_path / "a.npz", image=rows, text=rows, label=[0, 1, 2], names=list("abA"))
    assert evaluate(file) == {"acc_c": 100, "acc_universe": 100}
    assert read_names(file) == ["a", "b"]


def test_names_with_embeddings_and_a_revision_need_no_images(tmp_path):
    np.savez(file := tmp_path / "new.npz", text=np.eye(2), names=["a", "b"], revision="7fd15f0")
    data = Embeddings.load(file, images=False)
    assert (data.names, data.revision, data.image.shape) == (["a", "b"], "7fd15f0", (0, 2))


def test_the_version_1_embeddings_file_opens_whole():
    data = Embeddings.load(FIXTURES / "embeddings-1.npz")
    assert (data.names, data.backbone) == (["cat", "crème", "dog"], "example")
    assert (data.label.tolist(), data.train_label.tolist(), data.group.tolist()) == (
        [0, 2],
        [1],
        [0, 0, 1],
    )
    np.testing.assert_allclose(data.image, [[2, 1], [-1, 4]], atol=0.02)
    np.testing.assert_allclose([*data.train_image, *data.train_anchor], [[3, 3], [1, 2]], atol=0.02)
    np.testing.assert_allclose(data.text, [[1, 0], [0.5, 0.5], [0, 1]])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (file := tmp_path / "good").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(file) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


WRITER = """
import sys
from vocabtool.files.writing import replacing
with replacing(sys.argv[1]) as temporary:
    temporary.write_text("theirs")
    print("writing", flush=True)
    input()
"""


def test_a_killed_writer_leaves_the_old_file(tmp_path):
    (file := tmp_path / "file").write_text("old")
    command = [sys.executable, "-c", WRITER, file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"writing\n"
        writer.kill()
    assert file.read_text() == "old"


def test_of_simultaneous_writes_one_survives_whole(tmp_path):
    def write(number):
        with replacing(tmp_path / "file") as temporary:
            temporary.write_text(f"{number:03}" * 1000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(100)))
    (text,) = [file.read_text() for file in tmp_path.iterdir()]
    assert text == text[:3] * 1000
