# %% [markdown]
# # Which parts of SVFT matter?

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
from vocablab.fitting.fits import tables
from vocablab.fitting.recipes import tuned
from vocablab.parameters import read
from vocabscale import svft

given = read(globals(), paper={"dataset": "birds525", "groups": 3})
parts = {
    "SVFT": {},
    "K = 1": {"k": 1},
    "Chosen once": {"reselect": False},
    "One shared set": {"shared": True},
    "Chosen names frozen": {"tune_open": False},
}
tasks = suite.main(given, count=4)
rows, direct = tables(
    given,
    (tasks, {name: tuned(svft, **options) for name, options in parts.items()}),
    (tasks, {name: tuned(svft, direct=True, **options) for name, options in parts.items()}),
)
