# %% [markdown]
# # Fig. 4: Does SVFT lead on fine-grained classes?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
groups = None  # how many sets of targets each dataset gives
targets = None  # how many classes a set has
shots = None  # training images for each class
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
methods = None  # your own, as NAME=FILE.py:FUNCTION
sequences = None  # random orders of the open names for each set of targets
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from dataclasses import replace

from vocablab.data import suite
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import BY_PAPER, both, by
from vocablab.parameters import read

given = read(globals(), sequences=10)
tasks = suite.main(given, names=["birds525"], orders=given.sequences)
baselines = ["Zero-shot", "CoOp", "CLIP-Adapter", "FSNL", "Linear probe"]
proposed = ["Names", "SVFT", "SVFT + orth", "SVFT, orth in the choice"]
compared = named(*baselines, "CLIP-Adapter (U)", "Names (U)", *proposed)
# MaPLe and CoCoOp take hours a fit, so they get two sets, and the test images of 50 classes.
costly = [replace(task, pixels=True, tested=50) for task in tasks[:2] if given.replicates and not given.changed]
rows, deep, knowing = tables(
    given,
    (tasks, both(given, compared)),
    ([replace(task, orders=0) for task in costly], by(BY_PAPER, named("MaPLe", "CoCoOp"))),
    (costly, by(BY_PAPER, named("MaPLe (U)"))),
)
