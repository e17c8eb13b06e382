"""The fits that a notebook asks for: stored ones are read, and the others computed and stored."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from tqdm import tqdm

from vocabscale.backbones.cache import cache_folder
from vocabscale.lab.parameters import Parameters
from vocabscale.lab.rows import Row, provenance, read_rows, store, with_seed
from vocabscale.lab.tasks import Task
from vocabscale.lab.workers import fit_all
from vocabscale.methods.held_out import Method
from vocabscale.settings import PUBLISHED


class Fits:
    def __init__(self, given: Parameters) -> None:
        self.given = given
        self.folder = given.results or cache_folder() / "results"  # where new rows go
        self.used: dict[str, Row] = {}
        self.computed: set[str] = set()

    @cached_property
    def stored(self) -> dict[str, Row]:
        """A folder that was asked for prevails, and `refit` reads it too, so that it can resume."""
        asked = [self.given.results] if self.given.results else []
        if self.given.refit:
            return read_rows(asked)
        return read_rows([PUBLISHED, *asked] if asked else [self.folder, PUBLISHED])

    def tally(self) -> str:
        read = len(self.used) - len(self.computed)
        return f"read {read:,} stored fits and computed {len(self.computed):,}"

    def table(self, tasks: Sequence[Task], methods: Mapping[str, Method]) -> pd.DataFrame:
        """A row for each task and method. Each new fit is stored as it ends."""
        asked, jobs, about = [], {}, {}
        for task in tasks:
            seeded = {name: with_seed(method, task.seed) for name, method in methods.items()}
            rows = {name: provenance(task, method) for name, method in seeded.items()}
            if task.optional and not all(row["key"] in self.stored for row in rows.values()):
                continue
            for name, row in rows.items():
                key = row["key"] or uuid.uuid4().hex
                asked.append((name, key))
                if key not in self.stored:
                    jobs[key], about[key] = (task, seeded[name]), row
        named = all(row["key"] for row in about.values())  # or a worker could not import them
        ends = fit_all(jobs, self.given.workers if named else 1, self.given.scheduler)
        for key, measured in tqdm(ends, "Fitting", len(jobs), leave=False, delay=2):
            self.stored[key] = about[key] | measured
            self.computed.add(key)
            if about[key]["key"]:
                store(self.stored[key], self.folder)
        self.used |= {key: self.stored[key] for _, key in asked}
        return pd.DataFrame([flat(name, self.stored[key]) for name, key in asked])


def flat(method: str, row: Row) -> dict[str, Any]:
    """A stored row as a row of a data frame."""
    task = row["task"]
    labels = {"dataset": row["dataset"], "target": task["title"], "seed": task["seed"]}
    labels |= {"method": method, "shots": row["shots"][1]}
    facts = {name: row[name] for name in ("backbone", "images", "device", "precision", "key")}
    return labels | row["figures"] | facts | row["details"]
