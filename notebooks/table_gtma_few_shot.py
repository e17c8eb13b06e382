# %% [markdown]
# # GTMA's Table 1: Does it beat the few-shot baselines?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
side = None  # the most classes on each side
concepts = None  # a file of the concepts that the backbone was pre-trained on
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
from vocablab.data import splits, suite
from vocablab.fitting.experiments import FEW_SHOT
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import BY_PAPER, BY_SEARCH, both, by
from vocablab.parameters import read

given = read(globals(), side=1000, concepts=None, smoke={"side": 2, "shots": 2})
tasks = suite.halves(given)
# CoCoOp needs a text pass for each image and name, so it gets the three smallest datasets.
smallest = [task for task in tasks if task.targets < 25 and given.replicates and not given.changed]
rows, cocoop, control = tables(
    given,
    (tasks, both(given, FEW_SHOT | named("Nearest mean"))),
    (smallest, both(given, by(BY_PAPER, named("CoCoOp")))),
    (list(map(splits.nonsense, tasks)), by(BY_SEARCH, named("Zero-shot", "CLIP-Adapter"))),
)
