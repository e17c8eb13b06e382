"""Fits are stored as they end, found again by all that decides them, and computed anywhere."""

import json
import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import torch
from distributed import LocalCluster

import vocablab
from vocablab.data import suite
from vocablab.fitting import workers
from vocablab.fitting.fits import Missing, Outside, fit, measured
from vocablab.fitting.recipes import settled, tuned
from vocablab.fitting.rows import key, provenance, read_rows
from vocablab.fitting.search import LADDER, Search, search, widened
from vocablab.notebooks import fit_notebooks, given_parameters
from vocablab.parameters import convert, read
from vocablab.rivals.gtma_readings import LITERAL
from vocablab.rivals.names import tune_names
from vocabscale import InputError, Recipe, gtma, load_backbone, svft
from vocabscale.backbones.models import CLIP, SIGLIP
from vocabscale.methods.grpo import GRPO
from vocabscale.methods.zero_shot import zero_shot
from vocabtool.baselines.probe import linear_probe
from vocabtool.gated.prototype import prototype

METHODS = {"Zero-shot": zero_shot, "Prototype": prototype}
MINE = "def fit(problem):\n    return problem.scorer(problem.text[: problem.targets])\n"
NOTEBOOK = """
# %% tags=["parameters"]
workers, results, shots = 1, None, 3
# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting.fits import fit
from vocablab.parameters import read
from vocabtool.gated.prototype import prototype
given = read(globals())
fit(given, suite.main(given, names=["eurosat"]), {"Prototype": prototype})
# %%
raise RuntimeError("A cell that only shows is not run.")
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Makes parameters and three tasks, with an empty folder in place of the published rows."""
    monkeypatch.setattr("vocablab.fitting.fits.PUBLISHED", tmp_path / "published")

    def make(**parameters):
        usual = {"dataset": "cifar100", "groups": 3, "results": tmp_path / "mine"}
        given = read(usual | parameters)
        return given, suite.main(given)

    return make


