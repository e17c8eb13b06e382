"""A page's tables and figures, as files for a paper."""

import csv
import re
import shutil
import subprocess

import pandas as pd
import pytest
from test_notebooks import execute, taking

from vocablab.parameters import read
from vocablab.showing import plots
from vocablab.showing.report import Page

NAMES = ["[big] cat", "*star", "a<b|c>", "x;=1+1", "=1+1", "50% & $5_#{}~^\\", "λ − 猫"]


@pytest.fixture
def exported(tmp_path):
    about = {
        "model": "m",
        "dataset": "d_1",
        "seed": 0,
        "shots": 4,
        "vocabulary": 9,
        "targets": 2,
        "recipe": "",
    }
    rows = pd.DataFrame(
        about | {"target": target, "method": name, "acc_c": 10.0 * i + target, "delta_s": -1.7}
        for i, name in enumerate(NAMES)
        for target in (0, 1)
    )
    page = Page(read({"export": tmp_path}), "x")
    quoted = pd.DataFrame({"acc_c": [79.7]}, pd.MultiIndex.from_tuples([("d_1", NAMES[0])]))
    page.table(rows, "Means.", ["acc_c", "delta_s"], quoted=quoted)
    page.plot(plots.differences(rows, NAMES[0], ["acc_c"]))
    page.differences(rows, NAMES[1], ["acc_c"])
    return tmp_path


def test_a_csv_has_numbers_in_columns_and_no_formula(exported):
    table = pd.read_csv(exported / "x-table-1.csv")
    assert table.iloc[0].tolist()[1:5] == pytest.approx([0.5, 0.5**0.5, 79.7, -1.7], abs=1e-5)
    assert list(table)[1:4] == ["Acc-C", "Acc-C SD", "Acc-C quoted"]
    assert list(pd.read_csv(exported / "x-table-2.csv")) == [
        "Against",
        "Acc-C",
        "Acc-C low",
        "Acc-C high",
    ]
    lines = (exported / "x-table-1.csv").read_text("utf-8").splitlines()
    for separator in ",;":
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]
    assert (exported / "x-figure-1.pdf").read_bytes().startswith(b"%PDF")


needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")


def overfull(folder):
    """Compile a folder's tables in a two-column paper, and give what is too wide for its page."""
    tables = "".join(rf"\input{{{file.stem}}}\clearpage" for file in folder.glob("*table-*.tex"))
    (folder / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,array}"
        rf"\setlength{{\textwidth}}{{6.5in}}\begin{{document}}{tables}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert tables and done.returncode == 0, done.stdout
    return re.findall(r"Overfull \\hbox.*", done.stdout)


@needs_tex
def test_a_table_that_is_too_wide_is_noticed(tmp_path):
    (tmp_path / "table-1.tex").write_text(r"\begin{table*}\rule{7in}{1pt}\end{table*}")
    assert overfull(tmp_path)


@needs_tex
@pytest.mark.parametrize(
    "name", [n for n in taking("export") if n not in ("recompute", "your_data")]
)
def test_every_published_table_fits_a_papers_page(tmp_path, name):
    execute(name, export=tmp_path)
    assert overfull(tmp_path) == []


@needs_tex
def test_the_latex_compiles_and_keeps_its_text(exported):
    assert overfull(exported) == []
    text = (exported / "x-table-1.tex").read_text("utf-8")
    for kept in ["{[big] cat}", "{*star}", "{$-$1.7", r"\textbar{}", "standard deviation"]:
        assert kept in text
    assert r"\ensuremath{<}" in text and r"\caption{Mean" in text
