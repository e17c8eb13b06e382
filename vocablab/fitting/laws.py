"""The measurements behind the pages on the law, each as a table that `fits.measured` stores.

A curve is a row whose `accuracy` has the exact mean at 0 open names and at `spaced(names)`.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from vocablab.data import suite
from vocablab.data.datasets import Dataset
from vocablab.data.sources import shipped
from vocablab.data.splits import wordnet_names
from vocablab.data.tasks import Task
from vocablab.fitting.fits import Outside, measured, model_title
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import settled
from vocablab.parameters import Given
from vocabscale.errors import InputError
from vocabscale.methods.problem import Problem
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.law import Law, spaced
from vocabscale.metrics.threats import Threats
from vocabscale.words import key
from vocabtool.extrapolation import FEWEST, curve
from vocabtool.files.names import read_names
from vocabtool.forecasting import caution

Lists = list[tuple[Dataset, Outside | None, str]]  # images, a file of further names, their title

USUAL: dict[str, Any] = {"vocabulary": None, "names": 21843, "smoke": {"names": 200}}


def lists(
    given: Given, models: Sequence[str] = suite.ALL, names: Sequence[str] = suite.SUITE
) -> Lists:
    """Each dataset with its open names: the reader's `vocabulary`, a file's own, or WordNet's."""
    found: Lists = []
    for dataset in suite.datasets(given, models, names):
        if file := dict(given)["vocabulary"]:
            listed = Path(file) if file.lower().endswith(".npz") else None
            further = tuple(read_names(file))
            found.append((replace(dataset, further=further, listed=listed), None, Path(file).stem))
        elif dataset.backbone is None and len(dataset.columns) > len(dataset.classes):
            found.append((dataset, None, "From the file"))
        elif dataset.origin is None:
            raise InputError(
                f"Every name in {dataset.name} has images, so none is an open name. Give more "
                "names as the parameter `vocabulary`, in an embeddings file of the same model."
            )
        else:
            further = wordnet_names(dict(given)["names"])
            found.append((replace(dataset, further=further), None, "WordNet"))
    return found


def with_ebird(given: Given) -> Lists:
    """`lists`, and in the published run the birds among eBird's names too."""
    birds = suite.datasets(given, suite.ALL, ["birds150"]) if given.published else []
    files = {each: Outside(f"names/{shipped('ebird', str(each.backbone)).name}") for each in birds}
    return lists(given) + [(each, file, "eBird") for each, file in files.items()]


def untouched(given: Given) -> Lists:
    """The published run's lists for the datasets that had no part in choosing the law."""
    return lists(given, suite.FIRST, suite.UNTOUCHED) if given.published else []


def table(given: Given, function: Callable, among: Lists, **options: Any) -> pd.DataFrame:
    """The function's rows for each list, with the law's constants where they are curves."""
    parts = []
    for dataset, listed, title in among:
        part = measured(given, function, dataset=dataset, listed=listed, **options)
        model = dict(given).get("model_name") or model_title(dataset.origin)
        data = dict(given).get("data_name") or dataset.source.title
        parts.append(part.assign(model=model, dataset=data, list=title))
    rows = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return with_law(rows) if "accuracy" in rows else rows


def with_templates(given: Given) -> pd.DataFrame:
    """Every template encodes every name anew, so the list is short."""
    short = given.model_copy(update={"names": min(1000, dict(given)["names"])})
    among = [each for each in lists(short, suite.FIRST) if each[0].backbone]
    templates = ["{}", "a bad photo of the {}.", "art of the {}."]
    return table(given, prompted, among, templates=templates)


def by_set(given: Given, function: Callable, models: list, options: Callable) -> pd.DataFrame:
    """`table`, for a function that takes each dataset's `tasks`, the suite's sets of targets."""
    parts, every = [], suite.main(given, models)
    for each in lists(given, models):
        tasks = [t for t in every if t.dataset == replace(each[0], further=(), listed=None)]
        parts.append(table(given, function, [each], tasks=tasks, **options(tasks[0])))
    return pd.concat(parts, ignore_index=True)


