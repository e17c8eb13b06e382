# %% [markdown]
# # Does it matter how the names are chosen?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
groups = None  # how many target groups
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial

from vocabscale.lab.run import Run
from vocabscale.methods import select_variants as variants
from vocabscale.methods.descent import seeded
from vocabscale.methods.select import greedy
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
dataset = run.choose("dataset", dataset, "cifar100", paper="birds525", smoke="eurosat")
groups = run.count("groups", groups, 3, full=16, paper=3)
tasks = run.tasks(dataset, groups)
selectors = {
    "Greedy": greedy,
    "Stochastic greedy": partial(variants.stochastic_greedy, generator=seeded(run.seed)),
    "Top scores": variants.top_scores,
    "Bi-search": variants.bi_search,
    "Random": partial(variants.random, generator=seeded(run.seed)),
}
choices = {name: {"selector": selector} for name, selector in selectors.items()}
everything = len(tasks[0].dataset.columns)
choices["Full"] = {"k": everything, "selector": variants.top_scores, "reselect": False}


def with_selectors(names, lam=0):
    return {name: run.tuned(svft, lam=lam, **choices[name]) for name in names}


published = ["Greedy", "Bi-search", "Random", "Full"]
results = run.fit(tasks, {"Zero-shot": zero_shot} | with_selectors(published))
orthogonal = run.fit(tasks, with_selectors(published, lam=1), own=False)
cheaper = run.fit(tasks, with_selectors(["Greedy", "Stochastic greedy", "Top scores"]), own=False)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots
from vocabscale.lab.report import Page
from vocabscale.lab.summary import gain, gains, means
from vocabscale.lab.verdicts import claim

page = Page(run)
from vocabscale.methods.select import objectives, shots_by_class

mean, rivals = (
    means(results),
    {"Random": "random names", "Bi-search": "bi-search", "Full": "all names"},
)
claims = [
    claim(
        name.lower(),
        f"Greedy is more stable than {words}",
        "Fig. 5",
        gain(results, "Greedy", name, "acc_s"),
    )
    for name, words in rivals.items()
]
claims.append(
    claim(
        "extensibility",
        "With orthogonality, greedy is the most extensible of the four",
        "Fig. 5",
        gains(orthogonal, "Greedy", list(rivals), "acc_e"),
    )
)
page.answer(
    f"Tuned against greedily chosen names, SVFT's stability is {mean.acc_s['Greedy']:.1f}%; against random ones it is "
    f"{mean.acc_s['Random']:.1f}%, and against all names {mean.acc_s['Full']:.1f}%."
)

# %% [markdown]
# In each epoch, [SVFT](../book/svft.md) picks $K$ open names for each class, one at a time, always the one that raises the loss most. The paper's Fig. 5 finds that *greedy* choice better than three others. *Random* draws the names. *Full* takes every name. *Bi-search* is the double greedy algorithm of Buchbinder et al.; it has no size limit and would take everything, so here each name has a price, and the lowest price that keeps $K$ names or fewer is used. All share SVFT's step size.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for each selector."}}
plots.dots(results)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. *Greedy* is SVFT itself. This page takes only the first target groups of [the page on SVFT](svft.ipynb), so its means differ from that page's.

# %% tags=["remove-input"]
page.table(results)

# %% [markdown]
# The paper judges extensibility on a second model, with the orthogonality term at $\lambda = 1$. These are its four selectors with that term.

# %% tags=["remove-input"]
page.table(orthogonal)

# %% [markdown]
# ## Would a cheaper choice do?
#
# The paper does not try these two. *Top scores* takes the $K$ names that score highest, and *stochastic greedy* looks at a random sample of names in each step.

# %% tags=["remove-input"]
page.table(cheaper)

# %% [markdown]
# ## How good is each choice before any tuning?
#
# The selector's objective is the rise in the loss that its names cause. The table gives it as a percentage of the rise that all open names cause together. *Lazy greedy* makes greedy's own choice with fewer evaluations.

# %% tags=["remove-input"]
rows = []
for task in (task for task in tasks if task.title in set(results.target)):
    problem, _ = task.load()
    k, by_class = max(1, problem.targets - 1), shots_by_class(problem.label, problem.targets)
    parts = list(objectives(problem.image, by_class, problem.text, problem.scale, k))
    whole = sum(part.value(part.bonus.argsort(1)).sum() for part in parts)
    for name, selector in (selectors | {"Lazy greedy": variants.lazy_greedy}).items():
        value = sum(part.value(selector(part, k)).sum() for part in parts)
        rows.append((task.dataset.title, task.title, name, float(100 * value / whole)))
page.table(pd.DataFrame(rows, columns=["dataset", "target", "method", "Objective"]), ["Objective"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "Greedy wins by far at what it optimises, but little of that reaches the test images: it is about a point more stable than a random choice, and three groups cannot confirm even that. Full is no less stable than greedy, though that verdict is a narrow one. The large difference is in extensibility, which Full lowers by several points, since it tunes every open name with no image to hold it in place. Selection helps mainly by leaving most names alone, and simply taking the top scores does as well as greedy."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