def test_an_interrupted_run_resumes_and_a_cut_line_is_passed_over(start, tmp_path, monkeypatch):
    given, tasks = start()
    measure, calls = workers.measure, []

    def interrupted(*job):
        calls.append(job)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return measure(*job)

    monkeypatch.setattr(workers, "measure", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(given, tasks, METHODS)
    (file,) = (tmp_path / "mine").iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    for tally in ("read 3 stored fits and computed 3", "read 6 stored fits and computed 0"):
        given, _ = start()
        results = fit(given, tasks, METHODS)
        assert str(given.ledger) == tally
    assert len(results.to_csv().splitlines()) == 7
    row = json.loads(file.read_text().splitlines()[-1])
    assert (row["backbone"], row["device"], row["precision"]) == (CLIP, "CPU", "fp32")
    assert row["revision"] == load_backbone(CLIP).revision


def test_published_rows_are_read_never_changed_and_ignored_by_refit(start, tmp_path):
    given, tasks = start(results=tmp_path / "published")
    fit(given, tasks[:2], METHODS)
    (file,) = (tmp_path / "published").iterdir()
    before = file.read_bytes()
    for more, computed in [({}, 2), ({"refit": "true", "results": tmp_path / "other"}, 6)]:
        given, _ = start(**more)
        fit(given, tasks, METHODS)
        assert len(given.ledger.computed) == computed and file.read_bytes() == before


def test_the_fits_of_the_released_version_are_found(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "fixtures/fits-1", tmp_path / "mine")
    given = read({"backbone": SIGLIP, "results": folder, "refit": True, "dry_run": True})
    methods = {
        "zero_shot": zero_shot,
        "svft": partial(svft, recipe=Recipe(0.003)),
        "gtma": partial(gtma, settings=GRPO(eta=30, lam=3.3333e-05), **LITERAL),
    }
    found = fit(given, suite.main(given)[:1], methods)
    rows = map(json.loads, next(folder.iterdir()).read_text().splitlines())
    expected = {row["method"]["function"]: row["figures"]["acc_s"] for row in rows}
    assert len(read_rows([folder])) == len(expected)
    del expected["as_published"]  # its warm-up was wrong, so no method is given its figures
    assert dict(zip(found.method, found.acc_s, strict=True)) == expected
    with pytest.raises(Missing):  # today's reading of GTMA must not be given the old one's figures
        fit(
            given,
            suite.main(given)[:1],
            {"": partial(gtma, settings=GRPO(eta=30, lam=3.3333e-05))},
        )


def test_the_key_changes_with_all_that_decides_a_fit_and_with_nothing_else(start):
    _, (task, other, _) = start()
    names = partial(tune_names, recipe=Recipe(1e-3))
    second = replace(task, dataset=replace(task.dataset, backbone=SIGLIP))
    tasks = [task, other, second, replace(task, seed=1), replace(task, shots=4)]
    tasks += [replace(task, validate=True), replace(task, renamed=("a",)), replace(task, tests=1)]
    methods = [zero_shot, partial(names, lam=1), partial(tune_names, recipe=Recipe(1e-3, 3))]
    methods += [svft, partial(svft, direct=True), partial(svft, lam_in_loss=False)]
    methods += [gtma, partial(gtma, start=LITERAL["start"])]
    keys = [key(provenance(t, names)) for t in tasks] + [key(provenance(task, m)) for m in methods]
    assert len(set(keys)) == len(keys)
    assert key(provenance(replace(task, pixels=True), partial(names, lam=0))) == keys[0]


def test_a_function_of_the_notebook_is_computed_each_time(start, tmp_path):
    given, tasks = start()
    for c in (1, 100):
        methods = {"Mine": lambda p, c=c: linear_probe(p, c=c), "x": partial(linear_probe, c=c)}
        assert fit(given, tasks[:1], methods).test_loss.nunique() == 1
    assert len(read_rows([tmp_path / "mine"])) == 2


def test_a_readers_method_has_its_name_and_is_never_stale(start, tmp_path):
    (file := tmp_path / "a=b.py").write_text(
        "import runpy\n"
        "def fit(problem):\n"
        f"    sign = runpy.run_path({str(tmp_path / 'helper.py')!r})['SIGN']\n"
        "    return problem.scorer(sign * problem.text[: problem.targets])\n"
    )
    for sign in (1, -1):
        (tmp_path / "helper.py").write_text(f"SIGN = {sign}")
        given, tasks = start(methods=f"{file}:fit")
        mean = fit(given, tasks, {"Zero-shot": zero_shot}).groupby("method").acc_c.mean()
        assert (mean["a=b:fit"] == mean["Zero-shot"]) == (sign == 1)
    (file := tmp_path / "mine.py").write_text(MINE)
    assert set(fit(start(methods=f"My own = {file}:fit")[0], tasks, {}).method) == {"My own"}
    with pytest.raises(InputError, match="has a method called Zero-shot"):
        fit(start(methods=f"Zero-shot={file}:fit")[0], tasks, METHODS)
    file.write_text("def fit(problem):\n    return lambda x: x\n")
    with pytest.raises(InputError, match="logits"):
        fit(start(methods=f"{file}:fit")[0], tasks, {})
    with pytest.raises(InputError, match="FILE.py:FUNCTION"):
        fit(start(methods="nothing.py")[0], tasks, {})


def test_a_dry_run_says_the_cost_and_fits_nothing(start, tmp_path):
    given, tasks = start(dataset="cifar100", groups=16, device="cpu", dry_run=True)
    with pytest.raises(Missing, match=r"16 fits are missing: about \d+ \w+ on this CPU"):
        fit(given, tasks, {"SVFT": tuned(svft)})
    assert not (tmp_path / "mine").exists()


def test_a_table_on_a_file_that_does_not_ship_is_shown_without_it(start, tmp_path):
    def read_table(path):
        return pd.read_csv(path)

    read_table.__module__, read_table.__qualname__ = "vocablab.example", "read_table"
    (file := tmp_path / "x.csv").write_text("a\n1.5\n")
    for _ in range(2):
        assert measured(start(data=tmp_path)[0], read_table, path=Outside("x.csv")).a[0] == 1.5
        file.unlink(missing_ok=True)
    with pytest.raises(InputError, match="y.csv, which does not ship"):
        measured(start(data=tmp_path)[0], read_table, path=Outside("y.csv"))


def test_a_dask_cluster_finishes_the_fits_after_a_worker_is_killed(start, tmp_path):
    killer = (
        "import os\n"
        f"if not os.path.exists({str(tmp_path / 'killed')!r}):\n"
        f"    open({str(tmp_path / 'killed')!r}, 'w').write(str(os.getpid()))\n"
        "    os._exit(1)\n"
    )
    (tmp_path / "mine.py").write_text(killer + MINE)
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        given, tasks = start(
            methods=f"{tmp_path / 'mine.py'}:fit", scheduler=cluster.scheduler_address
        )
        results = fit(given, tasks, METHODS)
    assert int((tmp_path / "killed").read_text()) != os.getpid() and len(given.ledger.computed) == 9
    local = fit(start(results=tmp_path / "local")[0], tasks, METHODS)
    assert results[results.method.isin(METHODS)].acc_s.tolist() == local.acc_s.tolist()


def test_the_fit_command_uses_workers_and_needs_no_second_run(tmp_path, capsys):
    (file := tmp_path / "mine.py").write_text(NOTEBOOK)
    for count, tally in [("2", "read 0 stored fits and computed 2"), ("1", "read 2 stored")]:
        fit_notebooks([str(file)], [("results", tmp_path), ("workers", count)])
        assert tally in capsys.readouterr().err
    with pytest.raises(InputError, match="Unknown parameter 'worker'"):
        fit_notebooks([str(file)], [("worker", "2")])


@pytest.mark.parametrize("peak", [1e-4, 0.003, 0.01, 1])
def test_the_search_widens_until_the_best_value_is_inside(peak):
    grid, last = [0.003, 0.01, 0.03], None
    while grid != last:
        scores = {value: -abs(LADDER.index(value) - LADDER.index(peak)) for value in grid}
        grid, last = widened(pd.Series(scores)), grid
    assert peak in grid[1:-1]
    assert widened(pd.Series(1, [0.1, 0.3, 1])) == [0.1, 0.3, 1]


def test_pages_use_what_the_search_wrote(start):
    given, tasks = start()
    searches = {"Probe": Search(linear_probe, "c", 0.01, 0.1, {"iterations": 5})}
    trials = search(given, tasks[:1], searches, ["acc_c"], widen=False)
    assert trials.score[trials.chosen].item() == trials.score.max()
    expected = {"iterations": 5, "c": trials.value[trials.chosen].item()}
    assert settled(tuned(linear_probe), tasks[0], start()[0]).keywords == expected
    assert settled(tuned(linear_probe), tasks[0], read({})).keywords != expected


def test_parameters_as_papermill_and_people_pass_them(tmp_path):
    cases = [("1e-3", 0.1), ("False", True), ("[1,2]", [0]), ("a, b", [""]), (3, [0.5]), ("4.0", 0)]
    expected = [0.001, False, [1, 2], ["a", "b"], [3.0], 4]
    assert [convert("x", value, like) for value, like in cases] == expected
    for value, like in [("many", 0), (1.5, 0), (-1, 0.1), ("nan", 0.1), ("[]", [0])]:
        with pytest.raises(InputError, match="The parameter x cannot be"):
            convert("x", value, like)
    with pytest.raises(InputError, match="preset cannot be 'smok'.*'smoke'"):
        read({"preset": "smok"})
    (file := tmp_path / "p.yaml").write_bytes("\ufeffMax-Drop:\t3\r\n\r\nlr: 1e-3\r\n".encode())
    assert given_parameters([("lr", "2")], str(file), ["lr", "max_drop"]) == {
        "max_drop": 3,
        "lr": "2",
    }


def test_new_fits_go_to_the_data_folder_and_those_in_the_cache_are_read(
    start, tmp_path, monkeypatch
):
    monkeypatch.delenv("VOCABSCALE_RESULTS")
    monkeypatch.setenv("VOCABSCALE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("vocablab.fitting.fits.user_data_path", lambda name: tmp_path / "data")
    given, tasks = start(results=tmp_path / "cache/results")
    fit(given, tasks[:1], METHODS)
    given, _ = start(results=None)
    fit(given, tasks, METHODS)
    assert len(given.ledger.computed) == len(read_rows([tmp_path / "data/results"])) == 4


def test_compare_sets_a_readers_method_beside_stored_rivals(monkeypatch):
    def unchanged(problem):
        return problem.scorer(problem.text[: problem.targets])

    computed, measure = [], workers.measure
    monkeypatch.setattr(workers, "measure", lambda *job: computed.append(job[1]) or measure(*job))
    with torch.inference_mode():
        rows = vocablab.compare({"Mine": unchanged}, "eurosat", backbone=load_backbone("ViT-B/16"))
    assert computed == [unchanged] * 2 and rows.method.tolist() == ["Zero-shot", "SVFT", "Mine"] * 2
    figures = rows.set_index(["method", "target"])[["acc_c", "acc_s", "acc_e", "capture"]]
    pd.testing.assert_frame_equal(figures.loc["Mine"], figures.loc["Zero-shot"])
    with pytest.raises(InputError, match="Did you mean SVFT"):
        vocablab.compare({}, "eurosat", ["SVTF"])
