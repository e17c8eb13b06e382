# %% [markdown]
# # Does a fit of SVFT come out again on your machine?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
seed = 0
seeds = None  # how many seeds, counted up from `seed`
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits

# %% tags=["fits"]
import tempfile

from vocabscale.lab.run import Run
from vocabscale.methods.svft import svft

run = Run(globals())
tasks, compared = run.tasks("cifar100", [False]), {"SVFT": run.tuned(svft)}
stored = run.fit(tasks, compared)

# %% tags=["remove-input", "nbval-ignore-output"]
import pandas as pd

from vocabscale.lab.report import LABELS, OPENNESS, Page

with tempfile.TemporaryDirectory() as folder:
    fresh = Run(globals() | {"refit": True, "results": folder}, run.backbone).fit(tasks, compared)
both = pd.concat([stored.assign(fit="Stored"), fresh.assign(fit="Just now")])
largest = (fresh[list(OPENNESS)] - stored[list(OPENNESS)]).abs().max().max()
page = Page(run)
page.say(
    f"**SVFT was just fitted again on one group, and its figures are within {largest:.1f} points of the stored ones.**"
)
table = both[["fit", "device", "precision", *OPENNESS]].rename(
    columns=lambda name: LABELS.get(name, name.capitalize())
)
page.show(
    table,
    f"Backbone: {run.backbone}. Data: the first target group of CIFAR-100. Shots a class: {stored.shots.max()}. Seed: {run.seed}.",
)

# %% [markdown]
# `make book` executes this page. It tunes the names through the text tower, exactly as [the page on SVFT](svft.ipynb) does for its first group, and sets the result beside the stored fit, which it never replaces. The stored fit was made with [8-bit products](speed.ipynb) inside the tower, and this one by default is not. So the two can differ a little: another device or precision rounds differently, a near tie between two open names can then fall the other way, and one test image of the group is half a point. A difference of more than three points is an error.

# %% tags=["remove-input"]
assert largest <= 3, "The fit does not come out again."

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009).
