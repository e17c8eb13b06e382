# %% [markdown]
# # What moves the half size?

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
import pandas as pd

from vocablab.fitting import laws
from vocablab.fitting.fits import Outside
from vocablab.parameters import read

given = read(globals(), **laws.USUAL, paper={"dataset": "cifar100"})
rows = laws.table(given, laws.variations, laws.lists(given), seed=given.seed)
if given.whole:  # `data.noun` is from WordNet 3.0
    kin = laws.table(given, laws.forgiven, laws.lists(given), wordnet=Outside("wordnet/data.noun"))
    rows = pd.concat([rows, kin.assign(change="Related names forgiven")], ignore_index=True)
prompts, cures = laws.with_templates(given), laws.with_cures(given)
