"""Every notebook runs under the smoke and paper presets, and nbval fails on a wrong number."""

import json
import pickle
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pytest
import torchvision
from timm.data import ImageNetInfo

from vocabscale import InputError, load_backbone
from vocabscale.data.benchmarks import shipped
from vocabscale.data.breeds import BREEDS
from vocabscale.data.embeddings import Embeddings
from vocabscale.lab import report
from vocabscale.lab import run as run_module
from vocabscale.lab.execute import _parameters, source_notebook
from vocabscale.lab.methods import recipe
from vocabscale.lab.miniature import miniature
from vocabscale.lab.run import Run, convert

matplotlib.use("agg")
ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(path.stem for path in ROOT.glob("notebooks/*.py"))
UNDER_NBVAL = {path.stem for path in ROOT.glob("tests/smoke/*.ipynb")}
FOLDERS = ["dtd", "eurosat", "flowers102", "pets", "cars", "ucf101"]
WORDS = "ant bee cat dog eel fox gnu hen ibis jay".split()
once = cache(load_backbone)


def execute(name, **parameters):
    """Run a notebook's code in this process, with those of the parameters that it has."""
    scope = {}
    for cell in source_notebook(name).cells:
        if cell.cell_type == "code":
            exec(compile(cell.source, name, "exec"), scope)
            if "parameters" in cell.metadata.get("tags", ()):
                scope |= {key: value for key, value in parameters.items() if key in scope}
    return scope


@pytest.fixture
def glued(monkeypatch):
    values = {}
    monkeypatch.setattr(
        report, "glue", lambda key, value, display=True: values.update({key: value})
    )
    return values


