# %% [markdown]
# # Does one formula describe the fall?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
vocabulary = None  # your own open names, as a label file or an embeddings file
names = None  # otherwise, how many of WordNet's names to use at most
seed = 0
model_name = None  # what the tables and figures are to call your model
data_name = None  # and your data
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

labels = {"model_name": None, "data_name": None}
given = read(globals(), **laws.USUAL, **labels, paper={"dataset": "cifar100"})
rows = laws.table(given, laws.bootstrapped, laws.with_ebird(given), seed=given.seed)
if given.published:
    untouched = laws.table(given, laws.bootstrapped, laws.untouched(given), seed=given.seed)
    few = laws.by_set(given, laws.curves, suite.ALL, lambda _: {})
