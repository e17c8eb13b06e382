"""The fits that a notebook asks for: stored ones are read, and the others computed and stored."""

import itertools
import json
import math
import os
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from platformdirs import user_data_path
from tqdm import tqdm

from vocablab.data.tasks import Task
from vocablab.fitting import cost
from vocablab.fitting.measure import measure
from vocablab.fitting.own import own_methods
from vocablab.fitting.recipes import BY_PAPER, BY_SEARCH, settled
from vocablab.fitting.rows import VERSION, Row, describe, key, provenance, read_rows, store
from vocablab.fitting.workers import fit_all
from vocablab.notebooks import Missing
from vocablab.parameters import Given
from vocabscale.backbones.cache import cache_folder
from vocabscale.backbones.models import CLIP, CLIP_B32, SIGLIP, SIGLIP2
from vocabscale.errors import InputError

PUBLISHED = Path(__file__).parents[1] / "results"
MODELS: dict[str | None, str] = {
    CLIP: "CLIP ViT-B/16",
    CLIP_B32: "CLIP ViT-B/32",
    SIGLIP: "SigLIP",
    SIGLIP2: "SigLIP 2",
    None: "an unnamed model",
}
# Methods go by their name, or by their name and their recipe's.
Request = tuple[Sequence[Task], Mapping[Any, Any]]
FIGURES = "acc_c acc_s acc_e capture acc_new harmonic acc_universe acc_open drop area".split()
# In place of a fit that needs a tower, on a file of embeddings whose model is not at hand.
UNKNOWN = dict.fromkeys([*FIGURES, "delta_s", "capture_at_drop", "sc", "open"], math.nan)
NO_TOWER = {"shots": [0, 0], "images": 0, "figures": UNKNOWN}


def model_title(backbone: str | None) -> str:
    return MODELS.get(backbone) or str(backbone)


def _folder(given: Given) -> Path:
    """Where new rows go. They can take hours, so not to the cache, which may be cleared."""
    usual = os.environ.get("VOCABSCALE_RESULTS") or user_data_path("vocabscale") / "results"
    return given.results or Path(usual)


def _stored(given: Given) -> dict[str, Row]:
    """A folder that was asked for prevails, and `refit` reads it too, so that it can resume."""
    folders = [] if given.refit else [PUBLISHED]
    if given.results:
        folders.append(given.results)
    elif not given.refit:
        folders = [cache_folder() / "results", _folder(given), PUBLISHED]
    return read_rows(folders) | given.ledger.used


def fit(given: Given, tasks: Sequence[Task], methods: Mapping[Any, Any]) -> pd.DataFrame:
    """A row for each task and method, and for each of the reader's own methods."""
    return tables(given, (tasks, methods))[0]


def tables(given: Given, *requests: Request) -> list[pd.DataFrame]:
    """For each request, a row for each of its tasks and methods, and for the reader's own.

    What is missing from all of them is announced first, and each new fit is stored as it ends.
    """
    stored, own = _stored(given), own_methods(given)
    usual = BY_PAPER if given.preset == "paper" else BY_SEARCH
    asked: list[list[tuple[tuple[str, str], Task, str]]] = [[] for _ in requests]
    jobs, new = {}, {}
    for mine, (tasks, named) in zip(asked, requests, strict=True):
        methods = {n if isinstance(n, tuple) else (n, usual): m for n, m in named.items()}
        if taken := own.keys() & {name for name, _ in methods}:
            raise InputError(f"The page has a method called {min(taken)}. Give yours another name.")
        for recipe in dict.fromkeys([recipe for _, recipe in methods] or [usual]):
            methods |= {(name, recipe): method for name, method in own.items()}
        for task, (label, method) in itertools.product(tasks, methods.items()):
            method = settled(method, task, given)
            row = provenance(task, method)
            name = key(row) if row["method"] else uuid.uuid4().hex
            if label[0] in own:  # computed once for this run, and never stored
                name = f"{label[0]}: {name}"
            mine.append((label, task, name))
            if name in stored:
                continue
            if (task.renamed or cost.work(task, row["method"])) and not task.dataset.model:
                stored[name] = row | NO_TOWER
            else:
                jobs[name], new[name] = (task, method), row
    if jobs:
        work = [cost.work(jobs[name][0], row["method"]) for name, row in new.items()]
        _announce(given, cost.forecast(given, work))
        portable = all(row["method"] for row in new.values())  # or a worker could not import them
        ends = fit_all(jobs, given.workers if portable else 1, given.scheduler)
        for name, figures in tqdm(ends, "Fitting", len(jobs), False, sys.__stderr__, unit="fit"):
            stored[name] = new[name] | figures
            given.ledger.computed.add(name)
            if name == key(new[name]):
                store(stored[name], _folder(given))
    given.ledger.used |= {name: stored[name] for mine in asked for *_, name in mine}
    frames = []
    for mine in asked:
        lines = [line for label, task, name in mine for line in _flat(label, task, stored[name])]
        frames.append(pd.DataFrame(lines))
    given.ledger.frames += [frame for frame in frames if len(frame)]
    datasets = {task.dataset for tasks, _ in requests for task in tasks}
    given.ledger.subsets |= {(d.subset, model_title(d.origin)) for d in datasets if d.subset}
    return frames