@pytest.mark.parametrize("name", sorted(set(NOTEBOOKS) - UNDER_NBVAL))
def test_the_smoke_preset(monkeypatch, glued, name):
    monkeypatch.setattr(run_module, "load_backbone", once)
    execute(name, preset="smoke")
    numbers = [value for value in glued.values() if isinstance(value, str)]
    assert numbers and "nan" not in " ".join(numbers)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Miniature datasets in the layouts of the real ones."""
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    names = Embeddings.load(shipped("cifar100")).names
    (cifar := root / "cifar-100-python").mkdir()
    (cifar / "meta").write_bytes(pickle.dumps({"fine_label_names": names}))  # CIFAR's own format
    for split in ("train", "test"):
        batch = {
            "data": rng.integers(256, size=(400, 3072), dtype="u1"),
            "fine_labels": [*range(100)] * 4,
        }
        (cifar / split).write_bytes(pickle.dumps(batch))
        for name in ["birds525", *FOLDERS]:
            miniature(root / name / split, WORDS, 4, seed=len(split))
    miniature(root / "rare-species", WORDS, 4)
    numbers = {
        number for groups in BREEDS.values() for group in groups.values() for number in group
    }
    for split in ("train", "val"):
        miniature(root / "imagenet" / split, [ImageNetInfo().label_names()[n] for n in numbers], 1)
    (root / "concepts.txt").write_text("\n".join(WORDS[:5]))
    return root


@pytest.mark.parametrize("name", sorted(set(NOTEBOOKS) - {"speed", "worked_example"}))
def test_the_paper_preset_on_miniature_data(monkeypatch, tiny, data, glued, name):
    asked = set()
    monkeypatch.setattr(
        run_module, "load_backbone", lambda name: asked.add(name) or once(tiny()[0])
    )
    monkeypatch.setattr(torchvision.datasets.cifar, "check_integrity", lambda *_: True)
    sizes = {
        "epochs": 2,
        "groups": 1,
        "draws": 1,
        "seeds": 1,
        "splits": 1,
        "names": 100,
        "max_drop": 10,
    }
    if name in ("settings", "guarantee"):  # they hold out some of the four training images
        sizes["shots"] = 2 if name == "settings" else 4
    if name == "curves_gtma_shots":
        sizes |= {"shots": "1, 2", "datasets": "ucf101"}
    execute(name, preset="paper", data=str(data), concepts=str(data / "concepts.txt"), **sizes)
    assert "verdicts" in glued or name in ("settings", "your_data")
    openai, laion = "ViT-B-16-quickgelu/openai", "ViT-B-16/laion400m_e32"
    expected = {
        "table_openness": {openai},
        "reduced_size": {openai},
        "curves_fine_grained": {openai, laion},
        "table_gtma_few_shot": {laion},
    }
    assert asked == expected.get(name, asked) and not any("stitched" in name for name in asked)
    if name == "table_openness":
        assert {"cifar100.svft.acc_s", "entity13.svft.acc_s", "living17.svft.acc_s"} <= set(glued)


def test_the_paper_preset_has_the_papers_recipe(stitched):
    run = Run("paper")
    run.backbone = stitched
    made = recipe(run, "SVFT", run.tasks("birds150", 1)[0])
    assert (made.optimiser, made.epochs, made.batch, made.lr) == ("sgd", 200, 400, 2e-4 * 400 / 128)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("entity13", "image-net.org.*imagenet/train/n0"),
        ("birds525", "Kaggle.*birds525/train/<class>"),
    ],
)
def test_a_missing_dataset_says_where_to_get_it(tiny, tmp_path, dataset, message):
    with pytest.raises(InputError, match=message):
        Run("paper", tiny()[0], str(tmp_path)).maker(dataset)


def test_your_data_reports_on_a_small_uneven_folder(tiny, tmp_path, glued):
    miniature(tmp_path / "photos", ["$5 note_a", "<b>", "c"], 4)
    miniature(tmp_path / "photos", ["single"], 1)
    (tmp_path / "names.csv").write_text("id;english\n1;cat\n2;dog\n")
    files = {"folder": str(tmp_path / "photos"), "vocabulary": str(tmp_path / "names.csv")}
    scope = execute("your_data", backbone=tiny()[0], column="english", epochs=1, **files)
    assert scope["task"].problem.names == ["$5 note a", "<b>", "c", "single", "cat", "dog"]
    assert "prototype.capture" in glued


def test_parameters_as_papermill_and_people_pass_them(tmp_path):
    assert [
        convert("x", v, like)
        for v, like in [
            ("1e-3", 0.1),
            ("False", True),
            ("[1,2]", [0]),
            ("a, b", [""]),
            (3, [0.5]),
            ("4.0", 0),
        ]
    ] == [0.001, False, [1, 2], ["a", "b"], [3.0], 4]
    for value, like in [("many", 0), (1.5, 0), (-1, 0.1), ("nan", 0.1), ("[]", [0]), (True, 0)]:
        with pytest.raises(InputError, match="The parameter x must be"):
            convert("x", value, like)
    with pytest.raises(InputError, match="Did you mean smoke"):
        Run("smok")
    (file := tmp_path / "p.yaml").write_bytes("\ufeffMax-Drop:\t3\r\n\r\nlr: 1e-3\r\n".encode())
    assert _parameters([("lr", "2")], str(file)) == {"max_drop": 3, "lr": "2"}


def test_a_notebooks_error_is_one_message_and_writes_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="^vocabscale: svft: Unknown backbone 'vit'"):
        cli("run", "svft", "-p", "backbone", "vit")
    assert not list(tmp_path.iterdir())


def test_nbval_passes_a_close_number_and_fails_a_wrong_one(tmp_path):
    stored = ["41.9 of 20", "42.9 of 20", "43.1 of 20", "42.0 of 21", "42.0 at 20", "42.000 of 20"]
    cells = []
    for text in stored:
        output = nbformat.v4.new_output(
            "display_data", {"application/papermill.record/text/plain": text}
        )
        now = {
            "application/papermill.record/text/plain": "42.1 of 20"
            if "000" in text
            else "42.0 of 20"
        }
        cells.append(
            nbformat.v4.new_code_cell(
                f"display({json.dumps(now)}, raw=True)", outputs=[output], execution_count=1
            )
        )
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=source_notebook("svft").metadata)
    nbformat.write(notebook, tmp_path / "x.ipynb")
    shutil.copy(ROOT / "conftest.py", tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-q"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stdout.startswith("..FFFF")
