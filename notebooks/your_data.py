# %% [markdown]
# # What happens to your own classifier?
#
# Give this notebook a folder with one folder of images for each class, and a list of other names:
#
# ```bash
# vocabscale run your_data -p folder photos -p vocabulary names.txt -p backbone ViT-B-16/laion400m_e32
# ```
#
# It holds out half of each class's images, unless the folder has `train/` and `test/`, and writes this report for them. The published run uses the shipped embeddings of CIFAR-100 (Krizhevsky 2009) and a sample of ImageNet-21k's names. To get a classifier that you can keep, use [`vocabscale tune`](../book/own_data.md).

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
draws = None  # how many random draws of the targets
folder = None  # one folder of images for each class
vocabulary = None  # open names: one a line, or a CSV file
column = None  # the CSV file's column
tuned = None  # a list of further methods, by the book's names for them: SVFT, GTMA, CoOp ...
max_drop = None  # the accepted drop for the prototype method, in points

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.data.names import read_names
from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, curves
from vocabscale.lab.methods import fits
from vocabscale.lab.run import Run
from vocabscale.lab.studies import wordnet_names
from vocabscale.methods.margin import best_promise
from vocabscale.methods.prototype import prototype
from vocabscale.metrics.forecast import FEWEST, Threats

run = Run(preset, backbone, data, seed, epochs, lr, shots)
draws = run.choose("draws", draws, 3, smoke=1)
max_drop = run.choose("max_drop", max_drop, 5.0)
tuned = run.choose("tuned", tuned, ["Names (U)"])
sample = run.choose("names", None, 1000, smoke=50)
names = read_names(str(vocabulary), column and str(column)) if vocabulary else wordnet_names(sample)
maker = run.maker(str(folder or "cifar100")).with_names(names)
report.describe(
    run, dataset=maker.benchmark.name, classes=len(maker.imaged), names=len(maker.text), draws=draws
)
methods = fits(run, "Zero-shot", *tuned) | {
    "Prototype": lambda task: best_promise(prototype, task.problem, max_drop)[0]
}

# %% [markdown]
# ## All your classes, among all the names
#
# *Names (U)* tunes your classes' names against all names; the parameter `tuned` asks for other methods. If there are too few shots to promise the accepted drop, the prototype method promises the least that they allow.

# %%
task = maker.whole(run.sizes(), run.seed)
results = compare([task], methods).set_index("method")
threats = {
    name: Threats.of(scores, task.label, task.group) for name, scores in results.scores.items()
}
size = threats["Zero-shot"].size
further = 10 * size if size >= FEWEST else size
rows = {
    name: (t.exact(0), t.exact(size), *t.forecast(further, run.seed)) for name, t in threats.items()
}
columns = [
    "classes alone",
    f"with {size:,} open names",
    f"forecast for {further:,}",
    "90% low",
    "90% high",
]
report.show(pd.DataFrame.from_dict(rows, orient="index", columns=columns))

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Accuracy on held-out images as open names join. Bands are 90% intervals; past the names at hand, the curves are forecasts."}, "image": {"alt": "Accuracy against the number of open names for zero-shot, name tuning and the prototype method."}}
sizes = sorted({round(further ** (i / 12)) for i in range(1, 13)})
rows = [(name, n, *t.forecast(n, run.seed)) for name, t in threats.items() for n in sizes]
plots.lines(
    pd.DataFrame(rows, columns=["method", "names", "accuracy", "low", "high"]),
    "names",
    "accuracy",
    "Open names",
    log=True,
    band="range",
)

# %% [markdown]
# ## The most dangerous names
#
# These take the most accuracy from each classifier. If one is another word for a class of yours, remove it from the list.

# %%
rows = [
    (name, c["name"], c["points"], c["takes_from"][0])
    for name, t in threats.items()
    for c in t.costliest(task.problem.names, 3)
]
report.show(
    pd.DataFrame(rows, columns=["method", "name", "points", "mostly from"]).set_index(
        ["method", "name"]
    )
)

# %% [markdown]
# ## What the stability costs
#
# Extensibility and capture need images of open classes. So here half of your classes are tuned, and the others play the open ones. Figures are means ± standard deviations over the draws of those halves.

# %%
halves = compare(
    [maker.drawn(len(maker.imaged), run.sizes(), s) for s in run.seeds(draws)], methods
)
report.table(halves, [*report.OPENNESS, "area"], by=["method"])

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Stability and extensibility with half of the classes as the target. Bands are one standard error over draws."}, "image": {"alt": "Two panels of accuracy against vocabulary size for zero-shot, name tuning and the prototype method."}}
plots.lines(
    curves(halves),
    "names",
    "accuracy",
    "Names in the vocabulary",
    key="halves",
    col="curve",
    log=True,
    sharey=True,
)
