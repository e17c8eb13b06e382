# %% [markdown]
# # How far will accuracy fall at a size that you have not tried?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
vocabulary = None  # your own open names, as a label file or an embeddings file
names = None  # otherwise, how many of WordNet's names to use at most
seed = 0
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import laws
from vocablab.parameters import read

given = read(globals(), **laws.USUAL, paper={"dataset": "cifar100"})
trials = {"reaches": [1, 3, 10, 30, 100], "draws": 20, "seed": given.seed}
rows = laws.table(given, laws.forecasts, laws.with_ebird(given), **trials)
if given.published:
    untouched = laws.table(given, laws.forecasts, laws.untouched(given), **trials | {"reaches": [10]})
    few = laws.by_set(given, laws.forecasts, suite.ALL, lambda _: trials | {"reaches": [10], "draws": 4})
