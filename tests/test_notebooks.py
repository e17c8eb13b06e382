"""Every notebook runs under the smoke and paper presets, and nbval fails on a wrong number."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pytest
import torchvision
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from timm.data import ImageNetInfo

from vocablab.data import datasets
from vocablab.data.breeds import BREEDS
from vocablab.data.sources import shipped
from vocablab.execute import source_notebook
from vocablab.data.miniature import miniature
from vocablab.notebooks import assigned, tagged
from vocablab.parameters import LAION, OPENAI
from vocabscale import InputError
from vocabtool.files.embeddings import Embeddings

matplotlib.use("agg")
ROOT = Path(__file__).parents[1]
SOURCES = {path.stem: path for path in sorted(ROOT.glob("notebooks/*.py"))}
EXPERIMENTS = [
    n for n, path in SOURCES.items() if "workers" in assigned(tagged(path, "parameters"))
]
WORDS = "ant bee cat dog eel fox gnu hen ibis jay".split()
# The backbones that each notebook's paper preset must ask for.
PAPER = {
    **dict.fromkeys("scaling_law svft takeaway_universe takeaway_names".split(), {OPENAI}),
    **dict.fromkeys("table_openness reduced_size".split(), {OPENAI}),
    **dict.fromkeys("ablation_selector ablation_svft".split(), {LAION}),
    **dict.fromkeys("table_gtma_few_shot table_gtma_zero_shot ablation_gtma".split(), {LAION}),
    **dict.fromkeys("curves_gtma_shots modal_asymmetry frontier".split(), {LAION}),
    "curves_fine_grained": {OPENAI, LAION},
    "table_backbones": {OPENAI, "RN101-quickgelu/openai", "ViT-B-32-quickgelu/openai"},
}


def execute(name, **parameters):
    """Run a notebook in this process. Gives its variables, and the text of what it shows."""
    scope = {}
    InteractiveShell.instance()
    with capture_output() as shown:
        for cell in source_notebook(name).cells:
            if cell.cell_type == "code":
                exec(compile(cell.source, name, "exec"), scope)
                if "parameters" in cell.metadata.get("tags", ()):
                    scope |= {key: value for key, value in parameters.items() if key in scope}
    kinds = ("text/markdown", "text/html")
    return scope, "\n".join(out.data.get(kind, "") for out in shown.outputs for kind in kinds)


def check_page(name, text):
    assert text.startswith("**") and "<table" in text, "a page opens with its answer"
    assert not re.search(r"\bnan\b|\{glue", text, re.IGNORECASE)
    assert ('class="verdict' in text) == ("## Verdict" in SOURCES[name].read_text("utf-8"))


# `make book` and nbval execute the two pages that refit, which have no smaller form.
@pytest.mark.parametrize("name", sorted({*EXPERIMENTS, "scaling_law"} - {"recompute", "refit"}))
def test_the_smoke_preset(tmp_path_factory, name):
    scope, text = execute(name, preset="smoke", results=tmp_path_factory.getbasetemp() / "rows")
    check_page(name, text)
    assert "stitched" not in text


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Miniature datasets in the layouts of the real ones."""
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    names = Embeddings.load(shipped("cifar100")).names
    (cifar := root / "cifar-100-python").mkdir()
    (cifar / "meta").write_bytes(pickle.dumps({"fine_label_names": names}))  # CIFAR's own format
    for split in ("train", "test"):
        pixels = rng.integers(256, size=(200, 3072), dtype="u1")
        (cifar / split).write_bytes(
            pickle.dumps({"data": pixels, "fine_labels": [*range(100)] * 2})
        )
        for name in ["birds525", "dtd", "eurosat", "flowers102", "pets", "cars", "ucf101"]:
            miniature(root / name / split, WORDS, 2, seed=len(split))
    miniature(root / "rare-species", WORDS, 4)
    numbers = {n for groups in BREEDS.values() for group in groups.values() for n in group}
    for split in ("train", "val"):
        miniature(root / "imagenet" / split, [ImageNetInfo().label_names()[n] for n in numbers], 1)
    (root / "concepts.txt").write_text("\n".join(WORDS[:5]))
    return root


@pytest.mark.parametrize("name", PAPER)
def test_the_paper_preset_on_miniature_data(monkeypatch, clip, data, name):
    asked = set()
    monkeypatch.setattr(datasets, "loaded", lambda name, _: asked.add(name) or clip)
    monkeypatch.setattr(datasets.Dataset, "file", None)  # the stand-in's name is not the one asked
    monkeypatch.setattr(torchvision.datasets.cifar, "check_integrity", lambda *_: True)
    sizes = {"epochs": 2, "groups": 1, "draws": 1, "seeds": 1, "names": 100, "images": 10}
    if name == "curves_gtma_shots":
        sizes |= {"shots": "1, 2", "datasets": "ucf101"}
    files = {"data": data, "concepts": str(data / "concepts.txt"), "results": data / "rows"}
    scope, text = execute(name, preset="paper", **files, **sizes)
    check_page(name, text)
    assert asked == PAPER[name]
    fits = [row for row in scope["given"].ledger.used.values() if "task" in row]
    assert {row["backbone"] for row in fits} <= PAPER[name]
    if name == "table_openness":
        assert set(scope["rows"].dataset) == {"cifar100", "entity13", "living17"}
    if name == "table_gtma_zero_shot":
        methods = [row["method"] for row in scope["given"].ledger.used.values()]
        assert {"function": "transductive", "scale": 100} in methods


