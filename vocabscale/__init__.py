"""Measure, forecast and reduce the accuracy that a classifier loses as its vocabulary grows.

This package holds the backbones, the two papers' methods and the metrics. The classifier for a
reader's own photos is the package `vocabtool`, whose public names are offered here too. Each name
is imported on first use, so that importing the package does not wait for torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "GRPO": "vocabscale.methods.grpo",
    "InputError": "vocabscale.errors",
    "Problem": "vocabscale.methods.problem",
    "Recipe": "vocabscale.methods.descent",
    "curves": "vocabscale.metrics.frontier",
    "fit_law": "vocabscale.metrics.law",
    "gtma": "vocabscale.methods.gtma",
    "load_backbone": "vocabscale.backbones.load",
    "openness": "vocabscale.metrics.openness",
    "select_names": "vocabscale.methods.select",
    "svft": "vocabscale.methods.svft",
    "Classifier": "vocabtool.classifier.model",
    "Photos": "vocabtool.files.folders",
    "audit": "vocabtool.classifier.guard",
    "check": "vocabtool.classifier.guard",
    "encode": "vocabtool.files.encode",
    "evaluate": "vocabtool.assess",
    "forecast": "vocabtool.forecasting",
    "tune": "vocabtool.classifier.tuning",
    "update": "vocabtool.classifier.tuning",
    "main": "vocabtool.cli",  # for `python -m vocabscale`
}
__all__ = [name for name in _HOMES if name != "main"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vocabscale' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
