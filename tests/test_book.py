"""The committed notebooks match their sources, and say what the prose around them assumes."""

import re
from pathlib import Path

import nbformat
import pytest
import yaml

from vocabscale.defaults import METHOD
from vocabscale.lab import report
from vocabscale.lab.execute import source_notebook
from vocabscale.lab.methods import CHOSEN
from vocabscale.lab.stored import reduced
from vocabscale.methods.descent import DEFAULT
from vocabscale.methods.gtma import TUNED

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(path.stem for path in ROOT.glob("notebooks/*.py"))
SMOKE = sorted(ROOT.glob("tests/smoke/*.ipynb"))
# The verdicts that the prose was written for. When one changes, read its page again, and the
# book's first page and the README too.
VERDICTS = yaml.safe_load((ROOT / "tests/verdicts.yml").read_text())


def glued(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    return {
        output.metadata.scrapbook.name: text.strip("'")
        for cell in cells
        for output in cell.get("outputs", ())
        if (text := output.get("data", {}).get("application/papermill.record/text/plain"))
    }


@pytest.mark.parametrize(
    "path",
    [ROOT / f"notebooks/{name}.ipynb" for name in NOTEBOOKS] + SMOKE,
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_an_executed_notebook_matches_its_source(path):
    def written(cells):
        parts = [
            (c.cell_type, c.source, c.metadata.get("tags") or [], c.metadata.get("mystnb"))
            for c in cells
        ]
        return [part for part in parts if "injected-parameters" not in part[2]]

    executed = nbformat.read(path, 4)
    assert written(executed.cells) == written(source_notebook(path.stem).cells)
    assert all(cell.execution_count for cell in executed.cells if cell.cell_type == "code")
    assert not re.search(r'site-packages|"stderr"|"output_type": "error"', path.read_text("utf-8"))
    assert ('preset = \\"smoke\\"' in path.read_text("utf-8")) == (path in SMOKE)


def test_every_notebook_is_in_the_book_and_says_how_it_is_checked():
    assert sorted(re.findall(r"notebooks/(\w+)", (ROOT / "_toc.yml").read_text())) == NOTEBOOKS
    sources = {name: (ROOT / f"notebooks/{name}.py").read_text("utf-8") for name in NOTEBOOKS}
    says = [name for name in NOTEBOOKS if "execution of this notebook's `smoke`" in sources[name]]
    assert says == [path.stem for path in SMOKE]
    scorecard = (ROOT / "book/scorecard.md").read_text()
    assert set(re.findall(r":doc: ../notebooks/(\w+)", scorecard)) == set(VERDICTS)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_verdicts_are_those_that_the_prose_was_written_for(name):
    found = {
        k.removeprefix("verdict."): v for k, v in glued(name).items() if k.startswith("verdict.")
    }
    assert found == VERDICTS.get(name, {})


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([4, 5, 6], report.HOLDS),
        ([0.1, 0.2, 0.3], report.FAILS),
        ([-4, -5, -6], report.FAILS),
        ([-3, 5, 9], report.UNTOLD),
        ([50], report.UNTOLD),
    ],
)
def test_the_rule_for_verdicts(gains, verdict):
    assert report.effect("key", "text", "quoted", gains).verdict == verdict


def test_the_package_uses_the_settings_that_the_book_chose():
    chosen = {k: float(v) for k, v in glued("settings").items() if k.startswith("chosen.")}
    for name, values in CHOSEN.items():
        keys = [report._slug("chosen", kind, name) for kind in ("coarse", "fine")]
        searched = [chosen[key] for key in keys if key in chosen]
        assert list(values) == [searched[0], searched[-1]]
    assert (DEFAULT.lr, TUNED.eta) == (chosen["chosen.fine.svft"], chosen["chosen.fine.gtma"])
    areas = {
        k.split(".")[1]: float(v)
        for k, v in glued("guarantee").items()
        if re.fullmatch(r"contest\..*\.area", k)
    }
    assert glued("guarantee")["winner"] == "CLIP-Adapter"  # as the prose says
    assert areas[METHOD] == max(
        v for k, v in areas.items() if k not in ("clip-adapter", "linear-probe")
    )


def test_the_stored_results_are_those_of_the_published_run():
    values = glued("reduced_size")
    for method, mean in reduced().groupby("method").acc_s.mean().items():
        assert float(values[report._slug(method, "acc_s")]) == pytest.approx(mean, abs=0.06)


def test_the_headline_is_as_expected_and_as_the_readme_repeats_it():
    values = glued("svft")
    assert float(values["zero_shot"]) >= 42
    assert float(values["svft.acc_c"]) - float(values["svft.acc_s"]) <= 3
    values |= {
        key.removeprefix("cifar100."): v
        for key, v in glued("guarantee").items()
        if "cifar100.prototype." in key
    }
    rows = re.findall(
        r"(?m)^\| (\S+)[^|]*((?:\| [\d.]+ ){4})\|$", (ROOT / "README.md").read_text("utf-8")
    )
    assert len(rows) == 4
    for method, figures in rows:
        expected = [float(values[report._slug(method, metric)]) for metric in report.OPENNESS]
        assert [float(x) for x in figures.split("|")[1:]] == pytest.approx(expected, abs=1)
