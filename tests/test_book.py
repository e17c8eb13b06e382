"""The committed notebooks match their sources, and say what the prose around them assumes."""

import re
import runpy
from pathlib import Path

import nbformat
import pytest
import torch
import yaml

from vocabscale.lab.execute import source_notebook
from vocabscale.lab.report import OPENNESS
from vocabscale.lab.rows import read_rows
from vocabscale.lab.run import Run
from vocabscale.methods.gtma import nearest_mean
from vocabscale.settings import PUBLISHED

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(path.stem for path in ROOT.glob("notebooks/*.py"))
# The verdicts that the remarks were written for. When one changes, read its page again, and the
# scorecard, the book's first page and the README too.
VERDICTS = yaml.safe_load((ROOT / "tests/verdicts.yml").read_text())


def outputs(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    return [output for cell in cells for output in cell.get("outputs", ())]


def glued(name):
    return {
        output.metadata.scrapbook.name: text.strip("'")
        for output in outputs(name)
        if (text := output.get("data", {}).get("application/papermill.record/text/plain"))
    }


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_an_executed_notebook_matches_its_source_and_found_all_its_fits(name):
    def written(cells):
        return [
            (c.cell_type, c.source, c.metadata.get("tags") or [], c.metadata.get("mystnb"))
            for c in cells
        ]

    path = ROOT / f"notebooks/{name}.ipynb"
    executed, text = nbformat.read(path, 4), path.read_text("utf-8")
    assert written(executed.cells) == written(source_notebook(name).cells)
    assert all(cell.execution_count for cell in executed.cells if cell.cell_type == "code")
    assert not re.search(r'site-packages|"stderr"|"output_type": "error"|\{glue:', text)
    assert not re.search(r"stored fits and computed [1-9]", text)


def test_every_notebook_is_in_the_book_and_every_verdict_on_the_scorecard():
    assert sorted(re.findall(r"notebooks/(\w+)", (ROOT / "_toc.yml").read_text())) == NOTEBOOKS
    links = re.findall(
        r"(\w+)\.html#verdict", (ROOT / "notebooks/scorecard.ipynb").read_text("utf-8")
    )
    assert sorted(links) == sorted(name for name, claims in VERDICTS.items() for _ in claims)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_verdicts_are_those_that_the_prose_was_written_for(name):
    claims = [c for output in outputs(name) for c in output.get("metadata", {}).get("verdicts", ())]
    assert {claim["key"]: claim["verdict"] for claim in claims} == VERDICTS.get(name, {})


def functions(value):
    if not isinstance(value, dict):
        return set()
    return {value.get("function")}.union(*map(functions, value.values())) - {None}


def test_every_method_that_has_a_stored_fit_is_refitted():
    source = (ROOT / "notebooks/refit.py").read_text("utf-8")
    asked = source[source.index("with_towers = ") : source.index("asked = ")]
    stored = set().union(*(functions(row["method"]) for row in read_rows([PUBLISHED]).values()))
    assert len(stored) > 20
    assert {name for name in stored if not re.search(rf"\b{name}\b", asked)} <= {"greedy"}


def test_the_readme_repeats_the_books_headline():
    values, readme = glued("across_models"), (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| ([\w-]+)[^|]*((?:\| [\d.]+ ){5})\|$", readme)
    assert len(rows) == 6
    for method, figures in rows:
        expected = [values[f"{method}.{name}".lower()] for name in [*OPENNESS, "capture_at_drop"]]
        assert figures.replace("|", "").split() == expected


def test_the_example_of_adding_a_method_works_as_printed(tmp_path):
    (code,) = re.findall(
        r"(?s)```python\n(.*?)```", (ROOT / "book/extending.md").read_text("utf-8")
    )
    (tmp_path / "mine.py").write_text(code)
    problem, tests = Run({}, "stitched-vit").tasks("cifar100", [False])[0].load()
    scores = runpy.run_path(tmp_path / "mine.py")["fit"](problem)(tests.feature)
    expected = nearest_mean(problem, purified=False)(tests.feature)
    torch.testing.assert_close(scores, expected, atol=1e-3, rtol=0)
