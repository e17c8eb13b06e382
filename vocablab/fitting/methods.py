"""The book's methods, under the names that its tables give them."""

from functools import partial
from typing import Any

from vocablab.fitting.recipes import EVERY_NAME, tuned
from vocablab.notebooks import refuse_unknown
from vocablab.rivals import select_variants
from vocablab.rivals.cocoop import cocoop
from vocablab.rivals.coop import coop
from vocablab.rivals.ensemble import ensemble
from vocablab.rivals.fsnl import fsnl
from vocablab.rivals.gaussian import gaussian
from vocablab.rivals.gtma_readings import LITERAL, mlp_guess, nearest_mean
from vocablab.rivals.maple import maple
from vocablab.rivals.names import tune_names
from vocablab.rivals.tip_adapter import tip_adapter
from vocabscale.methods.descent import seeded
from vocabscale.methods.gtma import gtma
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot
from vocabtool.baselines.adapter import clip_adapter
from vocabtool.baselines.probe import linear_probe
from vocabtool.gated.gated import gated
from vocabtool.gated.prototype import prototype

METHODS: dict[str, Any] = {
    "Zero-shot": zero_shot,
    "Prompt ensemble": ensemble,
    "Linear probe": tuned(linear_probe),
    "CoOp": tuned(coop),
    "CoOp (U)": tuned(coop, universe=True),
    "CoCoOp": tuned(cocoop),
    "MaPLe": tuned(maple),
    "MaPLe (U)": tuned(maple, universe=True),
    "CLIP-Adapter": tuned(clip_adapter),
    "CLIP-Adapter (U)": tuned(clip_adapter, universe=True),
    "FSNL": tuned(fsnl),
    "Names": tuned(tune_names),
    "Names (U)": tuned(tune_names, universe=True),
    "Names + orth (U)": tuned(tune_names, universe=True, lam=1),
    "SVFT": tuned(svft),
    "SVFT + orth": tuned(svft, lam=1),
    "SVFT, orth in the choice": tuned(svft, lam=1, lam_in_loss=False),
    "Direct SVFT": tuned(svft, direct=True),
    "GTMA, literal": tuned(gtma, **LITERAL),
    "GTMA, from the name": tuned(gtma),
    "Nearest mean": partial(nearest_mean, purified=False),
    "Tip-Adapter": tip_adapter,
    "Gaussian discriminant": gaussian,
    "Prototype": prototype,
    "Gated": gated,
}
# The tuned rows of the scaling-law paper's Table 1.
TABLE_1 = ["CoOp", "CoOp (U)", "Names", "Names (U)", "Names + orth (U)"]
# The options of `svft` for each way of choosing names in that paper's Fig. 5.
SELECTORS: dict[str, dict[str, Any]] = {
    "Greedy": {},
    "Bi-search": {"selector": select_variants.bi_search},
    "Random": {"selector": partial(select_variants.random, generator=seeded(0))},
    "Full": {"k": EVERY_NAME, "selector": select_variants.top_scores, "reselect": False},
}
# The GTMA paper's Table 3 removes one part at a time from the literal reading.
GTMA_PARTS = {
    "GTMA, literal": METHODS["GTMA, literal"],
    "No optimisation": tuned(gtma, {"steps": 0}, **LITERAL),
    "No purification": tuned(gtma, start=mlp_guess),
    "No adaptive step": tuned(gtma, {"adaptive": False}, **LITERAL),
    "No regulariser": tuned(gtma, {"lam": 0}, **LITERAL),
}


def named(*names: str) -> dict[str, Any]:
    refuse_unknown("method", names, METHODS)
    return {name: METHODS[name] for name in names}
