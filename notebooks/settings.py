# %% [markdown]
# # How were the settings chosen?
#
# A comparison is worth little if one method was tuned with more care than another. Here every method gets the same budget: three values of one setting, and then the same number of full-batch Adam steps. The papers' own SGD recipes, made for CLIP and hundreds of epochs, are in the `paper` preset.
#
# No test image is read. Half of each class's training images are the shots, and the other half stand in for the test images. The score is the mean of Acc-C, Acc-S and Acc-E, so a method cannot win by giving target names to everything. A variant with the orthogonality term takes the value of its base method. A test checks that the package uses the values chosen here.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
shots = None  # training images for each class
groups = None  # how many target groups
datasets = None  # a list of names, folders or embeddings files

# %% tags=["hide-input"]
from vocabscale.lab import report
from vocabscale.lab.experiments import search
from vocabscale.lab.methods import DEFAULT
from vocabscale.lab.run import Run

run = Run(preset, backbone, data, seed, epochs, shots=shots)
groups = run.choose("groups", groups, 3, smoke=1)
coarse, fine = run.choose(
    "datasets",
    datasets,
    ["cifar100", "birds150"],
    paper=["cifar100", "birds525"],
    smoke=["cifar100", "eurosat"],
)
report.describe(run, coarse=coarse, groups=groups, fine=fine)
report.note(steps=DEFAULT.epochs)

# %% [markdown]
# Each method takes {glue:text}`steps` steps. The setting is Adam's step size, except for GTMA (its $\eta_0$) and the linear probe (the inverse of its penalty). A cell reads *value: score*.

# %%
grids = dict.fromkeys(
    ["CoOp", "CoOp (U)", "Names", "Names (U)", "FSNL", "SVFT"], [0.003, 0.01, 0.03]
)
grids |= dict.fromkeys(["CLIP-Adapter", "CLIP-Adapter (U)", "Prototype SVFT"], [0.001, 0.003, 0.01])
grids |= {"Linear probe": [0.01, 1, 100], "GTMA": [0.03, 0.1, 0.3]}
if run.preset == "smoke":
    grids = {name: grids[name] for name in ["Names", "CLIP-Adapter", "Linear probe"]}
report.choices(search(run, run.tasks(coarse, groups, validate=True), grids), "coarse")

# %% [markdown]
# Those values serve CIFAR-100 and Entity13, whose names mean something to the backbone. On the fine-grained sets the names must move much further, so they get values of their own, from one draw of birds. The book never tunes a context against a fine-grained universe.

# %%
grids.pop("CoOp (U)", None)
report.choices(search(run, run.tasks(fine, 1, validate=True), grids), "fine")

# %% [markdown]
# CoCoOp is too slow for those tasks, so it gets a smaller one, with a step for each image.

# %%
small = run.maker(fine).drawn(5, run.sizes(4, tests=8, validate=True), run.seed, names=10)
report.choices(search(run, [small], {"CoCoOp": [0.0003, 0.001, 0.003]}), "fine")

# %% [markdown]
# The methods for unlabelled images are scored by accuracy among all classes of the coarse set, where names carry some signal. TransCLIP's setting is the logit scale of its text prior.

# %%
task = run.maker(fine if run.preset == "smoke" else coarse).whole(
    run.sizes(8, validate=True), run.seed
)
grids = {"GTMA, unlabelled": [0.03, 0.1, 0.3], "TransCLIP": [20, 50, 100]}
report.choices(search(run, [task], grids), "coarse")

# %% [markdown]
# The grids are coarse and the held-out sets small, so neighbouring values often differ by less than the noise. Where a chosen value lies at the end of its grid, a wider search might help that method.
#
# Data: CIFAR-100 (Krizhevsky 2009) and Birds (Gerald Piosenka).
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
