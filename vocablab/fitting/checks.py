"""One small fit of every method, by which the notebook `recompute` notices a change in the code."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from vocablab.fitting.experiments import PER_IMAGE, TOGETHER, UNLABELLED
from vocablab.fitting.methods import METHODS, SELECTORS
from vocablab.fitting.recipes import Tuned, tuned
from vocablab.rivals.augment import augmented
from vocablab.rivals.names import tune_names
from vocabscale.methods.descent import seeded
from vocabscale.methods.svft import svft
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import with_margin

SHORT = {"recipe": {"lr": 1e-3, "epochs": 3}, "settings": {"steps": 2, "eta": 0.01, "lam": 10}}


def short(method: Any) -> Any:
    """The method with a few steps of a fixed size, if it takes steps."""
    takes = inspect.signature(method.function).parameters if isinstance(method, Tuned) else {}
    return next((replace(method, change=SHORT[name]) for name in SHORT if name in takes), method)


EVERY = {name: short(method) for name, method in (METHODS | UNLABELLED | PER_IMAGE).items()}
del EVERY["Anchors alone"]  # with so few images, all anchors are one, and rounding picks the winner
EVERY |= {name: short(tuned(svft, direct=True, **how)) for name, how in SELECTORS.items()}
EVERY["MaPLe"] = replace(EVERY.pop("MaPLe (U)"), change={"lr": 1e-4, "epochs": 1})  # it is slow
EVERY["Names, by SGD"] = tuned(tune_names, {"lr": 1e-4, "epochs": 3, "optimiser": "sgd"})
EVERY["Gated, with its margin"] = partial(with_margin, gated)
EVERY["CoOp, with crops"] = partial(augmented, method=EVERY["CoOp"], generator=seeded(0))
ONE_MODEL = {f"{name}, one model": short(method) for name, method in TOGETHER.items()}


def agrees(old: pd.DataFrame, new: pd.DataFrame) -> pd.Series:
    """For each pair of rows: are all figures within 0.06, and the losses within a thousandth?"""
    difference = (new.select_dtypes("float") - old.select_dtypes("float")).abs()
    losses = difference.filter(like="_loss") / old.filter(like="_loss").clip(lower=1)
    return ~((difference > 0.06).any(axis=1) | (losses > 0.001).any(axis=1))
