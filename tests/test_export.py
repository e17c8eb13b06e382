"""A page's tables and figures, as files for a paper."""

import csv
import shutil
import subprocess

import matplotlib
import pandas as pd
import pytest

from vocablab.showing import plots
from vocablab.parameters import read
from vocablab.showing.report import Page

matplotlib.use("agg")
NAMES = ["[big] cat", "*star", "a<b|c>", "x;=1+1", "=1+1", "50% & $5_#{}~^\\", "λ − 猫"]


@pytest.fixture
def exported(tmp_path):
    about = {"model": "m", "dataset": "d_1", "seed": 0, "shots": 4, "vocabulary": 9, "tower": None}
    rows = pd.DataFrame(
        about | {"target": target, "method": name, "acc_c": 10.0 * i + target, "delta_s": -1.7}
        for i, name in enumerate(NAMES)
        for target in (0, 1)
    )
    page = Page(read({"export": tmp_path}))
    page.table(rows, ["acc_c", "delta_s"], {(NAMES[0],): {"acc_c": 79.7}}, by=["method"])
    page.plot(plots.dots(rows[:4], ["acc_c"]))
    return tmp_path


def test_a_csv_has_numbers_in_columns_and_no_formula(exported):
    table = pd.read_csv(exported / "table-1.csv")
    assert table.iloc[0].tolist()[1:5] == pytest.approx([0.5, 0.5**0.5, 79.7, -1.7], abs=1e-5)
    assert list(table)[1:4] == ["Acc-C", "Acc-C SD", "Acc-C quoted"]
    lines = (exported / "table-1.csv").read_text("utf-8").splitlines()
    for separator in ",;":
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]
    assert (exported / "figure-1.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed; .ci/run does it")
def test_the_latex_compiles_and_keeps_its_text(exported):
    (exported / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table-1}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=exported, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    text = (exported / "table-1.tex").read_text("utf-8")
    for kept in ["{[big] cat}", "{*star}", "{$-$1.7", r"\textbar{}", "standard deviation"]:
        assert kept in text
    assert r"\ensuremath{<}" in text and r"\caption{Mean" in text
