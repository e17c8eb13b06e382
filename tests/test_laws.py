"""The measurements on the law, against plain recomputation, and its pages on a reader's files."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from test_notebooks import execute

from vocablab.data import splits
from vocablab.data.datasets import Dataset
from vocablab.fitting import laws
from vocablab.parameters import read
from vocabscale import InputError
from vocabscale.methods.zero_shot import zero_shot

PAGES = ["scaling_law", "law_causes", "forecast"]


def write(path, names, classes=12):
    rng = np.random.default_rng(0)
    text, label = rng.standard_normal((len(names), 16)), np.arange(classes).repeat(20)
    image = text[label] + rng.standard_normal((len(label), 16))
    np.savez(path, image=image, label=label, text=text, names=names)
    return image @ (text.T / np.linalg.norm(text, axis=1)), label


def with_further(tmp_path, own, further, classes):
    """A dataset of the `own` names, whose `further` names come from a second file."""
    scores, label = write(tmp_path / "all.npz", own + further, classes)
    arrays = dict(np.load(tmp_path / "all.npz"))
    np.savez(tmp_path / "own.npz", **arrays | {"names": own, "text": arrays["text"][: len(own)]})
    file, listed = str(tmp_path / "own.npz"), tmp_path / "all.npz"
    return Dataset(file, None, further=tuple(further), listed=listed), scores, label


def test_the_stored_curve_and_intervals_are_what_the_code_gives_now():
    given = read({"dataset": "eurosat"}, **laws.USUAL)
    among = laws.lists(given)
    stored = laws.table(given, laws.bootstrapped, among, seed=0).iloc[0]
    now = laws.bootstrapped(among[0][0], None, 0).iloc[0]
    assert not given.ledger.computed
    assert now.accuracy == pytest.approx(stored.accuracy, abs=0.3)
    assert now.half_size_ends == pytest.approx(stored.half_size_ends, rel=0.05)
    assert stored.half_size_ends[0] < stored.half_size < stored.half_size_ends[1]


def test_synonyms_kinds_and_broader_terms_are_forgiven_and_siblings_are_not(tmp_path):
    (tmp_path / "data.noun").write_text(
        "  1 a licence\n"
        "01 05 n 01 animal 0 000 | a gloss\n"
        "02 05 n 02 dog 0 hound 0 001 @ 01 n 0000 | a gloss\n"
        "03 05 n 01 toy_dog 0 001 @ 02 n 0000 | a gloss\n"
        "04 05 n 01 pug 0 001 @ 03 n 0000 | a gloss\n"
        "05 05 n 01 cat 0 001 @ 01 n 0000 | a gloss\n"
    )
    further = ["hound", "pug", "animal", "cat"]
    dataset, scores, label = with_further(tmp_path, ["dog", "kettle"], further, 2)
    scores[label == 0, 2:5] = -np.inf
    row = laws.forgiven(dataset, None, tmp_path / "data.noun").iloc[0]
    assert row.known == 1 and row.accuracy[-1] == 100 * np.mean(scores.argmax(1) == label)


def test_equal_capture_undoes_a_constant_that_is_added_to_the_targets(tmp_path):
    names = [f"kind {i}x" for i in range(300)]
    dataset, *_ = with_further(tmp_path, names[:12], names[12:], 12)
    tasks = splits.each_group(Dataset(dataset.name, None), 0, 3)[:1]

    def favoured(problem, by):
        bonus = by * (torch.arange(len(problem.names)) < problem.targets)
        return lambda feature: zero_shot(problem)(feature) + bonus

    methods = {"plain": zero_shot, "favoured": partial(favoured, by=30)}
    rows = laws.with_law(laws.cured(dataset, None, tasks, methods, [1, 20]))
    last = rows.groupby("capture")["last"]
    assert len(rows) == 6 and (last.nunique() == 1).all() and last.min()[20] > last.min()[1]


def test_a_readers_names_give_an_exported_curve_of_all_their_images(tmp_path):
    names = [f"kind {i}x" for i in range(200)]
    dataset, scores, label = with_further(tmp_path, names[:12], names[12:], 12)
    files = {"dataset": dataset.name, "vocabulary": str(dataset.listed), "results": tmp_path}
    _, text = execute(
        "scaling_law", **files, export=tmp_path, model_name="Mine-B", data_name="Toys"
    )
    assert "{Mine-{}B} & {Toys}" in (tmp_path / "scaling_law-table-1.tex").read_text("utf-8")
    curve = pd.read_csv(tmp_path / "scaling_law-curve.csv").set_index("size").accuracy
    assert curve[188] == pytest.approx(100 * np.mean(scores.argmax(1) == label), abs=0.01)
    assert (tmp_path / "scaling_law-figure-2.pdf").exists() and "CIFAR" not in text


@pytest.mark.parametrize("page", PAGES)
def test_a_file_with_no_open_names_is_refused_and_not_halved(tmp_path, page):
    write(tmp_path / "own.npz", [f"kind {i}x" for i in range(12)])
    with pytest.raises(InputError, match="Every name in .* has images.*`vocabulary`"):
        execute(page, dataset=str(tmp_path / "own.npz"), results=tmp_path)