def as_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of fits that are one number or one text, for a reader's own analysis."""
    labels = ["model", "dataset", "target", "targets", "vocabulary", "shots", "seed"]
    return rows.reindex(columns=[*labels, "method", "recipe", *FIGURES])


def anew(given: Given, tasks: Sequence[Task], methods: Mapping[str, Any]) -> pd.DataFrame:
    """The rows of `fit`, computed now whatever is stored, and not kept."""
    rows = []
    for task, label in itertools.product(tasks, methods):
        method = settled(methods[label], task, given)
        rows += _flat((label, BY_SEARCH), task, provenance(task, method) | measure(task, method))
    return pd.DataFrame(rows)


def _announce(given: Given, text: str) -> None:
    """The process's own standard error reaches the terminal that papermill was started from."""
    if given.dry_run:
        raise Missing(text)
    print(text, file=sys.__stderr__, flush=True)


def about(task: Task) -> dict[str, Any]:
    """The columns that say what a row was measured on."""
    return {
        "model": model_title(task.dataset.origin),
        "dataset": task.dataset.source.title,
        "target": task.title,
        "targets": len(task.groups[0]),
        "vocabulary": sum(map(len, task.groups)),
        "seed": task.seed,
    }


def _flat(label: tuple[str, str], task: Task, row: Row) -> list[dict[str, Any]]:
    """A stored row as a line of a data frame, or as one for each group of a model for all."""
    ran = "device" in row and cost.work(task, row["method"])
    line = about(task) | {"method": label[0], "recipe": label[1]}
    line |= {"shots": row["shots"][1], "images": row["images"]}
    line["tower"] = f"{row['device']} in {row['precision']}" if ran else None
    details = dict(row.get("details", {}))
    lines = [line | row["figures"] | details | group for group in details.pop("groups", [{}])]
    for each in lines:
        closed, new = each["acc_c"], each.get("sc", math.nan)  # "sc" and "ood" are GTMA's words
        each |= {"ood": closed, "lost": -each.get("delta_s", math.nan)}
        each |= {"acc_new": new, "harmonic": 2 * closed * new / (closed + new or 1)}
    return lines


@dataclass(frozen=True)
class Outside:
    """A file in the folder `data` that does not ship. What is measured on it is found by name."""

    name: str


def measured(given: Given, function: Callable[..., pd.DataFrame], **arguments: Any) -> pd.DataFrame:
    """The table that a function of the package gives, stored as a fit is.

    A `Dataset`, a `Task` and a `Path` count by their content. An `Outside` arrives as its path.
    """
    row: Row = {"version": VERSION, "method": describe(partial(function, **arguments))}
    name, stored = key(row), _stored(given)
    if name not in stored:
        _announce(given, f"A table of `{function.__name__}` is missing.")
        for argument, value in arguments.items():
            if isinstance(value, Outside):
                arguments[argument] = path = given.data / value.name
                if not path.exists():
                    raise InputError(f"This table needs {path}, which does not ship with the book.")
        table = function(**arguments).to_json(orient="split", index=False, double_precision=6)
        stored[name] = row | {"table": json.loads(table)}
        given.ledger.computed.add(name)
        store(stored[name], _folder(given))
    given.ledger.used[name] = stored[name]
    found = pd.DataFrame(**stored[name]["table"])
    return found.where(found.notna(), math.nan).infer_objects()  # JSON has null for NaN
