"""Fits are stored as they end, found again by all that decides them, and computed anywhere."""

import csv
import json
import os
from dataclasses import replace
from functools import partial

import pytest
from distributed import LocalCluster

from vocabscale import InputError
from vocabscale.lab import workers
from vocabscale.lab.notebooks import fit_notebooks, given_parameters
from vocabscale.lab.parameters import convert
from vocabscale.lab.report import Page
from vocabscale.lab.rows import provenance, read_rows
from vocabscale.lab.run import Run
from vocabscale.lab.search import LADDER, Search, climb, save_chosen, search
from vocabscale.methods.descent import Recipe
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.zero_shot import zero_shot

METHODS = {"Zero-shot": zero_shot, "Prototype": prototype}
MINE = "def fit(problem):\n    return problem.scorer(problem.text[: problem.targets])\n"
NOTEBOOK = """
# %% tags=["parameters"]
workers, results = 1, None
# %% tags=["fits"]
from vocabscale.lab.run import Run
from vocabscale.methods.prototype import prototype
run = Run(globals(), book="stitched-vit")
run.fit(run.tasks("eurosat", [False, False]), {"Prototype": prototype})
# %%
raise RuntimeError("A cell that only shows is not run.")
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Makes a run and its three tasks, with an empty folder in place of the published rows."""
    for module in ("run", "fits"):
        monkeypatch.setattr(f"vocabscale.lab.{module}.PUBLISHED", tmp_path / "published")

    def make(**given):
        run = Run({"backbone": "stitched-vit", "results": tmp_path / "mine"} | given)
        return run, run.tasks("tiny-entity13", [False] * 3)

    return make


