# %% [markdown]
# # Should you train against every name?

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

from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.coop import coop
from vocabscale.methods.names import tune_names
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals(), paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
tasks = run.tasks(dataset, run.count("groups", groups, 10, full=16, paper=20))
compared = {
    "Zero-shot": zero_shot,
    "CoOp": run.tuned(coop),
    "CoOp (U)": run.tuned(coop, universe=True),
    "Names": run.tuned(tune_names),
    "Names (U)": run.tuned(tune_names, universe=True),
}
results = run.fit(tasks, compared)
same_step = {"Names (U), at Names' step size": partial(run.tuned(tune_names), universe=True)}
control = run.fit(tasks, same_step, own=False)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import Page
from vocabscale.lab.summary import curves, gain, means
from vocabscale.lab.verdicts import claim

page = Page(run)
mean = means(results)
claims = [
    claim(
        "names",
        "Training names against U raises Acc-S",
        "+5.0",
        gain(results, "Names (U)", "Names", "acc_s"),
    ),
    claim(
        "context",
        "Training a context against U raises Acc-S",
        "+3.7",
        gain(results, "CoOp (U)", "CoOp", "acc_s"),
    ),
    claim(
        "extensibility",
        "Training names against U raises Acc-E",
        "+2.0",
        gain(results, "Names (U)", "Names", "acc_e"),
    ),
]
page.answer(
    f"For stability: {claims[0].answer.lower()}. Training against every name takes the stability of tuned names from {mean.acc_s['Names']:.1f}% "
    f"to {mean.acc_s['Names (U)']:.1f}%, and their extensibility from {mean.acc_e['Names']:.1f}% to {mean.acc_e['Names (U)']:.1f}%."
)

# %% [markdown]
# The paper's [first takeaway](../book/takeaways.md) is to put the whole universe $U$ of names into the training loss, and not only the targets. That costs no further images. This page tries it for *Names*, which tunes the target names themselves, and for *CoOp*, which learns the context, the words "a photo of a" that all names share. *(U)* marks training against the universe.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "The dashed lines are trained against all names. Bands are one standard error over target groups."}, "image": {"alt": "Stability and extensibility against the number of names, for tuned names and a tuned context, trained against the targets or against all names."}}
plots.lines(
    curves(results), "names", "accuracy", "Names in the vocabulary", col="curve", sharey=True
)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. The target groups are those of [the page on SVFT](svft.ipynb), so a method has the same figures here as there. Each method has [its own step size](settings.ipynb), so the last row changes the loss alone. The quoted figures are from the paper's Table 1, for CLIP ViT-B/16 and all twenty groups.

# %% tags=["remove-input"]
page.table(pd.concat([results, control]), quoted=quoted.OPENNESS)
page.say(
    f"For names, capture goes from {mean.capture['Names']:.1f}% to {mean.capture['Names (U)']:.1f}%. "
    "Every training image belongs to a target class, so the loss never says that an open name can be right."
)

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "Training against every name raises mean stability by about as much as the paper reports for names, and by more for a context. For names, ten groups leave the interval too wide to tell. The paper's gain in extensibility does not appear. Most of the names' loss there comes from the larger step size that the search chose: at the step size of plain name tuning, the stability is the same and the capture much lower. A context trained against the universe suffers most, as it does in the paper's own row for CIFAR-100."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
