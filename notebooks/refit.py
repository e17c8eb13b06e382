# %% [markdown]
# # Does the code still give the stored figures?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
seed = 0
seeds = None  # how many seeds, counted up from `seed`
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits

# %% tags=["fits"]
import tempfile
from functools import partial

from vocabscale.lab.miniature import miniature
from vocabscale.lab.promises import estimated
from vocabscale.lab.recipes import as_published
from vocabscale.lab.run import Run
from vocabscale.methods import select_variants as variants
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.cocoop import cocoop
from vocabscale.methods.coop import coop
from vocabscale.methods.descent import Recipe, seeded
from vocabscale.methods.fsnl import fsnl, fsnl_from_clusters
from vocabscale.methods.gated import gated
from vocabscale.methods.gaussian import gaussian
from vocabscale.methods.grpo import Settings
from vocabscale.methods.gtma import gtma, gtma_per_image, gtma_unlabelled, nearest_mean
from vocabscale.methods.maple import maple
from vocabscale.methods.margin import calibrated, guarded
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft
from vocabscale.methods.tip_adapter import tip_adapter
from vocabscale.methods.transclip import transductive
from vocabscale.methods.zero_shot import ensemble, zero_shot

run, scratch = Run(globals(), book="stitched-vit"), tempfile.TemporaryDirectory()
folder = miniature(f"{scratch.name}/tints", ["ant", "bee", "cat", "dog"], 4, suffix=".bmp")
tasks = run.tasks(str(folder), [False], pixels=True, tests=1)
short, once, words = (
    Recipe(lr=0.003, epochs=2),
    Recipe(lr=0.003, epochs=1),
    Settings(steps=2, eta=1),
)
with_towers = {
    "Names + orth (U)": partial(tune_names, recipe=short, universe=True, lam=1),
    "SVFT + orth": partial(svft, recipe=short, lam=1),
    "Stochastic greedy": partial(
        svft, recipe=once, selector=partial(variants.stochastic_greedy, generator=seeded(0))
    ),
    "Random": partial(svft, recipe=once, selector=partial(variants.random, generator=seeded(0))),
    "Top scores": partial(svft, recipe=once, selector=variants.top_scores),
    "Bi-search": partial(svft, recipe=once, selector=variants.bi_search),
    "CoOp": partial(coop, recipe=short),
    "CoCoOp": partial(cocoop, recipe=once),
    "MaPLe": partial(maple, recipe=Recipe(lr=0.0001, epochs=1)),
    "FSNL": partial(fsnl, recipe=short),
    "FSNL, clusters": partial(fsnl_from_clusters, recipe=once, smallest=1),
    "Names, authors' SGD": partial(
        as_published, trained=tune_names, changes={"epochs": 2, "lr": 1}
    ),
    "GTMA": partial(gtma, settings=words),
    "GTMA, unlabelled": partial(gtma_unlabelled, settings=words),
    "GTMA, per image": partial(gtma_per_image, settings=Settings(steps=1, eta=1)),
    "Prompt ensemble": partial(ensemble, templates=["a {}.", "art of the {}."]),
}
without = {
    "Zero-shot": zero_shot,
    "Nearest mean": nearest_mean,
    "Prototype": partial(calibrated, prototype),
    "Gated": partial(guarded, gated, ceiling=0),
    "Gated, with its estimate": partial(estimated, gated, ceiling=0),
    "Linear probe": run.tuned(linear_probe),
    "CLIP-Adapter": partial(clip_adapter, recipe=short),
    "Tip-Adapter": tip_adapter,
    "Gaussian": gaussian,
    "TransCLIP": transductive,
}
real = run.tasks(run.usual("cifar100", smoke="eurosat"), [False])
asked = [(tasks, with_towers), (real, without)]
stored = [run.fit(*pair) for pair in asked]

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab.report import Page

again = Run(globals() | {"refit": True, "results": f"{scratch.name}/rows"}, run.backbone)
old, new = (
    pd.concat(stored, ignore_index=True),
    pd.concat([again.fit(*pair) for pair in asked], ignore_index=True),
)
difference = (new.select_dtypes("float") - old.select_dtypes("float")).abs()
losses = difference[["test_loss", "train_loss"]].max(axis=1)
figures = difference.drop(columns=["test_loss", "train_loss"]).max(axis=1)
agrees = (losses <= 0.002) & (figures <= 0.06)
page = Page(run)
page.say(
    f"**{'Yes' if agrees.all() else 'No'}: of {len(new)} stored fits that were just computed again, {agrees.sum()} agree.**"
)

# %% [markdown]
# The other pages read stored fits, whose keys describe the data and the settings but not the code. So this page, which the project's checks execute, computes one stored fit of every method again, and fails if one has changed.
#
# The methods that run a tower get a miniature task of tinted noise with arbitrary names, and one or two steps, since their published fits take minutes each on a CPU. The others get the first group of CIFAR-100 (Krizhevsky 2009). Accuracy is coarse on so few images, so the cross-entropy on the test images and on the shots is compared too. A fit agrees if both losses are within 0.002 and every other figure is within 0.06 points. [The next page](recompute.ipynb) repeats one full fit of SVFT.

# %% tags=["remove-input"]
table = old[["method", "dataset", "test_loss"]].assign(
    agrees=agrees.map({True: "yes", False: "no"})
)
page.show(
    table.set_axis(["Method", "Data", "Stored test loss", "Agrees"], axis=1),
    f"Backbone: {run.backbone}. Seed: {run.seed}.",
    decimals=3,
)
assert agrees.all(), f"These no longer give their stored figures: {list(old.method[~agrees])}"
