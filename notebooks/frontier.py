# %% [markdown]
# # How far can a margin trade stability against capture?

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
max_drop = None  # the accepted drop, in points
confidence = None  # the probability with which the second promise must hold
splits = None  # how many splits of each set test the promises
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from functools import partial

from vocablab.data import suite
from vocablab.fitting.fits import measured, tables
from vocablab.fitting.methods import named
from vocablab.fitting.promises import labelled, measured_drops
from vocablab.parameters import read
from vocabtool.gated.margin import with_margin

given = read(globals(), max_drop=5.0, confidence=0.9, splits=3, paper={"dataset": "cifar100"})
tasks, every = suite.main(given), suite.main(given, suite.ALL)
others = ["Linear probe", "CoOp", "CLIP-Adapter", "FSNL", "Prototype"]
drawn = ["Zero-shot", "Names", "Names (U)", "SVFT", "Direct SVFT", "Gated"]
trained = named("CLIP-Adapter", "Direct SVFT")
bounded = {name: partial(with_margin, f, max_drop=given.max_drop) for name, f in trained.items()}
rows, crossed = tables(
    given, (tasks, named(*drawn, *others)), (suite.main(given, orders=0) if given.whole else [], bounded)
)
promises = {"drops": [given.max_drop], "confidence": given.confidence, "splits": given.splits}
drops = measured(given, measured_drops, tasks=every, **promises)
