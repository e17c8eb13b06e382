# %% [markdown]
# # Does SVFT lead on fine-grained classes?
#
# Fig. 4 tunes on a few species and then adds hundreds more names. Birds is as in the paper, though only some of its species have images here. Butterflies stand in for Rare Species, whose scientific names are the further distractors. Extensibility needs images, so its curves stop sooner.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
draws = None  # how many random draws of the targets
stored = None  # a file written by the notebook reduced_size
sequences = None  # random orders of the open names for each draw

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, curves, gain
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import OPENAI, Run
from vocabscale.lab.stored import reduced

run = Run(preset, backbone, data, seed, epochs, lr, shots)
datasets = run.choose(
    "datasets",
    datasets,
    ["birds150", "butterflies100"],
    paper=["birds525", "rare-species"],
    smoke=["eurosat"],
)
draws = run.choose("draws", draws, 3, smoke=1)
sequences = run.choose("sequences", sequences, 10)
report.describe(run, datasets=datasets, draws=draws, sequences=sequences, shots=run.sizes().shots)

# %%
tasks = [task for dataset in datasets for task in run.tasks(dataset, draws)]
baselines = ["Zero-shot", "Linear probe", "CoOp", "CLIP-Adapter", "FSNL", "Names"]
results = compare(tasks, fits(run, *baselines, "SVFT"))
if run.preset == "paper":  # the figure has a second zero-shot curve, from OpenAI's CLIP
    other = Run(preset, backbone, data, seed, paper=OPENAI)
    tasks = [task for dataset in datasets for task in other.tasks(dataset, draws)]
    results = pd.concat([results, compare(tasks, {"Zero-shot, OpenAI": fit(other, "Zero-shot")})])
report.table(results, [*report.OPENNESS, "acc_universe"])

# %% [markdown]
# Figures are means ± standard deviations over draws of the targets, exact over all orders. The paper's *SVFT (V)* is *Names* here.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Bands are one standard deviation over the sampled sequences of all draws."}, "image": {"alt": "Stability and extensibility against vocabulary size, on birds and on butterflies, for seven methods."}}
plots.lines(
    curves(results, sequences),
    "names",
    "accuracy",
    "Names in the vocabulary",
    col="curve",
    row="dataset",
    band="sd",
)

# %% [markdown]
# MaPLe and CoCoOp cannot run at this size on two cores. These are their stored results on the [reduced task](reduced_size.ipynb), beside two methods from above on that same task.

# %% tags=["hide-input"]
small = reduced(stored)
report.table(small[small.method.isin(["Zero-shot", "CoCoOp", "MaPLe", "SVFT"])], key="reduced")

# %% [markdown]
# ## Verdict
#
# SVFT is compared with the best baseline on each metric, over the draws of all datasets.

# %% tags=["hide-input"]
mine = results[results.method == "SVFT"]
drop = (mine.acc_c - mine.acc_universe).mean()
report.verdicts(
    report.fact(
        "drop",
        "SVFT loses at most 2 points among all names",
        "within 2",
        f"{drop:.1f} lost",
        drop <= 2,
    ),
    report.effect(
        "stability",
        "SVFT is more stable than every baseline",
        "about 13 ahead, at U",
        gain(results, "SVFT", baselines, "acc_s"),
    ),
    report.effect(
        "extensibility",
        "SVFT is more extensible than every baseline",
        "Fig. 4",
        gain(results, "SVFT", baselines, "acc_e"),
    ),
)

# %% [markdown]
# SVFT's curve is flat, as the paper says, but it gets there by capturing {glue:text}`birds150.svft.capture`% of the other birds. A plain linear probe is as stable on birds, at a capture of {glue:text}`birds150.linear-probe.capture`%, and more extensible. On butterflies SVFT also starts lower than plain name tuning. Its step size was chosen on birds, where a larger one scored the same, so it may be undertrained here, and the second verdict leans on that.
#
# Data: Birds and Butterflies (Gerald Piosenka); the names of Rare Species (Stevens et al. 2024).
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
