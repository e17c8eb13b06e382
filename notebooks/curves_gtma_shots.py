# %% [markdown]
# # GTMA's Fig. 2: Does it lead at every number of shots?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
side = None  # the most classes on each side
concepts = None  # a file of the concepts that the backbone was pre-trained on
shots = None  # a list of numbers of shots
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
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
from vocablab.fitting.experiments import FEW_SHOT, at_shots, with_growth
from vocablab.fitting.fits import fit
from vocablab.fitting.recipes import both
from vocablab.parameters import read

usual = {"counts": [1, 2, 4, 8, 16], "side": 1000, "concepts": None}
given = read(globals() | {"shots": None, "counts": shots}, **usual, smoke={"counts": [1, 2], "side": 2})
rows = with_growth(fit(given, at_shots(suite.halves(given), sorted(given.counts)), both(given, FEW_SHOT)))
