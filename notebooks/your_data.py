# %% [markdown]
# # What happens to your own classifier?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
folder = None  # one folder of images for each class, or an embeddings file
vocabulary = None  # open names: one a line, a CSV file or an embeddings file
column = None  # the CSV file's column
max_drop = None  # an accepted drop in points, in place of the gated classifier's usual margin
draws = None  # 1 tunes only one half of the classes
shots = None  # training images for each class
seed = 0
seeds = None  # how many seeds, counted up from `seed`
methods = None  # your own, as FILE.py:FUNCTION
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from dataclasses import replace
from functools import partial
from pathlib import Path

from vocablab.data import splits, suite
from vocablab.fitting.fits import fit
from vocablab.parameters import read
from vocablab.fitting.recipes import tuned
from vocabscale import svft
from vocabtool.files.names import read_names
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import with_margin
from vocabscale.methods.zero_shot import zero_shot

given = read(globals() | {"dataset": folder}, vocabulary=None, column=None, max_drop=0.0)
mine = next(suite.datasets(given))
names = read_names(given.vocabulary, given.column)
if not given.vocabulary and mine.model:
    names = splits.wordnet_names(1000)
listed = Path(given.vocabulary) if str(given.vocabulary).endswith(".npz") else None
mine = replace(mine, further=tuple(names), listed=listed)
compared = {
    "Zero-shot": zero_shot,
    "Direct SVFT": tuned(svft, direct=True),
    "Gated": partial(with_margin, gated, max_drop=None if max_drop is None else given.max_drop),
}
sides = splits.each_group(mine, given.seed, len(mine.classes) // 2)[: given.groups]
halves = fit(given, suite.repeated(given, sides), compared)

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import plots
from vocablab.fitting.own import own_methods
from vocablab.fitting.recipes import settled
from vocablab.showing.report import OPENNESS, Page, quote, short, span
from vocabtool.forecasting import report
from vocabtool.extrapolation import FEWEST
from vocabscale.metrics.threats import Threats
from vocabtool.tables import LEAST_COST

task = suite.repeated(given, [splits.whole(mine)])[0]
problem, tests = task.load()
size, found = len(problem.names) - problem.targets, {}
further = 10 * size if size >= FEWEST else size
for name, method in (compared | own_methods(given)).items():
    scores = settled(method, task, given)(problem)(tests.feature).detach()
    threats = Threats.of(scores, tests.label, tests.group)
    found[name] = report(threats, problem.names, further, given.seed) | {"now": threats.exact(size)}
page, before, after = Page(given), found["Zero-shot"], found["Gated"]
page.answer(
    f"With no tuning, accuracy on {quote(mine.title)} falls from {before['acc_c']:.1f}% to {before['now']:.1f}% when {size:,} open names join; "
    f"the gated method goes from {after['acc_c']:.1f}% to {after['now']:.1f}%. Tuned on half of the classes, "
    f"it gives one of their names to {halves.capture[halves.method == 'Gated'].mean():.1f}% of the other half's images."
)

# %% [markdown]
# Give this notebook a folder with one folder of images for each class, and a list of other names, and it writes this report for them:
#
# ```bash
# vocabscale run your_data -p folder photos -p vocabulary names.txt
# ```
#
# Either may also be an [embeddings file](../book/formats.md). It holds out half of each class's images, unless the folder has `train/` and `test/`. The published run uses CIFAR-100 and a sample of WordNet's names. To get a classifier that you can keep, use [`vocabscale tune`](../book/own_data.md).
#
# ## All your classes, among all the names
#
# *Gated* is the default method of `tune`, and [*Direct SVFT*](../book/svft.md) is the first paper's cure without the text tower. [Another page](which_method.ipynb) compares them on many datasets.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy on held-out images as open names join. Bands are 90% intervals; past the names at hand, the curves are forecasts."}, "image": {"alt": "Accuracy against the number of open names, with a curve for each method."}}
curve = pd.concat(pd.DataFrame(one["curve"]).assign(method=name) for name, one in found.items())
page.plot(
    plots.lines(
        curve[curve["size"] >= min(size, 1)],
        "size",
        "accuracy",
        "Open names",
        log=True,
        band="range",
    )
)

# %% tags=["remove-input"]
columns = {
    "acc_c": "Classes alone",
    "now": f"With {size:,} open names",
    "accuracy": f"Forecast for {further:,}",
    "low": "90% low",
    "high": "90% high",
}
table = pd.DataFrame(found.values(), list(found))[list(columns)].rename(columns=columns)
caption = f"Model: {short(mine.origin)}. Shots a class: {span(problem.label.bincount())}, drawn with seed {given.seed}. Test images: {len(tests.label):,}."
page.show(table.reset_index(names="Method"), caption)
if before["caution"]:
    page.say(f"A caution on zero-shot's forecast: {before['caution']}")

# %% [markdown]
# ## The most dangerous names
#
# These take the most accuracy from each classifier. If one is another word for a class of yours, remove it from the list.

# %% tags=["remove-input"]
rows = [
    (name, cost["name"], cost["points"], cost["takes_from"][0])
    for name, one in found.items()
    for cost in one["costliest"][:3]
    if cost["points"] >= LEAST_COST
]
page.show(pd.DataFrame(rows, columns=["Method", "Open name", "Points", "Mostly from"]))

# %% [markdown]
# ## What the stability costs
#
# Capture is the share of other classes' images that get one of your names. Measuring it needs images of open classes. So here half of your classes are tuned while the others play the open ones, and then the halves change places.

# %% tags=["remove-input"]
page.table(halves, [*OPENNESS, "area"])
page.own(halves)
page.credits(*["wordnet"] * (bool(names) and not given.vocabulary))
