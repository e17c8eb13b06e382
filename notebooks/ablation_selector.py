# %% [markdown]
# # Does it matter how the names are chosen?
#
# Fig. 5 finds greedy selection better than random names, than the double greedy of Buchbinder et al. (*bi-search*), and than using all names (*full*). Three cheaper rivals join them here: the names with the highest scores, lazy greedy and stochastic greedy.
#
# Double greedy has no size limit, and takes everything from a monotone function. To bound it, each name is given a price, and the lowest price that keeps $K$ names or fewer is used.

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
from functools import partial

import pandas as pd
import torch

from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, first_choices, gain
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import Run
from vocabscale.methods import select_variants as variants
from vocabscale.methods.select import greedy

run = Run(preset, backbone, data, seed, epochs, lr, shots)
dataset = run.choose("dataset", dataset, "cifar100", paper="birds525", smoke="eurosat")
groups = run.choose("groups", groups, 4, paper=3, smoke=1)
report.describe(run, dataset=dataset, groups=groups, shots=run.sizes().shots)

# %%
generator = torch.Generator(run.backbone.device).manual_seed(run.seed)
selectors = {
    "SVFT": greedy,
    "Lazy greedy": variants.lazy_greedy,
    "Stochastic greedy": partial(variants.stochastic_greedy, generator=generator),
    "Top scores": variants.top_scores,
    "Bi-search": variants.bi_search,
    "Random": partial(variants.random, generator=generator),
}
tasks = run.tasks(dataset, groups)
first = pd.concat(first_choices(task, selectors) for task in tasks)
report.table(first, ["objective"], by=["method"], key="first")

# %% [markdown]
# That is the rise in the loss that each selector's $K$ names cause before any tuning, as a share of what all open names cause. Now tune with each. *Full* tunes every name against every name, as Eq. 9 has it, at SVFT's step size.

# %%
methods = fits(run, "Zero-shot") | {
    name: fit(run, "SVFT", selector=s) for name, s in selectors.items()
}
methods["Full"] = fit(
    run, "SVFT", k=len(tasks[0].problem.names), selector=variants.top_scores, reselect=False
)
results = compare(tasks, methods)
report.table(results, by=["method"])

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups. SVFT is the greedy selector."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for each selector."}}
plots.dots(results)

# %% [markdown]
# The cost of one selection, and of the whole tuning, relative to greedy in the same run:

# %% tags=["hide-input", "nbval-ignore-output"]
costs = pd.concat(
    [first.groupby("method").milliseconds.median(), results.groupby("method").seconds.median()],
    axis=1,
)
costs = (costs / costs.loc["SVFT"]).drop("Zero-shot").set_axis(["one selection", "tuning"], axis=1)
report.show(costs.astype(float).map("{:.2f}×".format, na_action="ignore").fillna("none"))

# %% [markdown]
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    *(
        report.effect(
            key,
            f"Greedy is more stable than {words}",
            "Fig. 5",
            gain(results, "SVFT", name, "acc_s"),
        )
        for key, name, words in [
            ("random", "Random", "random names"),
            ("bi_search", "Bi-search", "bi-search"),
            ("full", "Full", "all names"),
        ]
    ),
    report.effect(
        "extensibility",
        "Greedy is the most extensible of the four",
        "Fig. 5",
        gain(results, "SVFT", ["Random", "Bi-search", "Full"], "acc_e"),
    ),
)

# %% [markdown]
# Greedy wins at what it optimises, but that barely reaches the test images: any selector that finds hard names gives the same stability, and random names are not far behind. The clear result is about *Full*. Tuning every open name, with no image to hold it in place, takes Acc-E down to {glue:text}`full.acc_e`, against {glue:text}`svft.acc_e` for greedy. Selection helps mainly by leaving most names alone.
#
# Data: CIFAR-100 (Krizhevsky 2009).
