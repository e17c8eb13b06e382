# %% [markdown]
# # Does a fit of SVFT come out again on your machine?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
seed = 0
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting.fits import anew, fit
from vocablab.parameters import read
from vocablab.fitting.recipes import tuned
from vocabscale import svft

given = read(globals())
task, compared = suite.main(given, suite.FIRST, ["cifar100"])[:1], {"SVFT": tuned(svft)}
published, stored = fit(given, task, compared), fit(in_fp32(given), task, compared)

# %% tags=["remove-input", "nbval-ignore-output"]
import pandas as pd

from vocablab.showing.report import OPENNESS, Page

page, fresh = Page(given), anew(given, task, compared)
largest = (fresh[list(OPENNESS)] - stored[list(OPENNESS)]).abs().max(axis=None)
page.answer(
    f"SVFT was just fitted again on one set of targets, and its figures are within {largest:.1f} points of the stored ones."
)
fits = {"Published": published, "Stored for this check": stored, "Just now": fresh}
page.table(pd.concat(rows.assign(fit=name) for name, rows in fits.items()), by=["fit", "tower"])

# %% [markdown]
# `make book` executes this page. It tunes the names through the text tower, exactly as [the page on SVFT](svft.ipynb) does for its first set of targets, and never replaces a stored fit. The published fit ran on a GPU with 16-bit numbers, so the check is against a second one that ran on a CPU with 32-bit numbers. One test image of this set is half a point, and on a CPU a larger difference than that is an error.

# %% tags=["remove-input"]
assert largest <= 0.5 or fresh.tower[0] != stored.tower[0], "The fit does not come out again."
page.credits()
