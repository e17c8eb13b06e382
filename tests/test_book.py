"""The committed notebooks match their sources, and say what the prose around them assumes."""

import inspect
import re
import runpy
import textwrap
from pathlib import Path

import nbformat
import pytest
import torch
import yaml

from vocablab.data import suite
from vocablab.execute import source_notebook
from vocablab.fitting.fits import PAPERS_GRPO, anew, fit, in_fp32
from vocablab.fitting.measure import agrees
from vocablab.notebooks import tagged
from vocablab.parameters import read
from vocablab.showing.report import OPENNESS
from vocablab.rivals.fsnl import two_way_loss
from vocablab.rivals.gtma_readings import nearest_mean
from vocablab.rivals.names import tune_names
from vocablab.fitting.rows import read_rows
from vocabscale import svft
from vocabscale.methods.descent import Descent
from vocabscale.methods.grpo import grpo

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
    assert not re.search(r"stored fits? and computed [1-9]", text)
    for towers in re.findall(r"Towers ran on: ([^<]*)", text):
        assert len(set(re.findall("bf16|fp32|int8", towers))) == 1 or name == "recompute"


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


@pytest.fixture(scope="module")
def refit():
    """The variables of the page that refits every method."""
    scope, source = {}, ROOT / "notebooks/refit.py"
    exec(tagged(source, "parameters") + tagged(source, "fits"), scope)
    return scope


def test_every_method_that_has_a_stored_fit_is_refitted(refit):
    rows = [row for row in read_rows([PAPERS_GRPO]).values() if "task" in row]
    stored = set().union(*(functions(row["method"]) for row in rows))
    checked = refit["apart"].ledger.used.values()
    again = set().union(*(functions(row["method"]) for row in checked))
    assert len(stored) > 25 and stored <= again


@pytest.mark.parametrize(
    ("method", "function", "right", "wrong"),
    [
        ("SVFT + orth", svft, "loss + lam *", "loss - lam *"),
        ("Direct SVFT", svft, "reselect or epoch == 0", "epoch == 0"),
        ("Names + orth (U)", tune_names, "problem.rivals(universe)", "problem.rivals(False)"),
        ("FSNL", two_way_loss, "- (mass", "+ (mass"),
        ("CoOp", Descent.step, "self.optimiser.zero_grad()", "pass"),
        ("GTMA", grpo, "g - settings.lam", "g + settings.lam"),
    ],
)
def test_a_planted_bug_exceeds_the_refits_tolerance(
    refit, monkeypatch, method, function, right, wrong
):
    given, function = refit["given"], inspect.unwrap(function)
    tasks, methods = next(request for request in refit["small"] if method in request[1])
    asked = tasks, {method: methods[method]}
    stored, source = fit(in_fp32(given), *asked), textwrap.dedent(inspect.getsource(function))
    assert right in source and agrees(stored, anew(given, *asked)).all()
    scope = dict(function.__globals__)
    exec(source.replace(right, wrong), scope)
    monkeypatch.setattr(function, "__code__", inspect.unwrap(scope[function.__name__]).__code__)
    assert not agrees(stored, anew(given, *asked)).any()


def test_the_readme_repeats_the_books_headline():
    values, readme = glued("svft"), (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| ([^|,]+)[^|]* ((?:\| [\d.]+ ){4})\|$", readme)
    assert len(rows) == 4
    for method, figures in rows:
        expected = [values[f"{method}.{name}".lower()] for name in OPENNESS]
        assert figures.replace("|", "").split() == expected


def test_the_readmes_python_example_works_as_printed(capsys, monkeypatch):
    code = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[0]
    monkeypatch.chdir(ROOT)
    exec(code, scope := {})
    assert len(code.splitlines()) <= 10
    assert scope["figures"]["acc_s"] > 60 and "acc_s" in capsys.readouterr().out


def test_the_example_of_adding_a_method_works_as_printed(tmp_path):
    (code,) = re.findall(
        r"(?s)```python\n(.*?)```", (ROOT / "book/extending.md").read_text("utf-8")
    )
    (tmp_path / "mine.py").write_text(code)
    problem, tests = suite.main(read({}))[0].load()
    scores = runpy.run_path(tmp_path / "mine.py")["fit"](problem)(tests.feature)
    expected = nearest_mean(problem, purified=False)(tests.feature)
    torch.testing.assert_close(scores, expected, atol=1e-3, rtol=0)
