# %% [markdown]
# # The other methods, and whether ours match their published figures

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
shots = None  # training images for each class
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
from dataclasses import replace

from vocablab.data import splits, suite
from vocablab.fitting.fits import fit
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import BY_PAPER, by, tuned
from vocablab.parameters import read
from vocablab.rivals.coop import coop

given = read(globals())
tasks = [splits.base_to_new(each) for each in suite.datasets(given, names=["eurosat", "pets"])]
compared = named("Zero-shot") | {"CoOp": tuned(coop, length=None)}
if given.replicates and not given.changed:  # these take hours, and MaPLe needs the images
    compared |= named("CoCoOp", "MaPLe")
    tasks += [replace(tasks[0], seed=seed) for seed in (1, 2)]
    tasks = [replace(task, pixels=True) for task in tasks]
else:
    tasks = suite.repeated(given, tasks)
rows = fit(given, tasks, by(BY_PAPER, compared))
