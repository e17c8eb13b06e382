# %% [markdown]
# # How were the step sizes chosen?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
dataset = None  # a dataset's name, a folder or an embeddings file, or a list
groups = None  # how many sets of targets each dataset gives
shots = None  # training images for each class
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
only = None  # a list of the methods to search, as the table names them; by default all
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
import pandas as pd

from vocablab.data import splits, suite
from vocablab.fitting.experiments import TOGETHER, UNLABELLED
from vocablab.fitting.methods import GTMA_PARTS, METHODS
from vocablab.fitting.recipes import tuned
from vocablab.fitting.search import Search, search
from vocablab.parameters import read
from vocablab.rivals.gtma_readings import gtma_per_image
from vocabscale.backbones.models import CLIP, CLIP_B32, SIGLIP, SIGLIP2

given = read(globals(), only=[], smoke={"only": ["Direct SVFT", "Linear probe"]})
known = METHODS | GTMA_PARTS | UNLABELLED | {"GTMA, per image": tuned(gtma_per_image)}
found = []


def choose(tasks, names, low, high, fixed=None, methods=known, **how):
    """Search each of these methods on the tasks, starting on the grid from `low` to `high`."""
    names = [name for name in names if name in given.only or not given.only]
    searches = {name: Search.of(methods[name], low, high, given.epochs, fixed) for name in names}
    if tasks and searches:
        found.append(search(given, tasks, searches, **how))


towers = ["Names", "Names (U)", "SVFT", "CoOp", "CoOp (U)", "FSNL"]
readings = ["GTMA, literal", "No purification", "GTMA, from the name"]
both_sides, one_side = {"metrics": ["acc_c", "open"]}, {"metrics": ["acc_c"]}
choose(suite.search(given), towers, 3e-5, 3e-3)
tower_free = suite.search(given, suite.ALL, orders=0)
choose(tower_free, ["Direct SVFT"], 3e-5, 1e-3)
choose(tower_free, ["CLIP-Adapter", "CLIP-Adapter (U)"], 3e-4, 0.03)
choose(tower_free, ["Linear probe"], 10, 1000)
halves = suite.halves(given, suite.OF_GTMA[:3], shots=8, validate=True)
for tasks in (halves, suite.hard(given, suite.FIRST, searching=True)):
    choose(tasks, readings, 0.003, 0.1, **both_sides)
    choose(tasks, ["CoOp", "FSNL", "CLIP-Adapter"], 3e-4, 0.01, **both_sides)
choose(list(map(splits.nonsense, halves)), ["CLIP-Adapter"], 3e-4, 0.01, **both_sides)
cifar = suite.search(given, names=["cifar100"])
choose(cifar, ["GTMA, literal", "GTMA, from the name"], 0.003, 0.1)
hidden = suite.whole(given, names=["tiny-entity13"], shots=8, validate=True, kind="unlabelled")
choose(hidden, ["TransCLIP"], 30, 300, **one_side)
choose(hidden, ["GTMA, unlabelled"], 0.003, 0.1, **one_side)
choose(hidden, ["FSNL, clusters"], 3e-5, 1e-3, **one_side)
for task in suite.whole(given, names=["cifar100"], kind="anchors"):
    choose([splits.single_images(task, 60)], ["GTMA, per image"], 0.003, 0.1, **one_side)

# %% tags=["fits"]
if given.published:  # the one model for all of Table 1's groups, and the other three backbones
    choose([splits.together(cifar[0])], list(TOGETHER)[:4], 3e-5, 3e-3, methods=TOGETHER)
    small = suite.search(given, [CLIP_B32], ["cifar100"])
    choose(small, ["SVFT", "Direct SVFT", "CLIP-Adapter"], 3e-5, 3e-3)
    choose(small, ["Linear probe"], 10, 1000)
    choose(small, ["GTMA, from the name"], 0.003, 0.1)
    choose(suite.search(given, [SIGLIP, SIGLIP2]), towers, 3e-4, 0.1, widen=False)
    deep = suite.small(given, suite.search(given, [SIGLIP], suite.SPECIES))
    choose(deep, ["MaPLe", "MaPLe (U)"], 1e-4, 0.01, {"epochs": 5, "batch": 4})
    choose(deep, ["CoCoOp"], 1e-4, 0.01, {"epochs": 5, "batch": 1})
    choose(suite.search(given, [SIGLIP, SIGLIP2], ["cifar100"]), readings[2:], 0.1, 1)
    hard = suite.hard(given, [SIGLIP, SIGLIP2], searching=True)
    choose(hard, readings, 1, 10, **both_sides)
    choose(hard, ["CoOp", "FSNL", "CLIP-Adapter"], 3e-3, 0.03, **both_sides)
trials = pd.concat(found, ignore_index=True)
