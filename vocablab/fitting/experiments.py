"""The experiments that several pages show."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
import torch.nn.functional as F

from vocablab.data import splits, suite
from vocablab.data.datasets import Dataset
from vocablab.data.tasks import Task
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import BY_SEARCH, GROUP_SIZES, both, by, settled, tuned
from vocablab.parameters import Given
from vocablab.rivals.fsnl import fsnl_from_clusters
from vocablab.rivals.gtma_readings import gtma_per_image, gtma_unlabelled, nearest_mean
from vocablab.rivals.together import context_together, names_together
from vocablab.rivals.transclip import transductive
from vocabscale.backbones.image import pixels, purify
from vocabscale.methods.grpo import PAPERS_GRPO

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
_RIVALS = {"TransCLIP": tuned(transductive), "FSNL, clusters": tuned(fsnl_from_clusters)}
UNLABELLED = named("Zero-shot") | by(BY_SEARCH, _RIVALS)
UNLABELLED |= {
    "GTMA, unlabelled": tuned(gtma_unlabelled),
    "Anchors alone": partial(nearest_mean, purified=False, labelled=False),
}
PER_IMAGE = {"GTMA, per image": tuned(gtma_per_image)}


def table_1(given: Given, names: Sequence[str]) -> pd.DataFrame:
    """Zero-shot and these tuned rows of Table 1, by both protocols if the run replicates it."""
    tasks = suite.main(given, names=["cifar100"], reserving=False)
    firsts = {(task.dataset, task.seed): task for task in tasks} if given.replicates else {}
    whole = [splits.together(task) for task in firsts.values()]
    for_all = named("Zero-shot") | {name: TOGETHER[name] for name in names}
    for_each = named("Zero-shot", *names)
    each, one = tables(given, (tasks, both(given, for_each)), (whole, both(given, for_all)))
    return pd.concat([each.assign(protocol=EACH), one.assign(protocol=ONE)], ignore_index=True)


def at_shots(tasks: Sequence[Task], counts: Sequence[int]) -> list[Task]:
    return [replace(task, shots=count) for count in counts for task in tasks]


def with_growth(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each fit's `growth`: its OOD accuracy with the most shots, less that with the fewest."""
    fits = rows.groupby(["model", "dataset", "target", "seed", "method", "recipe"]).ood
    return rows.assign(growth=fits.transform("last") - fits.transform("first"))


def searched_step(given: Given, task: Task) -> str:
    """A sentence on how the searched settings of GTMA's literal reading differ from the paper's."""
    (method,) = by(BY_SEARCH, named("GTMA, literal")).values()
    ours = settled(method, task, given).keywords["settings"]
    return (
        f"The searched step size of the literal reading is {ours.eta:g}, where the paper has "
        f"{PAPERS_GRPO.eta:g}. With it, the regulariser's weight changes from {PAPERS_GRPO.lam:g} "
        f"to {ours.lam:.2g}, so that one step pulls as far towards a real token as in the paper."
    )


def anchor_cosines(dataset: Dataset, count: int) -> pd.DataFrame:
    """For some test photos, the cosine of the purified anchor with the patches' plain mean."""
    assert dataset.model
    photos, vision = dataset.photos()[0], dataset.model.vision
    pooled, patches = vision(pixels(vision, photos[:: max(1, len(photos) // count)][:count]))
    assert patches is not None
    return pd.DataFrame({"cosine": F.cosine_similarity(purify(pooled, patches), patches.mean(1))})
