# %% [markdown]
# # Should you tune the names or the context?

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
lambdas = None  # a list of weights for the orthogonality term
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.coop import coop
from vocabscale.methods.names import tune_names
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals(), paper=OPENAI)
lambdas = run.choose("lambdas", lambdas, [1.0, 10.0, 100.0], smoke=[1.0, 100.0])
dataset = run.choose("dataset", dataset, "cifar100")
tasks = run.tasks(dataset, run.count("groups", groups, 10, full=16, paper=20))
compared = {
    "Zero-shot": zero_shot,
    "CoOp": run.tuned(coop),
    "CoOp (U)": run.tuned(coop, universe=True),
    "Names": run.tuned(tune_names),
    "Names (U)": run.tuned(tune_names, universe=True),
    "Names + orth (U)": run.tuned(tune_names, universe=True, lam=1),
}
results = run.fit(tasks, compared)
weights = {f"{lam:g}": run.tuned(tune_names, universe=True, lam=lam) for lam in lambdas}
sweep = run.fit(tasks, weights, own=False)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import LABELS, OPENNESS, Page
from vocabscale.lab.summary import gain, means
from vocabscale.lab.verdicts import claim

page = Page(run)
mean = means(results)
claims = [
    claim(
        "plain",
        "Against the targets, names are more extensible than a context",
        "Table 1",
        gain(results, "Names", "CoOp", "acc_e"),
    ),
    claim(
        "names",
        "Against U, names are more extensible than a context",
        "+8.2",
        gain(results, "Names (U)", "CoOp (U)", "acc_e"),
    ),
    claim(
        "names_stable",
        "Against U, names are more stable than a context",
        "+2.4",
        gain(results, "Names (U)", "CoOp (U)", "acc_s"),
    ),
    claim(
        "orthogonality",
        "Orthogonality at λ = 1 raises Acc-E",
        "+2.3",
        gain(results, "Names + orth (U)", "Names (U)", "acc_e"),
    ),
]
page.answer(
    f"Trained against the targets, names have an extensibility of {mean.acc_e['Names']:.1f}%, and a context one of {mean.acc_e['CoOp']:.1f}%. "
    f"Trained against every name, they have {mean.acc_e['Names (U)']:.1f}% and {mean.acc_e['CoOp (U)']:.1f}%."
)

# %% [markdown]
# The context is the words that all prompts share, so tuning it (*CoOp*) moves every name, also those without images. The paper's [second takeaway](../book/takeaways.md) is therefore to tune the target names alone (*Names*), and to push them away from the open names with an *orthogonality* term of weight $\lambda$. *(U)* marks training against the whole universe of names.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups. A cross is the paper's figure for CLIP ViT-B/16, from its Table 1."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for six methods, with the paper's figures marked."}}
plots.dots(results, quoted=quoted.OPENNESS)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. The last column, *SC*, is the open classes' accuracy among their own names, which only a method that moves those names can change. The target groups are those of [the page on SVFT](svft.ipynb), so a method has the same figures here as there.

# %% tags=["remove-input"]
page.table(results, [*OPENNESS, "sc"], quoted.OPENNESS)

# %% [markdown]
# ## Does a larger orthogonality weight help?
#
# The paper uses $\lambda = 1$. To be sure of seeing an effect if there is one, this sweep goes far beyond that. No setting was chosen from it.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "The four figures as the orthogonality weight grows, beside zero-shot. Bands are one standard error over target groups."}, "image": {"alt": "Four panels of closed accuracy, stability, extensibility and capture against the orthogonality weight, on a logarithmic axis."}}
sweep = sweep.assign(weight=sweep.method, method="Names (U)")
flat = [results[results.method == "Zero-shot"].assign(weight=weight) for weight in weights]
long = pd.concat([*flat, sweep]).astype({"weight": float}).melt(["method", "weight"], OPENNESS)
long = long.replace({"variable": LABELS})
plots.lines(
    long, "weight", "value", "Orthogonality weight λ", "%", col="variable", log=True, key="sweep"
)

# %% tags=["remove-input"]
page.table(sweep, by=["weight"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "Against the targets alone, names and a context end up close. The takeaway's reason shows against the universe: there a context lowers the open classes' accuracy among themselves, which names cannot do, and captures twice as many of their images. Names are then more extensible, by nearly as much as the paper reports, though no more stable. Orthogonality at the published weight changes extensibility by far less than the paper reports. A larger weight lowers capture, but at a high price in stability, and no weight in the sweep reaches the extensibility of zero-shot."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
