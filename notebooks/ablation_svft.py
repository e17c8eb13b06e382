# %% [markdown]
# # Which parts of SVFT matter?
#
# Algorithm 1 chooses $K = |V| - 1$ names for each class, anew each epoch, and tunes them along with the targets. The paper varies none of this, and its appendix describes both choosing once and choosing each epoch. Here each choice is changed alone.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
groups = None  # how many target groups

# %% tags=["hide-input"]
from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import Run

run = Run(preset, backbone, data, seed, epochs, lr, shots)
dataset = run.choose("dataset", dataset, "cifar100", paper="birds525", smoke="eurosat")
groups = run.choose("groups", groups, 6, paper=3, smoke=1)
report.describe(run, dataset=dataset, groups=groups, shots=run.sizes().shots)

# %%
changes = {
    "K = 1": {"k": 1},
    "K = 16": {"k": 16},
    "Chosen once": {"reselect": False},
    "One shared set": {"shared": True},
    "Chosen names frozen": {"tune_open": False},
}
methods = fits(run, "Zero-shot", "SVFT") | {
    name: fit(run, "SVFT", **change) for name, change in changes.items()
}
results = compare(run.tasks(dataset, groups), methods)
report.table(results, [*report.OPENNESS, "sc"], by=["method"])

# %% [markdown]
# Figures are means ± standard deviations over target groups. *SC* is the open classes' accuracy among their own names, which only tuning those names can change. A chosen name has no images of its own, so all that the loss can teach it is to stay away from the shots.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for SVFT and five variants."}}
plots.dots(results)

# %% [markdown]
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "reselect",
        "Choosing anew each epoch raises Acc-S",
        "Algorithm 1",
        gain(results, "SVFT", "Chosen once", "acc_s"),
    ),
    report.effect(
        "per_class",
        "A set for each class raises Acc-S",
        "Algorithm 1",
        gain(results, "SVFT", "One shared set", "acc_s"),
    ),
    report.effect(
        "tuned_s",
        "Tuning the chosen names raises Acc-S",
        "Algorithm 1",
        gain(results, "SVFT", "Chosen names frozen", "acc_s"),
    ),
    report.effect(
        "tuned_e",
        "Tuning the chosen names raises Acc-E",
        "Algorithm 1",
        gain(results, "SVFT", "Chosen names frozen", "acc_e"),
    ),
)

# %% [markdown]
# Every part that makes the open names' pressure stronger, a larger $K$ above all, buys a little more stability with a lot more capture. With $K = 1$, Acc-S is {glue:text}`k-1.acc_s` against {glue:text}`svft.acc_s`, at a capture of {glue:text}`k-1.capture`% against {glue:text}`svft.capture`%.
#
# Data: CIFAR-100 (Krizhevsky 2009).
