# %% [markdown]
# # Table 1, lower half: Do the tuned models reach the paper's figures?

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
from vocablab.fitting.methods import TABLE_1
from vocablab.fitting.experiments import EACH, ONE, table_1
from vocablab.parameters import read

given = read(globals())
rows = table_1(given, TABLE_1)