def with_cures(given: Given) -> pd.DataFrame:
    def options(task: Task) -> dict[str, Any]:
        methods = named("Zero-shot", "Direct SVFT", "Gated")
        methods = {name: settled(method, task, given) for name, method in methods.items()}
        return {"methods": methods, "captures": [1, 5]}

    return by_set(given, cured, suite.FIRST, options)


def with_law(curves: pd.DataFrame) -> pd.DataFrame:
    """Add the constants, the `last` accuracy, and the law's worst `gap` in points of survival."""
    rows = []
    for names, (closed, *exact) in zip(curves.names, curves.accuracy, strict=True):
        law = Law.of_curve(closed, spaced(names), exact)
        gap = 100 * np.abs(law.accuracy(spaced(names)) - exact).max() / (closed or np.nan)
        rows.append(vars(law) | {"last": exact[-1], "gap": gap})
    return curves.assign(**pd.DataFrame(rows, curves.index))


@dataclass(frozen=True)
class Case:
    """Zero-shot on test images. `targets` and `others`, the open names, are rows of `text`."""

    image: Tensor
    label: Tensor
    text: Tensor
    targets: Tensor
    others: Tensor

    @classmethod
    def of(cls, dataset: Dataset, listed: Path | None = None) -> "Case":
        """The open names are the dataset's further ones, or else its own that have no images."""
        if listed:
            dataset = replace(dataset, further=tuple(read_names(listed)), listed=listed)
        data, targets = dataset.embeddings, dataset.classes
        further = range(len(data.names), len(dataset.names))
        others = further or sorted(set(dataset.columns) - set(targets))
        if not others:
            raise InputError(f"The vocabulary has no name that {dataset.title} lacks.")
        image, label = F.normalize(torch.from_numpy(data.image)), torch.from_numpy(data.label)
        return cls(image, label, dataset.text, torch.tensor(targets), torch.tensor(others))

    def scores(self) -> tuple[Tensor, Tensor, int]:
        """The cosines of the targets' images, their columns, and the number of targets."""
        own, targets = torch.isin(self.label, self.targets), self.targets.sort().values
        cosines = self.image[own] @ self.text[torch.cat([targets, self.others])].T
        return cosines, torch.searchsorted(targets, self.label[own]), len(targets)

    def of_task(self, task: Task) -> "Case":
        """Its targets, among the further names or, if there are none, the task's other names."""
        targets, *rest = map(torch.tensor, task.groups)
        has_further = len(self.text) > len(task.dataset.names)
        others = self.others if has_further else torch.cat(rest)
        return replace(self, targets=targets, others=others)


def threats(scores: Tensor, label: Tensor, targets: int) -> Threats:
    group = (torch.arange(scores.shape[1], device=label.device) >= targets).long()
    return Threats.of_chunks(scores.split(2048, 1), scores[range(len(label)), label], label, group)


def exact(found: Threats) -> dict[str, Any]:
    accuracy = [round(found.exact(size), 3) for size in [0, *spaced(found.size)]]
    sizes = {"targets": len(found.label.unique()), "images": len(found.label), "names": found.size}
    return sizes | {"accuracy": accuracy}


def curves(dataset: Dataset, listed: None, tasks: Sequence[Task]) -> pd.DataFrame:
    case = Case.of(dataset)
    return pd.DataFrame(
        {"target": t.title} | exact(threats(*case.of_task(t).scores())) for t in tasks
    )


def bootstrapped(dataset: Dataset, listed: Path | None, seed: int) -> pd.DataFrame:
    """The curve, and 95% intervals of its constants over 200 resamplings of the images."""
    found = threats(*Case.of(dataset, listed).scores())
    sizes, images = spaced(found.size), len(found.label)
    kept = torch.stack([found.weight * found.survival(size) for size in [0, *sizes]], 1).numpy()
    counts = np.random.default_rng(seed).multinomial(images, [1 / images] * images, 200)
    laws = pd.DataFrame([Law.of_curve(each[0], sizes, each[1:]) for each in counts @ kept])
    ends = laws.quantile([0.025, 0.975], interpolation="nearest").to_dict("list")
    return pd.DataFrame([exact(found) | {f"{name}_ends": pair for name, pair in ends.items()}])


