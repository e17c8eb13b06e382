# %% [markdown]
# # Do the findings carry over to other data and models?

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
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting.experiments import FEW_SHOT, UNLABELLED, at_shots, with_growth
from vocablab.fitting.fits import tables
from vocablab.fitting.methods import GTMA_PARTS, SELECTORS, TABLE_1, named
from vocablab.fitting.recipes import tuned
from vocablab.parameters import read
from vocabscale import svft
from vocabscale.backbones.models import SIGLIP

given = read(globals(), paper={"dataset": "cifar100"})
of_fig_4 = ["CLIP-Adapter", "CLIP-Adapter (U)", "FSNL", "SVFT", "SVFT + orth"]
requests = {"main": (suite.main(given, suite.ALL), named("Zero-shot", *TABLE_1, *of_fig_4))}
if given.published:
    selectors = {name: tuned(svft, **options) for name, options in SELECTORS.items()}
    small = suite.small(given, suite.main(given, [SIGLIP], suite.SPECIES))
    requests |= {
        "selectors": (suite.main(given, suite.ALL[:2], count=3), selectors),
        "small": (small, named("SVFT", "MaPLe", "MaPLe (U)", "CoCoOp")),
        "hard": (suite.hard(given), FEW_SHOT | GTMA_PARTS | named("Nearest mean")),
        "shots": (at_shots(suite.hard(given, suite.FIRST)), FEW_SHOT),
        "unlabelled": (suite.whole(given, names=suite.UNFAMILIAR, kind="unlabelled"), UNLABELLED),
    }
fits = dict(zip(requests, tables(given, *requests.values()), strict=True))
