"""A notebook's run: it turns parameters into tasks and methods, and asks for their fits."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from vocabscale.backbones.stitched import STITCHED
from vocabscale.data.names import read_names, read_text
from vocabscale.defaults import BACKBONE
from vocabscale.files import InputError
from vocabscale.lab import splits
from vocabscale.lab.datasets import Dataset
from vocabscale.lab.fits import Fits
from vocabscale.lab.parameters import Parameters, checked, convert
from vocabscale.lab.recipes import as_published
from vocabscale.lab.tasks import Task
from vocabscale.lab.workers import own_method
from vocabscale.methods.held_out import Method
from vocabscale.settings import PUBLISHED, chosen, configured
from vocabscale.wordnet import synsets

T = TypeVar("T")
OPENAI, LAION = "ViT-B-16-quickgelu/openai", "ViT-B-16/laion400m_e32"
# These parameters say how fits are computed and kept, and not which.
HOW = {"preset", "data", "device", "workers", "scheduler", "results", "refit", "export"}


class Run:
    """`variables` are the notebook's. `book` and `paper` are its backbones in those presets."""

    def __init__(
        self, variables: Mapping[str, Any], book: str = BACKBONE, paper: str = LAION
    ) -> None:
        given = {k: variables[k] for k in Parameters.model_fields if variables.get(k) is not None}
        self.given: Parameters = checked(Parameters, given)
        self.preset, self.seed = self.given.preset, self.given.seed
        usual = {"book": book, "full": BACKBONE, "paper": paper, "smoke": "stitched-vit"}
        self.backbone = self.given.backbone or usual[self.preset]
        self.changed = set(self.given.model_dump(exclude_defaults=True)) - HOW
        self.fits = Fits(self.given)

    def stand_in(self) -> "Run":
        """The run for what two cores cannot afford on SigLIP: in `book`, on a cheaper model."""
        other = copy.copy(self)
        if self.preset == "book" and not self.given.backbone:
            other.backbone = "stitched-vit"
        return other

    @property
    def as_published(self) -> bool:
        return self.preset in ("book", "full") and not self.changed

    def usual(self, book: T, **presets: T) -> T:
        """The preset's value, or the book's if the preset has none."""
        return presets.get(self.preset, book)

    def choose(self, name: str, value: Any, book: T, **presets: T) -> T:
        """A parameter's value if it was given, otherwise the usual one."""
        if value is None:
            return self.usual(book, **presets)
        self.changed.add(name)
        return convert(name, value, book)

    def count(self, name: str, value: Any, book: int, full: int = 0, **presets: int) -> list[bool]:
        """For each group or seed, whether it is optional: the book shows `full`'s if stored."""
        needed = self.choose(name, value, book, full=full or book, **{"smoke": 1} | presets)
        more = full - book if self.preset == "book" and value is None else 0
        return [False] * needed + [True] * max(more, 0)

    def external(self, given: str | None, name: str) -> str | None:
        """A file that is not shipped: the one given, or the one in `data` if it is there."""
        usual = self.given.data / name
        return given or (str(usual) if usual.exists() and self.preset != "smoke" else None)

    def dataset(
        self, name: str, backbone: str | None = None, further: Sequence[str] = ()
    ) -> Dataset:
        """An embeddings file has a backbone only if one is asked for."""
        backbone = backbone or (self.given.backbone if name.endswith(".npz") else self.backbone)
        return Dataset(name, backbone, self.given.data, self.given.device, tuple(further))

    def repeated(
        self, tasks: Sequence[Task], seeds: int = 1, full: int = 0, **sizes: Any
    ) -> list[Task]:
        """Each task at each seed, with the `sizes` of a `Task`. The parameter `shots` prevails."""
        if self.given.shots and sizes.get("shots") != 0:
            sizes["shots"] = self.given.shots
        optional = self.count("seeds", self.given.seeds, seeds, full, paper=max(seeds, full))
        return [
            replace(task, seed=seed, optional=task.optional or extra, **sizes)
            for seed, extra in enumerate(optional, self.seed)
            for task in tasks
        ]

    def tasks(
        self, dataset: str | Dataset, groups: Sequence[bool], size: int | None = None, **sizes: Any
    ) -> list[Task]:
        """The first `groups` (from `count`) of a dataset, each in turn the target, at each seed."""
        dataset = self.dataset(dataset) if isinstance(dataset, str) else dataset
        turns = zip(splits.each_group(dataset, self.seed, size), groups, strict=False)
        return self.repeated([replace(task, optional=extra) for task, extra in turns], **sizes)

    def unseen(self, name: str, concepts: str | None, side: int) -> Task:
        """GTMA's task: screened by name where the backbone's concepts are known."""
        dataset, known = self.dataset(name), read_names(concepts)
        if not known and self.backbone in STITCHED:
            known = [lemma for lemmas in synsets("imagenet-1k") for lemma in lemmas]
        if known:
            return splits.screened(dataset, known, side, self.seed)
        return splits.hardest(dataset, side)

    def tuned(
        self,
        function: Callable[..., Any],
        suite: str = "openness",
        change: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Method:
        """`function` with the settings chosen on `suite`, less any that `change` replaces."""
        changes = dict(change or {})
        if "recipe" in inspect.signature(function).parameters:
            epochs = self.given.epochs or (2 if self.preset == "smoke" else None)
            asked = {"epochs": epochs, "lr": self.given.lr}
            changes = {k: v for k, v in asked.items() if v is not None} | changes
            if self.preset == "paper":
                return partial(as_published, trained=function, changes=changes, **options)
        look_up = partial(chosen, self.backbone, function, options, suite)
        values = look_up(self.given.results or PUBLISHED) or look_up(PUBLISHED)
        return configured(function, values | changes, **options)

    @cached_property
    def own_methods(self) -> dict[str, Method]:
        """Those of the parameter `methods`, each `FILE.py:FUNCTION`."""
        methods: dict[str, Method] = {}
        for given in self.given.methods:
            file, _, name = given.rpartition(":")
            if not Path(file).is_file():
                raise InputError(f"The parameter methods must be FILE.py:FUNCTION, not {given!r}.")
            source = read_text(Path(file))
            methods[f"{Path(file).stem}:{name}"] = partial(own_method, source=source, name=name)
        return methods

    def fit(
        self, tasks: Sequence[Task], methods: Mapping[str, Method], own: bool = True
    ) -> pd.DataFrame:
        """A row for each task and method, and with `own` for the reader's methods too."""
        return self.fits.table(tasks, {**methods, **(self.own_methods if own else {})})
