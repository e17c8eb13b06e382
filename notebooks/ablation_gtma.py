# %% [markdown]
# # GTMA's Table 3: Is every part of it needed?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
side = None  # the most classes on each side
concepts = None  # a file of the concepts that the backbone was pre-trained on
shots = None  # training images for each class
seed = 0
seeds = None  # how many seeds, counted up from `seed`
methods = None  # your own, as NAME=FILE.py:FUNCTION
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting.fits import fit
from vocablab.fitting.methods import GTMA_PARTS
from vocablab.fitting.recipes import BY_SEARCH, both, tuned
from vocablab.parameters import read
from vocablab.rivals.gtma_readings import LITERAL
from vocabscale import gtma

given = read(globals(), side=1000, concepts=None, smoke={"side": 2})
strong = {("Regulariser at full strength", BY_SEARCH): tuned(gtma, {"lam": 0.1}, **LITERAL)}
rows = fit(given, suite.halves(given), both(given, GTMA_PARTS) | strong)