def variations(dataset: Dataset, listed: Path | None, seed: int) -> pd.DataFrame:
    """With the names nearest to a target or the rest, and with a few targets at a time."""
    case, rng = Case.of(dataset, listed), np.random.default_rng(seed)
    nearness = (case.text[case.others] @ case.text[case.targets].T).amax(1)
    near, far = case.others[nearness.argsort(descending=True)].tensor_split(2)
    cases = {"As it is": [case], "The nearer half of the names": [replace(case, others=near)]}
    cases["The farther half of the names"] = [replace(case, others=far)] if len(far) else []
    for size in (2, 5):
        order = case.targets[rng.permutation(len(case.targets))]
        cases[f"{size} targets at a time"] = [replace(case, targets=t) for t in order.split(size)]
    rows = []
    for title, each in cases.items():
        if found := [exact(threats(*one.scores())) for one in each]:
            mean = np.average([f["accuracy"] for f in found], 0, [f["images"] for f in found])
            rows.append({"change": title, "names": found[0]["names"], "accuracy": mean.round(3)})
    return pd.DataFrame(rows)


def prompted(dataset: Dataset, listed: None, templates: Sequence[str]) -> pd.DataFrame:
    """With the usual prompt, each of these, and the unit mean of all their embeddings."""
    case, model = Case.of(dataset), dataset.model
    assert model
    texts = {"The usual prompt": case.text}
    texts |= {each: model.encode_names(dataset.words, each).cpu() for each in templates}
    texts["Their ensemble"] = F.normalize(torch.stack(list(texts.values())).mean(0))
    found = {title: threats(*replace(case, text=text).scores()) for title, text in texts.items()}
    return pd.DataFrame({"change": title} | exact(each) for title, each in found.items())


def forgiven(dataset: Dataset, listed: None, wordnet: Path) -> pd.DataFrame:
    """The curve if a class's synonyms, kinds and broader terms, in any sense, cannot beat it."""
    senses, parents = defaultdict(set), {}
    for line in wordnet.read_text().splitlines():
        if not line.startswith(" "):  # the licence
            number, _, _, count, *rest = line.partition("|")[0].split()
            for word in rest[: 2 * int(count, 16) : 2]:
                senses[key(word)].add(number)
            parents[number] = [rest[i + 1] for i, mark in enumerate(rest) if mark in ("@", "@i")]

    def broader(numbers: Any) -> set[str]:
        return set(numbers).union(*(broader(parents[number]) for number in numbers))

    case = Case.of(dataset)
    scores, label, targets = case.scores()
    own = [senses[key(dataset.names[i])] for i in torch.cat([case.targets, case.others]).tolist()]
    above = [broader(each) for each in own]
    for i in range(targets):
        related = [bool(own[i] & b or above[i] & a) for a, b in zip(own, above, strict=True)]
        related[:targets] = [False] * targets
        scores[label == i] = scores[label == i].masked_fill(torch.tensor(related), -1)
    known = sum(map(bool, own[:targets]))
    return pd.DataFrame([exact(threats(scores, label, targets)) | {"known": known}])


def widened(problem: Problem, dataset: Dataset) -> Problem:
    """The problem with the dataset's further names as open names too."""
    start = len(dataset.embeddings.names)
    text = torch.cat([problem.text, dataset.text[start:].to(problem.text)])
    return replace(problem, names=[*problem.names, *dataset.names[start:]], text=text)


