"""The experiments that several pages show."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from vocablab.data import splits, suite
from vocablab.data.tasks import Task
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import BY_SEARCH, GROUP_SIZES, both, by, tuned
from vocablab.parameters import Given
from vocablab.rivals.fsnl import fsnl_from_clusters
from vocablab.rivals.gtma_readings import gtma_unlabelled, nearest_mean
from vocablab.rivals.together import context_together, names_together
from vocablab.rivals.transclip import transductive

EACH, ONE = "A model for each group", "One model for all"
TOGETHER = {
    "CoOp": tuned(context_together, sizes=GROUP_SIZES),
    "CoOp (U)": tuned(context_together, sizes=GROUP_SIZES, universe=True),
    "Names": tuned(names_together, sizes=GROUP_SIZES),
    "Names (U)": tuned(names_together, sizes=GROUP_SIZES, universe=True),
    "Names + orth (U)": tuned(names_together, sizes=GROUP_SIZES, universe=True, lam=1),
}
# The GTMA paper gives no recipe for its baselines, so they are always at their searched steps.
FEW_SHOT = named("Zero-shot") | by(BY_SEARCH, named("CoOp", "CLIP-Adapter", "FSNL"))
FEW_SHOT |= named("GTMA, literal", "GTMA, from the name")
UNLABELLED = named("Zero-shot") | {
    **by(
        BY_SEARCH, {"TransCLIP": tuned(transductive), "FSNL, clusters": tuned(fsnl_from_clusters)}
    ),
    "GTMA, unlabelled": tuned(gtma_unlabelled),
    "Anchors alone": partial(nearest_mean, purified=False, labelled=False),
}


def table_1(given: Given, names: Sequence[str]) -> pd.DataFrame:
    """Zero-shot and these tuned rows of Table 1, by both protocols if the run replicates it."""
    tasks = suite.main(given, names=["cifar100"], reserving=False)
    firsts = {(task.dataset, task.seed): task for task in tasks} if given.replicates else {}
    whole = [splits.together(task) for task in firsts.values()]
    each, one = tables(
        given,
        (tasks, both(given, named("Zero-shot", *names))),
        (whole, both(given, named("Zero-shot") | {name: TOGETHER[name] for name in names})),
    )
    return pd.concat([each.assign(protocol=EACH), one.assign(protocol=ONE)], ignore_index=True)


def at_shots(tasks: Sequence[Task], counts: Sequence[int] = (1, 2, 4, 8, 16)) -> list[Task]:
    return [replace(task, shots=count) for count in counts for task in tasks]


def with_growth(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each fit's `growth`: its OOD accuracy with the most shots, less that with the fewest."""
    fits = rows.groupby(["model", "dataset", "target", "seed", "method", "recipe"]).ood
    return rows.assign(growth=fits.transform("last") - fits.transform("first"))
