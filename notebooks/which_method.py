# %% [markdown]
# # Which method should you use, and what does it cost?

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
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting.experiments import at_shots
from vocablab.fitting.fits import fit, measured
from vocablab.fitting.methods import named
from vocablab.fitting.promises import DEFAULT, MATCHED, labelled, operating_points, safeguards
from vocablab.parameters import read


def at_margins(tasks):
    return labelled(measured(given, operating_points, tasks=tasks, shares=[10, 25, 50], drop=5), tasks)


given = read(globals(), paper={"dataset": "cifar100"})
tasks = suite.main(given, suite.ALL)
points = at_margins(tasks)
rivals = ["Prototype", "Tip-Adapter", "Gaussian discriminant", "Linear probe", "CLIP-Adapter"]
towers = ["Names (U)", "SVFT"] if given.whole else []
rows = fit(given, tasks, named("Gated", "Zero-shot", *rivals, "Direct SVFT", *towers))
if given.published:
    two = suite.ALL[:2]
    untouched = at_margins(suite.main(given, two, suite.UNTOUCHED))
    fewer = at_margins(at_shots(suite.main(given, two), [1, (2, 1, 1, 1, 1), 4, 8]))
    design = at_shots(suite.main(given, two, validate=True), [4, 8])
    parts = labelled(measured(given, safeguards, tasks=design), design)
