# %% [markdown]
# # GTMA's Table 2: Does it help without labels?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
images = None  # about how many images of a dataset get a pseudo-word of their own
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
from dataclasses import replace

from vocablab.data import splits, suite
from vocablab.fitting.experiments import UNLABELLED
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import named
from vocablab.fitting.recipes import both, tuned
from vocablab.parameters import read
from vocablab.rivals.gtma_readings import gtma_per_image

given = read(globals(), images=60, smoke={"images": 2})
single = [splits.single_images(task, given.images) for task in suite.whole(given, kind="anchors")]
rows, untuned, alone = tables(
    given,
    (suite.whole(given, kind="unlabelled"), both(given, UNLABELLED)),
    ([replace(task, anchors=False) for task in single], both(given, named("Zero-shot"))),
    (single, both(given, {"GTMA, per image": tuned(gtma_per_image)})),
)
