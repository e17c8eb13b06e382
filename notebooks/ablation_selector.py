# %% [markdown]
# # Fig. 5: Does it matter how the names are chosen?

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
from vocablab.fitting.methods import SELECTORS
from vocablab.fitting.recipes import BY_SEARCH, both, by, tuned
from vocablab.parameters import read
from vocablab.rivals.select_variants import top_scores
from vocabscale import svft

given = read(globals())
tasks = suite.main(given, names=["birds525"], count=3)
selectors = {name: tuned(svft, **options) for name, options in SELECTORS.items()}
orthogonal = {name: tuned(svft, lam=1, **options) for name, options in SELECTORS.items()}
top = {("Top scores", BY_SEARCH): tuned(svft, selector=top_scores)}
rows, with_orth = tables(given, (tasks, both(given, selectors) | top), (tasks, by(BY_SEARCH, orthogonal)))
