# %% [markdown]
# # What does SVFT win, and what does it cost?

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
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import tuned
from vocablab.parameters import read

given = read(globals(), paper={"dataset": "cifar100"})
pair = named("Names", "SVFT")
longer = {f"{name}, 80 steps": tuned(one.function, {"epochs": 80}) for name, one in pair.items()}
few = suite.main(given, count=2) if given.whole else []
rows, by_length, by_shots = tables(
    given,
    (suite.main(given), named("Zero-shot", "Names", "SVFT", "SVFT + orth", "Direct SVFT")),
    (few, pair | longer),
    (at_shots(few, [1, 4, 16]), pair),
)
