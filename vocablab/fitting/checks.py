"""One small fit of every method, by which the notebook `recompute` notices a change in the code."""

from functools import partial
from typing import Any

import pandas as pd

from vocablab.fitting.methods import SELECTORS, named
from vocablab.fitting.recipes import tuned
from vocablab.rivals import gtma_readings as readings
from vocablab.rivals.cocoop import cocoop
from vocablab.rivals.coop import coop
from vocablab.rivals.ensemble import ensemble
from vocablab.rivals.fsnl import fsnl, fsnl_from_clusters
from vocablab.rivals.maple import maple
from vocablab.rivals.names import tune_names
from vocablab.rivals.select_variants import top_scores
from vocablab.rivals.together import context_together, names_together
from vocablab.rivals.transclip import transductive
from vocabscale.methods.descent import Recipe
from vocabscale.methods.grpo import GRPO
from vocabscale.methods.gtma import gtma
from vocabscale.methods.svft import svft
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import with_margin

SHORT, WORDS = Recipe(1e-3, 3), GRPO(steps=2, eta=0.01, lam=10)
WITH_TOWERS: dict[str, Any] = {
    "Names + orth (U)": partial(tune_names, recipe=SHORT, universe=True, lam=1),
    "Names, by SGD": partial(tune_names, recipe=Recipe(1e-4, 3, "sgd")),
    "Names, one model": partial(names_together, recipe=SHORT, sizes=[1, 1], universe=True, lam=1),
    "SVFT + orth": partial(svft, recipe=SHORT, lam=10),
    "CoOp": partial(coop, recipe=SHORT),
    "CoOp, one model": partial(context_together, recipe=SHORT, sizes=[1, 1], universe=True),
    "CoCoOp": partial(cocoop, recipe=SHORT),
    "MaPLe": partial(maple, recipe=Recipe(1e-4, 1)),
    "FSNL": partial(fsnl, recipe=SHORT),
    "FSNL, clusters": partial(fsnl_from_clusters, recipe=SHORT, smallest=1),
    "GTMA, from the name": partial(gtma, settings=WORDS),
    "GTMA, literal": partial(gtma, settings=WORDS, **readings.LITERAL),
    "GTMA, unlabelled": partial(readings.gtma_unlabelled, settings=WORDS),
    "GTMA, per image": partial(readings.gtma_per_image, settings=WORDS),
    "Prompt ensemble": partial(ensemble, templates=("a {}.", "art of the {}.")),
}
WITHOUT_TOWERS: dict[str, Any] = {
    **named("Zero-shot", "Direct SVFT", "Nearest mean", "Prototype", "Linear probe"),
    **named("CLIP-Adapter", "Tip-Adapter", "Gaussian discriminant"),
    **{name: tuned(svft, direct=True, **SELECTORS[name]) for name in ("Random", "Bi-search")},
    "Top scores": tuned(svft, direct=True, selector=top_scores),
    "Gated": partial(with_margin, gated),
    "TransCLIP": transductive,
}


def agrees(old: pd.DataFrame, new: pd.DataFrame) -> pd.Series:
    """For each pair of rows: are the losses within 0.002, and the other figures within 0.06?"""
    difference = (new.select_dtypes("float") - old.select_dtypes("float")).abs()
    limit = [0.002 if name.endswith("_loss") else 0.06 for name in difference]
    return ~(difference > limit).any(axis=1)