def cured(
    dataset: Dataset, listed: None, tasks: Sequence[Task], methods: Mapping, captures: Sequence
) -> pd.DataFrame:
    """Curves over the further names, if any, at the margins that capture these percentages of the
    other classes' images. A method is tuned among all names (`met`), or without the further."""
    rows = []
    for task in tasks:
        problem, tests = task.load()
        wide, m, start = widened(problem, dataset), problem.targets, len(problem.names)
        has_further = len(wide.names) > start
        own, others = (tests.label < m).nonzero()[:, 0], (tests.label >= m).nonzero()[:, 0]
        others = others[np.random.default_rng(task.seed).permutation(len(others))[:1000]]
        feature = tests.feature[torch.cat([own, others])]
        plain = wide.scale * F.normalize(feature) @ wide.text[start:].T
        for (name, method), met in product(methods.items(), (False, True)):
            needed = not met if method is zero_shot else met or has_further
            if not needed:
                continue
            logits = method(wide if met else problem)(feature).detach()
            logits = logits if met else torch.cat([logits, plain], 1)
            lead = logits[len(own) :, :m].amax(1) - logits[len(own) :, m:].amax(1)
            for capture in captures:
                targets = logits[: len(own), :m] - lead.quantile(1 - capture / 100)
                scores = torch.cat([targets, logits[: len(own), start if has_further else m :]], 1)
                about = {"target": task.title, "method": name, "met": met, "capture": capture}
                rows.append(about | exact(threats(scores, tests.label[own], m)))
    return pd.DataFrame(rows)


def forecasts(
    dataset: Dataset, listed: Path | None, reaches: Sequence, draws: int, seed: int, tasks: Any = ()
) -> pd.DataFrame:
    """Forecast the accuracy among all open names from one in `reach` of them, `draws` times.

    The error is on the same images. Coverage is of one half of the images, from the other half.
    """
    rng, rows = np.random.default_rng(seed), []
    every = Case.of(dataset, listed)
    for target, case in ({t.title: every.of_task(t) for t in tasks} or {"all": every}).items():
        scores, label, m = case.scores()
        whole, size = threats(scores, label, m), len(case.others)
        right = 100.0 * ((whole.weight > 0) & (whole.beaten_by == 0))
        for reach, _ in product(reaches, range(draws)):
            at_hand = m + rng.permutation(size)[: max(FEWEST, round(size / reach))]
            part, order = scores[:, np.r_[:m, at_hand]], rng.permutation(len(label))
            old, new = order[::2], order[1::2]
            seen, half = threats(part, label, m), threats(part[old], label[old], m)
            (point,), (span,) = curve(seen, [size]), curve(half, [size])
            row = {"target": target, "reach": reach, "cautioned": bool(caution(half, size))}
            row |= {"names": size, "start": seen.exact(seen.size), "truth": whole.exact(size)}
            row |= {"forecast": point["accuracy"], "plain": Law.of(seen).accuracy(size)}
            covered = span["low"] <= right[new].mean() <= span["high"]
            row |= {"covered": 100.0 * bool(covered), "width": span["high"] - span["low"]}
            rows.append(row)
    return pd.DataFrame(rows).round(2)


def points(curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each `size` of each curve."""
    long = curves.assign(size=[[0, *spaced(names)] for names in curves.names])
    long = long.explode(["size", "accuracy"], ignore_index=True)
    return long.astype({"size": int, "accuracy": float})


def rounded(half_size: float | None, names: float = np.inf) -> str:
    """To two digits, with a star if it lies beyond the `names` at hand."""
    if half_size is None or not np.isfinite(half_size):
        return "no fall"
    if half_size > 100 * names:
        return f"over {rounded(100 * names)}*"
    return f"{float(f'{half_size:.2g}'):,.0f}" + "*" * bool(half_size > names)


def constants(curves: pd.DataFrame) -> list[str]:
    """Each curve's half size, with its exponent in brackets."""
    return [
        rounded(row.half_size, row.names) + (f" ({row.exponent:.2f})" if row.exponent > 0 else "")
        for row in curves.itertuples()
    ]
