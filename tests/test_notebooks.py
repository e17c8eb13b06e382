"""Every notebook runs under other parameters, and nbval fails on a wrong number."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import torchvision
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from serving import blotted
from timm.data import ImageNetInfo

from vocablab.data.miniature import miniature
from vocablab.data.sources import shipped
from vocablab.execute import source_notebook
from vocablab.notebooks import SPELLINGS, assigned, tagged
from vocablab.showing.verdicts import CLAIMS
from vocabscale import InputError
from vocabtool.files.embeddings import Embeddings

ROOT = Path(__file__).parents[1]
SOURCES = {path.stem: path for path in sorted(ROOT.glob("notebooks/*.py"))}
EXPERIMENTS = [
    n for n, path in SOURCES.items() if "workers" in assigned(tagged(path, "parameters"))
]
WORDS = "ant bee cat dog eel fox gnu hen ibis jay".split()
MINE = "def fit(problem):\n    return problem.scorer(problem.text[: problem.targets])\n"


def taking(parameter):
    return [n for n, path in SOURCES.items() if parameter in assigned(tagged(path, "parameters"))]


def execute(name, **parameters):
    """Run a notebook in this process. Gives its variables, and the text of what it shows."""
    scope = {}
    InteractiveShell.instance()
    with capture_output() as shown:
        for cell in source_notebook(name).cells:
            if cell.cell_type == "code":
                exec(compile(cell.source, name, "exec"), scope)
                if "parameters" in cell.metadata.get("tags", ()):
                    scope |= {
                        key: value
                        for key, value in parameters.items()
                        if key in (*scope, "dry_run")
                    }
    kinds = ("text/markdown", "text/html")
    return scope, "\n".join(out.data.get(kind, "") for out in shown.outputs for kind in kinds)


def check_page(name, text):
    assert text.startswith("**") and "<table" in text, "a page opens with its answer"
    assert not re.search(r"\bnan\b|\{glue", text, re.IGNORECASE)
    assert 'class="verdict' not in text, "a variation prints no verdict"


# `make book` and nbval execute `recompute`, which has no smaller form.
@pytest.mark.parametrize("name", sorted(set(EXPERIMENTS) - {"recompute"}))
def test_the_smoke_preset_has_a_readers_method_in_its_tables_and_figures(tmp_path, name):
    (file := tmp_path / "mine.py").write_text(MINE)
    options = {"results": tmp_path.parent / "rows", "export": tmp_path}
    check_page(name, execute(name, preset="smoke", methods=f"Quux={file}:fit", **options)[1])
    assert all(path.name.startswith(f"{name}-") for path in tmp_path.glob("*.[ctp][sed][vxf]"))
    if name in taking("methods"):
        assert "Quux" in set(pd.read_csv(tmp_path / f"{name}-rows.csv").method)
        tables = [file.read_text("utf-8") for file in sorted(tmp_path.glob("*.tex"))]
        assert "Quux" in tables[0] and any("Quux less each other method" in t for t in tables)
        for figure in tmp_path.glob("*.pdf"):
            assert "Quux" in figure.with_suffix(".svg").read_text("utf-8")


def test_one_thing_has_one_name_on_every_page():
    assert [name for name in SPELLINGS if taking(name)] == ["folder"] and taking("folder") == [
        "scorecard"
    ]
    assert set(taking("groups")) - set(taking("targets")) == {"recompute", "settings"}


@pytest.mark.parametrize("name", sorted({claim.page for claim in CLAIMS.values()}))
def test_the_paper_preset_gives_the_published_verdicts(name):
    def verdicts(text):
        return re.findall(r'class="verdict ([\w-]+)"', text)

    text = execute(name, preset="paper", dry_run=True)[1]
    executed = json.loads((ROOT / f"notebooks/{name}.ipynb").read_bytes())
    outputs = [out for cell in executed["cells"] for out in cell.get("outputs", ())]
    published = verdicts("".join("".join(o["data"].get("text/html", "")) for o in outputs))
    assert verdicts(text) == published and published


def test_the_paper_preset_gives_the_published_baselines():
    paper, book = (execute("baselines", preset=p, dry_run=True)[0] for p in ("paper", "book"))
    pd.testing.assert_frame_equal(paper["gaps"], book["gaps"])
    assert len(book["gaps"]) == 22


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
    breeds = json.loads((ROOT / "vocablab/data/breeds.json").read_bytes())
    numbers = {n for groups in breeds.values() for group in groups.values() for n in group}
    for split in ("train", "val"):
        miniature(root / "imagenet" / split, [ImageNetInfo().label_names()[n] for n in numbers], 1)
    return root


@pytest.mark.parametrize("dataset", ["cifar100", "entity13", "living17"])
def test_table_1_runs_on_its_datasets_in_their_own_layouts(monkeypatch, tiny, data, dataset):
    monkeypatch.setattr(torchvision.datasets.cifar, "check_integrity", lambda *_: True)
    sizes = {"epochs": 1, "groups": 1, "data": data, "results": data / "rows"}
    scope, text = execute("table_openness", backbone=tiny()[0], dataset=dataset, **sizes)
    check_page("table_openness", text)
    assert (
        scope["rows"].vocabulary[0] == {"cifar100": 100, "entity13": 260, "living17": 68}[dataset]
    )


def test_gtmas_classes_can_be_screened_against_a_models_concepts(tiny, tmp_path):
    folder = miniature(tmp_path / "photos", WORDS, 4)
    (concepts := tmp_path / "concepts.txt").write_text("\n".join(WORDS[:5]))
    files = {"dataset": str(folder), "concepts": str(concepts), "results": tmp_path}
    scope, _ = execute("ablation_gtma", backbone=tiny()[0], **files)
    assert sorted(scope["tasks"][0].load()[0].names[:5]) == WORDS[5:]


def test_your_data_reports_on_a_small_uneven_folder(tiny, tmp_path):
    blotted(tmp_path / "photos", ["$5 note_a", "<b>", "c"], 6)
    miniature(tmp_path / "photos", ["single"], 1)
    (tmp_path / "names.csv").write_text("id;english\n1;cat\n2;dog\n")
    files = {"dataset": str(tmp_path / "photos"), "vocabulary": str(tmp_path / "names.csv")}
    options = {"column": "english", "results": tmp_path}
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


REFUSALS = {
    "ablation_gtma": "Every method on this page needs a text tower",
    "ablation_selector": "Every method on this page needs a text tower",
}


@pytest.mark.parametrize("name", taking("dataset"))
@pytest.mark.parametrize("odd", ["", "every name has images", "a class has no training image"])
def test_a_minimal_or_odd_file_gives_a_page_or_one_message(minimal, tmp_path, name, odd):
    refusal = REFUSALS.get(name)
    arrays = dict(np.load(minimal))
    if odd == "every name has images":
        arrays |= {key: arrays[key][:12] for key in ("text", "names")}
        refusal = "none is an open name" if name in taking("names") else refusal
    elif odd:
        shots = arrays["label"] != 3
        arrays |= {
            "train_image": arrays["image"][shots] + 0.5,
            "train_label": arrays["label"][shots],
        }
    np.savez(file := tmp_path / "odd.npz", **arrays)
    with pytest.raises(InputError, match=refusal) if refusal else nullcontext():
        check_page(name, execute(name, dataset=str(file), results=tmp_path, epochs=2)[1])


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
        "your_data", dataset=str(file), vocabulary=str(tmp_path / "more.npz"), groups=1, max_drop=5
    )
    assert f"goes from {100 * right.mean():.1f}%" in text and "CIFAR" not in text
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
