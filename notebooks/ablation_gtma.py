# %% [markdown]
# # Is every part of GTMA needed?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
concepts = None  # a file of the concepts that the backbone was pre-trained on
side = None  # the most classes on each side
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial

from vocabscale.lab.run import Run
from vocabscale.lab.sources import UNFAMILIAR
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import gtma, nearest_mean
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose("datasets", datasets, **UNFAMILIAR)
side = run.choose("side", side, 10, full=15, paper=1000, smoke=5)
unseen = [run.unseen(name, concepts, side) for name in datasets]
tasks = run.repeated(unseen, full=3, shots=16 if run.preset == "paper" else 8)


def ablations(settings):
    """GTMA without each of its parts in turn."""
    step = {"eta": settings.eta, "lam": settings.lam}
    return {
        "Full": run.tuned(gtma, change=step),
        "No optimisation": run.tuned(gtma, change=step | {"steps": 0}),
        "No purification": run.tuned(gtma, change=step, purified=False),
        "No adaptive step": run.tuned(gtma, change=step | {"adaptive": False}),
        "No regulariser": run.tuned(gtma, change=step | {"lam": 0}),
    }


chosen = run.tuned(gtma, "unseen").keywords["settings"]
references = {
    "Zero-shot": zero_shot,
    "Nearest mean": nearest_mean,
    "Nearest mean, not purified": partial(nearest_mean, purified=False),
}
published = run.fit(tasks, ablations(PUBLISHED))
tuned = run.fit(tasks, ablations(chosen) | references)

around = [0.1, 0.3, 1, 3, 10]
sweeps = {
    "steps": [1, 3, 10, 30],
    "eta": [round(chosen.eta * x, 9) for x in around],
    "lam": [round(chosen.lam * x**2, 9) for x in around],
}
varied = {
    f"{setting} {value}": run.tuned(gtma, "unseen", change={setting: value})
    for setting, values in sweeps.items()
    for value in values[: 2 if run.preset == "smoke" else None]
}
sweep = run.fit(tasks[: len(unseen)], varied, own=False)

# %% tags=["remove-input"]

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import LABELS, Page
from vocabscale.lab.summary import gain, means
from vocabscale.lab.verdicts import claim

page = Page(run)
published, tuned, sweep = (rows.assign(ood=rows.acc_c) for rows in (published, tuned, sweep))
losses = {
    "optimisation": "+9.3",
    "purification": "+9.2",
    "adaptive step": "+8.8",
    "regulariser": "+8.0",
}
claims = [
    claim(
        f"{part.split()[0]}_{step}",
        f"At the {step} step, the {part} is needed",
        loss,
        gain(rows, "Full", f"No {part}", "open"),
    )
    for step, rows in {"published": published, "tuned": tuned}.items()
    for part, loss in losses.items()
]
mean = means(tuned).open
costs = ", ".join(f"{mean[f'No {part}'] - mean['Full']:+.1f} without the {part}" for part in losses)
page.answer(
    f"At a tuned step size, accuracy changes by {costs}; the paper reports a loss of about 9 points for each."
)

# %% [markdown]
# The second paper's Table 3 removes four parts of [GTMA](../book/gtma.md), one at a time. Without the *optimisation*, the pseudo-word stays at the network's first guess. Without *purification*, the anchor is the image's ordinary feature. Without the *adaptive step*, every step has the full size $\eta_0$. Without the *regulariser*, nothing pulls the pseudo-word towards a real token. The tasks are those of [the page on Table 1](table_gtma_few_shot.ipynb). OOD is the accuracy on the out-of-distribution classes among their own names, and Open that on all images among all names.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Open accuracy at the published step size. With several seeds, bars are standard deviations; a cross is the paper's figure, for OpenCLIP ViT-B/16 and its own splits."}, "image": {"alt": "Dot plots of open accuracy for GTMA and four ablations on each dataset, with the paper's figures marked."}}
plots.dots(published, ["open"], quoted.ABLATION)

# %% [markdown]
# The first table is at the published step size. The second is at the [tuned one](settings.ipynb), beside zero-shot and the nearest mean of the anchors. The paper gives no weights for purification's attention, so those rows are for this book's choice, the identity.

# %% tags=["remove-input"]
page.table(published, ["ood", "open"])
page.table(tuned, ["ood", "open"])

# %% [markdown]
# ## How sensitive is it?
#
# Each setting is varied alone around the tuned one, at the first seed. No setting was chosen from these sweeps.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Mean accuracy over the datasets as one setting varies."}, "image": {"alt": "Three panels of GTMA's OOD and open accuracy against the number of steps, the step size and the regulariser's weight."}}
sweep[["setting", "value"]] = sweep.method.str.split(expand=True)
sweep = sweep.replace(
    {"setting": {"steps": "Steps", "eta": "Step size η₀", "lam": "Regulariser λ"}}
)
long = sweep.astype({"value": float}).melt(
    ["setting", "value"], ["ood", "open"], "figure", "accuracy"
)
long = long.replace({"figure": LABELS})
plots.lines(
    long,
    "value",
    "accuracy",
    "Value",
    hue="figure",
    col="setting",
    log=True,
    band=None,
    sharey=True,
    key="sweep",
)

# %% tags=["remove-input"]
page.table(sweep, ["ood", "open"], by=["setting", "value"])

# %% [markdown]
# ## Verdict
#
# Each claim is that the full method has a higher Open accuracy than the one without that part. A gain is in points, with its 95% interval over the datasets, with the seeds of each averaged first. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "Of the four parts, only the optimisation helps. Purification, as this book reads it, does harm on SigLIP. At the published step the word moves so little that the adaptive step and the regulariser change nothing. At the tuned step the search is erratic: in the sweep, even a tiny change of the regulariser moves the accuracy by several points, so smaller differences mean little. The sweep also shows that the tuned step, which was chosen on other classes, is not the best for these."
)

# %% [markdown]
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka).
