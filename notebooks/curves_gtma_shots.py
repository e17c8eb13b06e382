# %% [markdown]
# # Does GTMA lead at every number of shots?
#
# Fig. 2 shows accuracy growing with the shots, and GTMA ahead throughout. The benchmark is [that of Table 1](table_gtma_few_shot.ipynb), with a limit on the classes of each side.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
datasets = None  # a list of names, folders or embeddings files
seeds = None  # how many seeds, counted up from `seed`
concepts = None  # a file of the concepts that a CLIP model was pre-trained on
shots = None  # a list of numbers of shots
side = None  # the most classes on each side

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import Run
from vocabscale.lab.tasks import Sizes

run = Run(preset, backbone, data, seed, epochs, lr)
datasets = run.choose(
    "datasets",
    datasets,
    ["dtd", "flowers102"],
    paper=["dtd", "eurosat", "flowers102", "pets", "cars", "ucf101"],
    smoke=["eurosat"],
)
seeds = run.choose("seeds", seeds, 3, smoke=1)
shots = run.choose("shots", shots, [1, 2, 4, 8, 16], smoke=[1, 4])
side = run.choose("side", side, 10, paper=1000, smoke=5)
report.describe(run, datasets=datasets, seeds=seeds, side=side)

# %%
baselines = ["CoOp", "CLIP-Adapter", "FSNL", *["CoCoOp"] * (run.preset == "paper")]
methods = fits(run, "Zero-shot", *baselines, "GTMA, published step", "GTMA", "Nearest mean")
parts = [
    compare(run.screened(datasets, concepts, seeds, Sizes(n), side), methods).assign(shots=n)
    for n in shots
]
results = pd.concat(parts)
report.show(results.pivot_table("ood", ["dataset", "method"], "shots", sort=False))

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Accuracy against the shots for each OOD class. Bands are one standard deviation over seeds."}, "image": {"alt": "OOD and open accuracy against one to sixteen shots, on two datasets, for seven methods."}}
long = results.melt(["dataset", "method", "shots"], ["ood", "open"]).replace(
    {"variable": report.LABELS}
)
plots.lines(
    long,
    "shots",
    "value",
    "Shots for each class",
    col="variable",
    row="dataset",
    log=True,
    band="sd",
)

# %% [markdown]
# The table has the mean OOD accuracies; the paper gives its curves only as a picture. CoCoOp is compared at one reduced size, with Table 1.
#
# ## Verdict
#
# The lead is over the best baseline at each number of shots, and is judged where it is smallest.


# %% tags=["hide-input"]
def smallest_lead(method):
    return min(
        (gain(part, method, baselines, "ood") for part in parts), key=lambda lead: lead.mean()
    )


first, last = (part[part.method == "GTMA"].ood.to_numpy() for part in (parts[0], parts[-1]))
report.verdicts(
    report.effect("grows", "GTMA's OOD accuracy grows with the shots", "Fig. 2", last - first),
    report.effect(
        "published",
        "At the published step, GTMA leads at every number of shots",
        "Fig. 2",
        smallest_lead("GTMA, published step"),
    ),
    report.effect(
        "tuned",
        "At a tuned step, GTMA leads at every number of shots",
        "Fig. 2",
        smallest_lead("GTMA"),
    ),
)

# %% [markdown]
# More shots help every method, and GTMA is never ahead: CLIP-Adapter and the nearest mean lead from the first shot.
#
# Data: DTD (Cimpoi et al. 2014), Flowers (Nilsback and Zisserman 2008).
