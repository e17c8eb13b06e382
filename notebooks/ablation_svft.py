# %% [markdown]
# # Which parts of SVFT matter?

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
from vocabscale.lab.run import Run
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
dataset = run.choose("dataset", dataset, "cifar100", paper="birds525", smoke="eurosat")
tasks = run.tasks(dataset, run.count("groups", groups, 10, full=16, paper=3))
compared = {
    "Zero-shot": zero_shot,
    "SVFT": run.tuned(svft),
    "K = 1": run.tuned(svft, k=1),
    "K = 16": run.tuned(svft, k=16),
    "Chosen once": run.tuned(svft, reselect=False),
    "One shared set": run.tuned(svft, shared=True),
    "Chosen names frozen": run.tuned(svft, tune_open=False),
}
results = run.fit(tasks, compared)

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import OPENNESS, Page
from vocabscale.lab.summary import gain, means
from vocabscale.lab.verdicts import claim

page = Page(run)
mean = means(results)
claims = [
    claim(
        "reselect",
        "Choosing anew each epoch raises Acc-S",
        "Algorithm 1",
        gain(results, "SVFT", "Chosen once", "acc_s"),
    ),
    claim(
        "per_class",
        "A set for each class raises Acc-S",
        "Algorithm 1",
        gain(results, "SVFT", "One shared set", "acc_s"),
    ),
    claim(
        "tuned_s",
        "Tuning the chosen names raises Acc-S",
        "Algorithm 1",
        gain(results, "SVFT", "Chosen names frozen", "acc_s"),
    ),
    claim(
        "tuned_e",
        "Tuning the chosen names raises Acc-E",
        "Algorithm 1",
        gain(results, "SVFT", "Chosen names frozen", "acc_e"),
    ),
]
change = mean.acc_s.loc[list(compared)[2:]] - mean.acc_s["SVFT"]
largest = change.abs().idxmax()
page.answer(
    f"Of five changes, '{largest}' moves stability most, by {change[largest]:+.1f} points; it moves capture by "
    f"{mean.capture[largest] - mean.capture['SVFT']:+.1f}."
)

# %% [markdown]
# [SVFT](../book/svft.md) chooses $K$ open names for each class, with $K$ one less than the number of targets. It chooses them anew in each epoch, and tunes them along with the targets. The paper varies none of this, and its appendix describes both choosing once and choosing in each epoch. Here each of those decisions is changed alone.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for SVFT and five variants."}}
plots.dots(results)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. *SC* is the open classes' accuracy among their own names, which only tuning those names can change. A chosen name has no images of its own, so all that the loss can teach it is to stay away from the shots. The target groups are those of [the page on SVFT](svft.ipynb).

# %% tags=["remove-input"]
page.table(results, [*OPENNESS, "sc"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "No part matters much on SigLIP: every variant keeps most of SVFT's gain in stability, even the one with a single open name for each class. A larger K buys a little more stability with more capture. Freezing the chosen names changes little, and it is the cheapest variant, since only the target names then pass through the text tower."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