def test_an_interrupted_run_resumes_and_a_cut_line_is_passed_over(start, tmp_path, monkeypatch):
    run, tasks = start()
    measure, calls = workers.measure, []

    def interrupted(*job):
        calls.append(job)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return measure(*job)

    monkeypatch.setattr(workers, "measure", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.fit(tasks, METHODS)
    (file,) = (tmp_path / "mine").iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    for tally in ("read 3 stored fits and computed 3", "read 6 stored fits and computed 0"):
        run, _ = start()
        results = run.fit(tasks, METHODS)
        assert run.fits.tally() == tally
    assert len(results.to_csv().splitlines()) == 7
    row = json.loads(file.read_text().splitlines()[-1])
    assert (row["backbone"], row["device"], row["precision"]) == ("stitched-vit", "CPU", "fp32")


def test_published_rows_are_read_never_changed_and_ignored_by_refit(start, tmp_path):
    run, tasks = start(results=tmp_path / "published")
    run.fit(tasks[:2], METHODS)
    (file,) = (tmp_path / "published").iterdir()
    before = file.read_bytes()
    for given, computed in [({}, 2), ({"refit": "true", "results": tmp_path / "other"}, 6)]:
        run, _ = start(**given)
        run.fit(tasks, METHODS)
        assert len(run.fits.computed) == computed and file.read_bytes() == before


def test_an_optional_task_is_shown_only_if_all_its_fits_are_stored(start):
    run, tasks = start()
    run.fit(tasks[1:2], METHODS)
    run.fit(tasks[2:], {"Zero-shot": zero_shot})
    optional = [tasks[0], *(replace(task, optional=True) for task in tasks[1:])]
    assert set(run.fit(optional, METHODS).target) == {tasks[0].title, tasks[1].title}
    assert Run({}).count("groups", None, 1, full=2) == [False, True]
    assert Run({"preset": "full"}).count("groups", None, 1, full=2) == [False, False]


def test_the_key_changes_with_all_that_decides_a_fit_and_with_nothing_else(start):
    run, (task, other, _) = start()
    names = partial(tune_names, recipe=Recipe())
    mpnet = replace(task, dataset=run.dataset("tiny-entity13", "stitched-vit-mpnet"))
    tasks = [task, other, mpnet, replace(task, seed=1), replace(task, shots=4)]
    tasks += [replace(task, validate=True), replace(task, renamed=("a",)), replace(task, tests=1)]
    methods = [zero_shot, partial(names, lam=1), partial(tune_names, recipe=Recipe(epochs=3))]
    keys = [provenance(t, names)["key"] for t in tasks] + [
        provenance(task, m)["key"] for m in methods
    ]
    assert len(set(keys)) == len(keys)
    assert provenance(replace(task, optional=True), partial(tune_names, lam=0))["key"] == keys[0]


def test_a_function_of_the_notebook_is_computed_each_time(start, tmp_path):
    run, tasks = start()
    for weight in (1, 100):
        results = run.fit(tasks[:1], {"Mine": lambda problem, w=weight: prototype(problem, w)})
        assert results.test_loss[0] == pytest.approx(
            run.fit(tasks[:1], {"x": partial(prototype, weight=weight)}).test_loss[0]
        )
    assert len(read_rows([tmp_path / "mine"])) == 2


def test_a_readers_method_joins_the_table_and_is_refitted_when_edited(start, tmp_path):
    (file := tmp_path / "=my_&.py").write_text(MINE)
    for source, computed in [(MINE, 6), (MINE, 0), (MINE + "# edited\n", 3)]:
        file.write_text(source)
        run, tasks = start(methods=f"{file}:fit", export=tmp_path / "out")
        results = run.fit(tasks, {"Zero-shot": zero_shot})
        assert len(run.fits.computed) == computed
    assert results.groupby("method").acc_s.mean().nunique() == 1
    Page(run).table(results)
    with open(tmp_path / "out/table-1.csv", encoding="utf-8") as table:
        assert [row[0] for row in csv.reader(table)] == ["Method", "Zero-shot", "'=my_&:fit"]
    assert r"=my\_\&:fit" in (tmp_path / "out/table-1.tex").read_text("utf-8")

    file.write_text("def fit(problem):\n    return lambda x: x\n")
    with pytest.raises(InputError, match="logits"):
        start(methods=f"{file}:fit")[0].fit(tasks, {})
    with pytest.raises(InputError, match="FILE.py:FUNCTION"):
        start(methods="nothing.py")[0].fit(tasks, {})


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
        run, tasks = start(
            methods=f"{tmp_path / 'mine.py'}:fit", scheduler=cluster.scheduler_address
        )
        results = run.fit(tasks, METHODS)
    assert int((tmp_path / "killed").read_text()) != os.getpid() and len(run.fits.computed) == 9
    local = start(results=tmp_path / "local")[0].fit(tasks, METHODS)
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
    trials = climb(
        lambda values: [-abs(LADDER.index(v) - LADDER.index(peak)) for v in values], 0.01
    )
    assert max(trials, key=trials.get) == peak and min(trials) < peak < max(trials)
    assert len(climb(lambda values: [1] * len(values), 0.01)) == 3


def test_pages_use_what_the_search_wrote(start, tmp_path):
    run, tasks = start()
    searches = {"Probe": Search(linear_probe, "c", 1e-6, {"iterations": 5})}
    trials = search(run, tasks[:1], searches, ["acc_c"])
    save_chosen(tmp_path / "mine", "stitched-vit", "openness", searches, trials)
    best = trials.value[trials.chosen].item()
    assert trials.score[trials.chosen].item() == trials.score.max()
    assert start()[0].tuned(linear_probe).keywords == {"iterations": 5, "c": best}
    assert Run({}, "stitched-resnet18").tuned(linear_probe).keywords == {}


def test_parameters_as_papermill_and_people_pass_them(tmp_path):
    cases = [("1e-3", 0.1), ("False", True), ("[1,2]", [0]), ("a, b", [""]), (3, [0.5]), ("4.0", 0)]
    expected = [0.001, False, [1, 2], ["a", "b"], [3.0], 4]
    assert [convert("x", value, like) for value, like in cases] == expected
    for value, like in [("many", 0), (1.5, 0), (-1, 0.1), ("nan", 0.1), ("[]", [0])]:
        with pytest.raises(InputError, match="The parameter x cannot be"):
            convert("x", value, like)
    with pytest.raises(InputError, match="preset cannot be 'smok'.*'smoke'"):
        Run({"preset": "smok"})
    (file := tmp_path / "p.yaml").write_bytes("\ufeffMax-Drop:\t3\r\n\r\nlr: 1e-3\r\n".encode())
    assert given_parameters([("lr", "2")], str(file)) == {"max_drop": 3, "lr": "2"}
