# %% [markdown]
# # Does SVFT keep a classifier stable?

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

from vocabscale.lab.recipes import as_published
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.names import tune_names
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals(), paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
tasks = run.tasks(dataset, run.count("groups", groups, 10, full=16, paper=20))
compared = {
    "Zero-shot": zero_shot,
    "Names": run.tuned(tune_names),
    "SVFT": run.tuned(svft),
    "SVFT + orth": run.tuned(svft, lam=1),
}
results = run.fit(tasks, compared)

# The authors' own recipe is long, so only the published run tries it, on a few groups.
sgd = {"SVFT, authors' SGD": partial(as_published, trained=svft, changes={})}
few = tasks[: run.usual(2, full=5)] if run.as_published else []
recipes = run.fit(few, {"Zero-shot": zero_shot, "SVFT": compared["SVFT"]} | sgd, own=False)

# Would a longer fit change the verdicts?
steps = 4 * compared["SVFT"].keywords["recipe"].epochs if run.as_published else None
lengths = {
    "Names": compared["Names"],
    "Names, longer": run.tuned(tune_names, change={"epochs": steps}),
    "SVFT": compared["SVFT"],
    "SVFT, longer": run.tuned(svft, change={"epochs": steps}),
}
longer = run.fit(tasks[:10] if run.as_published else [], lengths, own=False)

# %% tags=["remove-input"]

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import OPENNESS, Page, note
from vocabscale.lab.summary import curves, gain, gains, means, samples
from vocabscale.lab.verdicts import claim

page = Page(run)
mean = means(results)
claims = [
    claim(
        "stable",
        "SVFT loses under 2 points among all names",
        "within 2 (Rare Species)",
        samples(results, "SVFT", "drop"),
        below=2,
    ),
    claim(
        "stability",
        "SVFT is more stable than names tuned against the targets",
        "Fig. 4",
        gain(results, "SVFT", "Names", "acc_s"),
    ),
    claim(
        "extensibility",
        "SVFT with orthogonality is more extensible than those",
        "Fig. 4",
        gain(results, "SVFT + orth", "Names", "acc_e"),
    ),
]
if len(longer):
    claims += [
        claim(
            "stable_longer",
            "Trained four times as long, SVFT loses under 2 points among all names",
            "within 2 (Rare Species)",
            samples(longer, "SVFT, longer", "drop"),
            below=2,
        ),
        claim(
            "stability_longer",
            "Trained four times as long, SVFT is more stable than plain name tuning",
            "Fig. 4",
            gains(longer, "SVFT, longer", ["Names", "Names, longer"], "acc_s"),
        ),
    ]
page.answer(
    f"{claims[1].answer}: with other names beside the targets, SVFT's accuracy is {mean.acc_s['SVFT']:.1f}%, "
    f"against {mean.acc_s['Names']:.1f}% for plain name tuning and {mean.acc_s['Zero-shot']:.1f}% with no tuning."
)
for method, key in {"Zero-shot": "zero-shot", "Names": "names", "SVFT": "svft"}.items():
    note(**{f"{key}.{metric}": mean[metric][method] for metric in [*OPENNESS, "drop"]})

# %% [markdown]
# This is the first paper's headline. CIFAR-100 has twenty groups of five related classes, such as five kinds of tree. One group at a time is the target: a model is tuned on a few images of its classes, the *shots*, and then the other groups' names join its vocabulary. The page reports the first groups of a random order, since the last four served to [choose the settings](settings.ipynb). Groups differ widely in difficulty, so its means differ from those of pages that take all twenty.
#
# *Zero-shot* is the model with no tuning. *Names* tunes the target names against each other. [*SVFT*](../book/svft.md) also tunes them against the open names that hurt them most. The paper trains a second model for extensibility, with a term that pushes target names away from open ones; that is *SVFT + orth*.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Stability counts only the target classes' images; extensibility also counts those of the added classes. Curves are exact over all orders of the groups, and bands are one standard error over target groups."}, "image": {"alt": "Two panels of accuracy against the number of names, one for stability and one for extensibility, with a curve for each method."}}
plots.lines(
    curves(results), "names", "accuracy", "Names in the vocabulary", col="curve", sharey=True
)

# %% [markdown]
# Acc-C is the accuracy among the target names alone. Acc-S, stability, is the accuracy on the same images while other groups' names join. Acc-E, extensibility, also counts the images of the groups that join. Capture is the share of other classes' images that get a target name. [The chapter on metrics](../book/metrics.md) defines all four. The drop is Acc-C less the accuracy among all names.

# %% tags=["remove-input"]
page.table(results, [*OPENNESS, "drop"], quoted.OPENNESS, key="headline")
page.say(
    f"Stability has a price. SVFT gives a target name to {mean.capture['SVFT']:.1f}% of the other classes' images, "
    f"where zero-shot gives one to {mean.capture['Zero-shot']:.1f}%. "
    "[The frontier](frontier.ipynb) asks whether that is a better trade than a simple margin gives."
)
if len(longer):
    page.say(
        f"## With a longer fit\n\nA method that is stopped early may not show what it can do. Here both tuned methods also take {steps} steps, "
        "four times as many, at the same step size. The loss is the cross-entropy on the shots among all names, which only SVFT tries to lower."
    )
    page.table(longer, [*OPENNESS, "drop", "train_loss"], decimals=2)
if len(recipes):
    page.say(
        "## With the authors' optimiser\n\nThe book tunes with Adam at a searched step size. "
        "The paper uses 200 epochs of stochastic gradient descent (SGD), at a step size made for CLIP. "
        "That takes ten times as long, so this table has both on the first few groups only."
    )
    page.table(recipes, [*OPENNESS, "train_loss"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "On SigLIP, SVFT removes most of what the open names cost the targets, and takes only a few more of the other classes' images for it. [Tuning the target names against all names](takeaway_universe.ipynb) at the same step size does about as well. SVFT is no more extensible than plain name tuning, with or without the orthogonality term.\n\nThe short fit does not hold SVFT back. With four times the steps its loss is nearly zero and its drop is within the paper's two points, but its stability is no higher: the drop narrows partly because Acc-C falls. Its capture doubles, and its extensibility falls below zero-shot's. The authors' own recipe leaves SigLIP almost where it started, even on the shots. Its step size was made for CLIP, whose token embeddings are [several times shorter](../book/backbone.md), so this is a reason to search the step size, and no evidence against SVFT."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
