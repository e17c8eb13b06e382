"""The settings that a method gets on a task: the searched ones, or its authors' for CLIP."""

import inspect
import itertools
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import torch

from vocablab.data.tasks import FINE, Task
from vocablab.parameters import Given
from vocablab.rivals.cocoop import cocoop
from vocablab.rivals.coop import coop
from vocablab.rivals.fsnl import fsnl, fsnl_from_clusters
from vocablab.rivals.maple import maple
from vocablab.rivals.together import context_together
from vocabscale.methods import gtma, svft
from vocabscale.methods.descent import Recipe, seeded
from vocabscale.methods.grpo import GRPO, PAPERS_GRPO
from vocabscale.methods.settings import SEARCHED, chosen
from vocabtool.baselines.adapter import UNSEARCHED_STEP, clip_adapter

BY_PAPER, BY_SEARCH = "Paper's recipe", "Searched step"
# The baselines' own recipes. Name tuning has the scaling-law paper's, which depends on the shots.
AUTHORS: dict[Any, Recipe] = {
    coop: Recipe(0.002, 200, "sgd", 32),
    context_together: Recipe(0.002, 50, "sgd", 32),  # as Ren et al. train it
    cocoop: Recipe(0.002, 10, "sgd", 1),
    clip_adapter: Recipe(0.01, 200, "sgd", 32),
    maple: Recipe(0.0035, 5, "sgd", 4),
}
# As an option, each of these stands for a fact about the task.
EVERY_NAME, GROUP_SIZES = object(), object()


def authors_recipe(function: Any, task: Task) -> Recipe:
    """The method's own recipe, or else the scaling-law paper's, in batches of all shots."""
    assert isinstance(task.shots, int)
    shots = min(task.shots, 4) if function in (fsnl, fsnl_from_clusters) else task.shots
    batch = shots * task.targets
    return AUTHORS.get(function) or Recipe(2e-4 * batch / 128, 200, "sgd", batch)


def configured(function: Callable[..., Any], values: dict[str, Any], **options: Any) -> partial:
    """`function`, with `values` in the form that it takes: a `Recipe`, a `GRPO` or keywords."""
    takes = inspect.signature(function).parameters
    if "recipe" in takes:
        values = {"recipe": Recipe(**values)}
    elif "settings" in takes:
        values = {"settings": GRPO(**values)}
    return partial(function, **values | options)


def by_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as a settings file has them, with a function's name for the function."""
    kept = {name: value for name, value in options.items() if value is not GROUP_SIZES}
    return {name: getattr(value, "__name__", value) for name, value in kept.items()}


@dataclass(frozen=True)
class Tuned:
    """A method whose settings wait for a task, since they depend on its model and its kind."""

    function: Callable[..., Any]
    change: Mapping[str, Any]
    options: dict[str, Any]
    recipe: str | None = None  # BY_PAPER or BY_SEARCH; by default, what the preset has

    def on(self, task: Task, given: Given) -> partial:
        takes = inspect.signature(self.function).parameters
        recipe = self.recipe or (BY_PAPER if given.preset == "paper" else BY_SEARCH)
        options = self.options
        if recipe == BY_PAPER and "settings" in takes:
            values = asdict(PAPERS_GRPO)
        elif recipe == BY_PAPER and "recipe" in takes and not options.get("direct"):
            values = asdict(authors_recipe(self.function, task))
            if self.function in (coop, context_together):
                options = {"length": 16} | options
        else:
            look_up = partial(chosen, task.dataset.origin or "", self.function.__name__)
            places = itertools.product([task.kind, FINE], [given.results or SEARCHED, SEARCHED])
            found = (look_up(by_name(options), kind, folder) for kind, folder in places)
            values = next(filter(None, found), {}) or self._unsearched(task, takes)
        asked: dict[str, Any] = {"steps": given.epochs} if "settings" in takes else {}
        if "recipe" in takes:
            asked = {"epochs": given.epochs, "lr": given.lr}
        asked = {name: value for name, value in asked.items() if value is not None}
        return configured(self.function, {**values, **self.change, **asked}, **options)

    def _unsearched(self, task: Task, takes: Mapping[str, Any]) -> dict[str, Any]:
        """The values for a model that has no search, by the package's rules."""
        if self.function is clip_adapter:
            return {"lr": UNSEARCHED_STEP}
        if not takes.keys() & {"recipe", "settings"}:
            return {}
        if self.options.get("direct") or not task.dataset.model:
            return svft.unsearched(None) if "recipe" in takes else asdict(PAPERS_GRPO)
        length = task.dataset.model.text.token_length
        return gtma.unsearched(length) if "settings" in takes else svft.unsearched(length)


def tuned(
    function: Callable[..., Any], change: Mapping[str, Any] | None = None, **options: Any
) -> Tuned:
    """`function` with these `options`, at each task's settings but for those in `change`."""
    return Tuned(function, change or {}, options)


def by(recipe: str, methods: Mapping[str, Any]) -> dict[str, Any]:
    """The methods by this recipe, except for those that have been given one already."""
    return {
        name: replace(method, recipe=method.recipe or recipe)
        if isinstance(method, Tuned)
        else method
        for name, method in methods.items()
    }


def both(given: Given, methods: Mapping[str, Any]) -> dict[Any, Any]:
    """Each method at the searched step and, in a replication, by the paper's recipe before that."""
    recipes = [BY_PAPER, BY_SEARCH] if given.replicates else [BY_SEARCH]
    return {(name, r): method for r in recipes for name, method in by(r, methods).items()}


def settled(value: Any, task: Task, given: Given) -> Any:
    """A method with its settings for `task`, whose seed its recipes and generators start from."""
    if isinstance(value, Tuned):
        value = value.on(task, given)
    if isinstance(value, partial):
        keywords = {name: settled(item, task, given) for name, item in value.keywords.items()}
        return partial(value.func, *(settled(item, task, given) for item in value.args), **keywords)
    if value is EVERY_NAME:
        return len(task.dataset.columns)
    if value is GROUP_SIZES:
        return [len(group) for group in task.groups]
    if isinstance(value, Recipe):
        return replace(value, seed=task.seed)
    return seeded(task.seed) if isinstance(value, torch.Generator) else value
