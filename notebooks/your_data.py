# %% [markdown]
# # What happens to your own classifier?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
draws = None  # how many target groups, where the groups are drawn at random
folder = None  # one folder of images for each class, or an embeddings file
vocabulary = None  # open names: one a line, or a CSV file
column = None  # the CSV file's column
tuned = None  # a list of further methods, by the book's names for them: SVFT, Names (U), CoOp ...
max_drop = None  # the accepted drop for the methods with a margin, in points
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial

from vocabscale.data.names import read_names
from vocabscale.lab import splits
from vocabscale.lab.named import by_name
from vocabscale.lab.run import Run
from vocabscale.methods.gated import gated
from vocabscale.methods.margin import guarded, score
from vocabscale.methods.prototype import prototype
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.forecast import FEWEST, Threats

run = Run(globals())
mine = run.dataset(run.choose("folder", folder, "cifar100"))
names = read_names(vocabulary and str(vocabulary), column and str(column))
if not vocabulary and mine.model:
    names = splits.wordnet_names(run.usual(1000, smoke=50))
mine = run.dataset(mine.name, further=names)
limit = run.choose("max_drop", max_drop, 5.0)
compared = {
    "Zero-shot": zero_shot,
    "Prototype": partial(guarded, prototype, max_drop=limit),
    "Gated": partial(guarded, gated, max_drop=limit, ceiling=float("inf") if max_drop else 0),
} | by_name(run, run.choose("tuned", tuned, []))
half = len(mine.classes) // 2
halves = run.fit(run.tasks(mine, run.count("draws", draws, 2), size=half), compared)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots
from vocabscale.lab.report import OPENNESS, Page, quote, span
from vocabscale.lab.summary import curves

problem, tests = run.repeated([splits.whole(mine)])[0].load()
threats = {
    name: Threats.of(score(method(problem), tests.feature, ()), tests.label, tests.group)
    for name, method in (compared | run.own_methods).items()
}
page, before, after = Page(run), threats["Zero-shot"], threats["Gated"]
size = before.size
further = 10 * size if size >= FEWEST else size
page.answer(
    f"With no tuning, accuracy on {quote(mine.title)} falls from {before.exact(0):.1f}% to {before.exact(size):.1f}% when {size:,} open names join; "
    f"the gated method goes from {after.exact(0):.1f}% to {after.exact(size):.1f}%. Tuned on half of the classes, "
    f"it gives one of their names to {halves.capture[halves.method == 'Gated'].mean():.0f}% of the other half's images."
)

# %% [markdown]
# Give this notebook a folder with one folder of images for each class, and a list of other names, and it writes this report for them:
#
# ```bash
# vocabscale run your_data -p folder photos -p vocabulary names.txt
# ```
#
# It holds out half of each class's images, unless the folder has `train/` and `test/`. The published run uses CIFAR-100 (Krizhevsky 2009) and a sample of ImageNet-21k's names. To get a classifier that you can keep, use [`vocabscale tune`](../book/own_data.md).
#
# ## All your classes, among all the names
#
# *Gated* is the default method of `tune`, and *Prototype* a simpler one; [their page](which_method.ipynb) compares them. Both have [a margin](guarantee.ipynb) that limits the expected drop. If there are too few shots to promise the accepted drop, they promise the least that the shots allow. The parameter `tuned` adds the papers' methods, which take minutes to hours on a CPU.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy on held-out images as open names join. Bands are 90% intervals; past the names at hand, the curves are forecasts."}, "image": {"alt": "Accuracy against the number of open names, with a curve for each method."}}
sizes = sorted({round(further ** (i / 12)) for i in range(1, 13)})
rows = [(name, n, *t.forecast(n, run.seed)) for name, t in threats.items() for n in sizes]
curve = pd.DataFrame(rows, columns=["method", "names", "accuracy", "low", "high"])
plots.lines(curve, "names", "accuracy", "Open names", log=True, band="range")

# %% tags=["remove-input"]
rows = [
    (name, t.exact(0), t.exact(size), *t.forecast(further, run.seed)) for name, t in threats.items()
]
columns = [
    "Method",
    "Classes alone",
    f"With {size:,} open names",
    f"Forecast for {further:,}",
    "90% low",
    "90% high",
]
model, counts = mine.backbone or "the file's own", problem.label.bincount()
caption = f"Backbone: {model}. Shots a class: {span(counts)}. Test images: {len(tests.label):,}. Seed: {run.seed}."
page.show(pd.DataFrame(rows, columns=columns), caption)
if caution := before.caution(further):
    page.say(f"A caution on zero-shot's forecast: {caution}")

# %% [markdown]
# ## The most dangerous names
#
# These take the most accuracy from each classifier. If one is another word for a class of yours, remove it from the list.

# %% tags=["remove-input"]
rows = [
    (name, cost["name"], cost["points"], cost["takes_from"][0])
    for name, t in threats.items()
    for cost in t.costliest(problem.names, 3)
]
page.show(pd.DataFrame(rows, columns=["Method", "Open name", "Points", "Mostly from"]))

# %% [markdown]
# ## What the stability costs
#
# Capture is the share of other classes' images that get one of your names. Measuring it needs images of open classes. So here half of your classes are tuned while the others play the open ones, and then the halves change places. [The chapter on metrics](../book/metrics.md) defines the other columns.

# %% tags=["remove-input"]
page.table(halves, [*OPENNESS, "area"])

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Stability and extensibility with half of the classes as the target. Bands are one standard error over the halves."}, "image": {"alt": "Two panels of accuracy against the number of names, with a curve for each method."}}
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
