"""The committed notebooks match their sources, and say what the prose around them assumes."""

import inspect
import re
import textwrap
from pathlib import Path

import nbformat
import pytest
import yaml

from vocablab.execute import source_notebook
from vocablab.fitting import checks, fit
from vocablab.fitting.fits import PUBLISHED, anew
from vocablab.fitting.rows import read_rows
from vocablab.notebooks import tagged
from vocablab.rivals.fsnl import two_way_loss
from vocablab.rivals.names import tune_names
from vocablab.showing.verdicts import CLAIMS
from vocabscale import Recipe, svft
from vocabscale.methods.descent import Descent
from vocabscale.methods.grpo import grpo

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(path.stem for path in ROOT.glob("notebooks/*.py"))
README = (ROOT / "README.md").read_text("utf-8")


def as_typed(name):
    return (ROOT / f"notebooks/{name}.py").read_text("utf-8")


def outputs(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    return [output for cell in cells for output in cell.get("outputs", ())]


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


@pytest.mark.parametrize("passage", sorted(ROOT.glob("notebooks/text/*.md")), ids=lambda p: p.stem)
def test_a_passage_of_prose_is_whole_on_one_page(passage):
    def lines(text):
        return [line.rstrip() for line in text.strip().splitlines()]

    (name,) = [n for n in NOTEBOOKS if f"# text: {passage.stem}\n" in as_typed(n)]
    shown = "\n".join(line for c in source_notebook(name).cells for line in lines(c.source))
    assert "\n".join(lines(passage.read_text("utf-8"))) in shown


def test_every_notebook_is_one_of_at_most_42_pages_and_every_claim_is_on_the_scorecard():
    contents = (ROOT / "_toc.yml").read_text()
    assert sorted(re.findall(r"notebooks/(\w+)", contents)) == NOTEBOOKS
    assert 1 + sum(len(part["chapters"]) for part in yaml.safe_load(contents)["parts"]) <= 42
    scorecard = (ROOT / "notebooks/scorecard.ipynb").read_text("utf-8")
    assert re.findall(r"(\w+)\.html#verdict", scorecard) == [c.page for c in CLAIMS.values()]


def functions(value):
    if not isinstance(value, dict):
        return set()
    return {value.get("function")}.union(*map(functions, value.values())) - {None}


@pytest.fixture(scope="module")
def recompute():
    """The variables of the page that fits every method again."""
    scope, source = {"dry_run": True}, ROOT / "notebooks/recompute.py"
    exec(tagged(source, "parameters") + tagged(source, "fits"), scope)
    return scope


def test_every_method_that_has_a_stored_fit_is_fitted_again(recompute):
    rows = [row for row in read_rows([PUBLISHED]).values() if "task" in row]
    stored = set().union(*(functions(row["method"]) for row in rows))
    checked = recompute["given"].ledger.used.values()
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
        ("GTMA, from the name", grpo, "g - settings.lam", "g + settings.lam"),
        ("Names, by SGD", Recipe.rate, "(epoch - 1)", "epoch"),
    ],
)
def test_a_planted_bug_exceeds_the_refits_tolerance(
    recompute, monkeypatch, method, function, right, wrong
):
    given, function = recompute["given"], inspect.unwrap(function)
    asked = recompute["tints"], {method: checks.EVERY[method]}
    stored, source = fit(given, *asked), textwrap.dedent(inspect.getsource(function))
    assert right in source and checks.agrees(stored, anew(given, *asked)).all()
    scope = dict(function.__globals__)
    exec(source.replace(right, wrong), scope)
    monkeypatch.setattr(function, "__code__", inspect.unwrap(scope[function.__name__]).__code__)
    assert not checks.agrees(stored, anew(given, *asked)).any()


def test_the_readme_repeats_the_books_figures():
    """Each figure with a decimal point in the README is in the outputs of a page."""
    pages = "table_backbones table_openness scaling_law curves_fine_grained which_method".split()
    shown = " ".join(
        str(output.get("data", {}).get(kind, ""))
        for page in pages
        for output in outputs(page)
        for kind in ("text/html", "text/markdown")
    )
    headline = README[README.index("## What") : README.index("## Use it")]
    figures = set(re.findall(r"\d+\.\d\b", headline))
    assert len(figures) > 20 and figures <= set(re.findall(r"\d+\.\d\b", shown))


def test_the_readmes_plot_is_the_books():
    drawn = [
        o.data["image/svg+xml"]
        for o in outputs("scaling_law")
        if "image/svg+xml" in o.get("data", {})
    ]
    assert (ROOT / "book/_static/law.svg").read_text("utf-8") == drawn[0]


def test_the_readmes_python_example_works_as_printed(capsys, monkeypatch):
    code = re.findall(r"(?s)```python\n(.*?)```", README)[0]
    monkeypatch.chdir(ROOT)
    exec(code, scope := {})
    assert len(code.splitlines()) <= 10
    assert scope["figures"]["acc_s"] > 60 and "acc_s" in capsys.readouterr().out
