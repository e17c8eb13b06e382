# %% [markdown]
# # Table 1, upper half: Does a larger model close the gap?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a list of backbones, from the smallest to the largest
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
groups = None  # how many sets of targets each dataset gives
targets = None  # how many classes a set has
files = None  # a list of embeddings files of other models
seed = 0
seeds = None  # how many seeds, counted up from `seed`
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
from vocablab.fitting.methods import named
from vocablab.parameters import read
from vocabscale.backbones.models import CLIP, CLIP_B32

given = read(globals(), files=[], paper={"backbone": [CLIP_B32, CLIP]})
tasks = suite.main(given, [CLIP_B32, CLIP], ["cifar100"], reserving=False)
of_files = given.model_copy(update={"dataset": given.files, "changed": {"files"}})
rows, further = tables(
    given,
    (tasks, named("Zero-shot", "Prompt ensemble")),
    (suite.main(of_files, reserving=False) if given.files else [], named("Zero-shot")),
)