def test_your_data_reports_on_a_small_uneven_folder(tiny, tmp_path):
    miniature(tmp_path / "photos", ["$5 note_a", "<b>", "c"], 4)
    miniature(tmp_path / "photos", ["single"], 1)
    (tmp_path / "names.csv").write_text("id;english\n1;cat\n2;dog\n")
    files = {"folder": str(tmp_path / "photos"), "vocabulary": str(tmp_path / "names.csv")}
    options = {"column": "english", "max_drop": 50}
    scope, text = execute("your_data", backbone=tiny()[0], **options, **files)
    assert scope["problem"].names == ["$5 note a", "<b>", "c", "single", "cat", "dog"]
    assert "Direct SVFT" in text and "<b>" not in text


@pytest.fixture(scope="module")
def minimal(tmp_path_factory):
    """An embeddings file with only the four arrays that it must have, of an unknown model."""
    rng, file = np.random.default_rng(0), tmp_path_factory.mktemp("minimal") / "own.npz"
    text, label = rng.standard_normal((60, 16)), np.arange(12).repeat(10)
    image = text[label] + rng.standard_normal((120, 16))
    np.savez(file, image=image, label=label, text=text, names=[f"kind {i}x" for i in range(60)])
    return str(file)


TAKE_A_FILE = [
    name
    for name, path in SOURCES.items()
    if {"dataset", "datasets", "folder"} & set(assigned(tagged(path, "parameters")))
    and name != "scorecard"
]


@pytest.mark.parametrize("name", TAKE_A_FILE)
def test_every_page_that_takes_a_file_runs_on_the_minimal_one(minimal, tmp_path, name):
    files = dict.fromkeys(["dataset", "datasets", "folder"], minimal)
    check_page(name, execute(name, **files, results=tmp_path, epochs=2)[1])


def test_a_files_own_text_is_used_and_another_model_is_refused(tmp_path):
    data = Embeddings.load(shipped("cifar100"))
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((768, 768)))[0]
    arrays = {k: getattr(data, k) @ rotation for k in ("image", "text", "train_image")}
    arrays |= {k: getattr(data, k) for k in ("label", "names", "group", "train_label")}
    np.savez(file := tmp_path / "own.npz", **arrays)
    more = Embeddings.load(shipped("wordnet"), images=False)
    np.savez(tmp_path / "more.npz", names=more.names[:90], text=more.text[:90] @ rotation)
    right = (data.image @ data.text.T).argmax(1) == data.label
    scope, text = execute(
        "your_data", folder=str(file), vocabulary=str(tmp_path / "more.npz"), draws=1
    )
    assert f"falls from {100 * right.mean():.1f}%" in text and "CIFAR" not in text
    assert scope["size"] > 80
    with pytest.raises(InputError, match="not encoded by google/siglip"):
        execute("svft", dataset=str(file), backbone="google/siglip-base-patch16-224", groups=1)


def test_an_old_runs_parameters_do_not_override_the_notebooks_own(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.py").write_text('# %% tags=["parameters"]\nshots = 1\n# %%\nprint(shots)\n')
    cli("run", "./a.py", "-p", "shots", "4")
    Path("a.ipynb").write_text(Path("a.ipynb").read_text().replace("shots = 1", "shots = 8"))
    cli("run", "./a.ipynb")
    assert nbformat.read("a.ipynb", 4).cells[-1].outputs[0].text == "8\n"


def test_a_notebooks_error_is_one_message_and_writes_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="^vocabscale: svft: Unknown backbone 'vit'"):
        cli("run", "svft", "-p", "backbone", "vit")
    with pytest.raises(SystemExit, match="Unknown parameter 'group'. Did you mean groups"):
        cli("run", "svft", "-p", "group", "1")
    assert not list(tmp_path.iterdir())


def test_a_path_runs_that_file_and_no_edit_is_lost(cli, tmp_path, monkeypatch):
    def cells(file):
        notebook = nbformat.read(file, 4)
        return [(cell.source, cell.outputs[0].text) for cell in notebook.cells]

    monkeypatch.chdir(tmp_path)
    for word in ("first", "second"):  # the name of one of the book's notebooks
        Path("svft.py").write_text(f"# %%\nprint({word!r})\n")
        cli("run", "./svft.py")
    assert cells("svft.ipynb") == [("print('second')", "second\n")]
    assert not Path("svft.edited-1.ipynb").exists()

    Path("svft.ipynb").write_text(Path("svft.ipynb").read_text().replace("'second'", "'edited'"))
    cli("run", "svft.ipynb")
    assert cells("svft.ipynb") == [("print('edited')", "edited\n")]
    cli("run", "svft.py")
    assert cells("svft.edited-1.ipynb") == [("print('edited')", "edited\n")]
    with pytest.raises(SystemExit, match="There is no file elsewhere/svft.py"):
        cli("run", "elsewhere/svft.py")


def test_nbval_passes_a_rounding_and_fails_a_wrong_number(tmp_path):
    pairs = [
        ("41.9", "42.0"),
        ("41.8", "42.0"),
        ("0.003", "0.01"),
        ("0.003", "0.004"),
        ("20", "21"),
    ]
    cells = []
    for stored, now in pairs:
        output = nbformat.v4.new_output("display_data", {"text/markdown": f"It is {stored}."})
        code = f"display({json.dumps({'text/markdown': f'It is {now}.'})}, raw=True)"
        cells.append(nbformat.v4.new_code_cell(code, outputs=[output], execution_count=1))
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=source_notebook("svft").metadata)
    nbformat.write(notebook, tmp_path / "x.ipynb")
    shutil.copy(ROOT / "conftest.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "--nbval", "-q"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and done.stdout.startswith(".FFFF")
