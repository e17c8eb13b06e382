# %% [markdown]
# # Which methods move the frontier, and which only slide along it?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
groups = None  # how many target groups
draws = None  # how many target groups, where the groups are drawn at random
targets = None  # how many classes such a group has; 0 takes the paper's size
stored = None  # a CSV file that the notebook reduced_size wrote, to show here too
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import pandas as pd

from vocabscale.lab.run import Run
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.coop import coop
from vocabscale.methods.fsnl import fsnl
from vocabscale.methods.gtma import gtma
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose(
    "datasets",
    datasets,
    ["cifar100", "birds150", "butterflies100"],
    paper=["cifar100", "birds525"],
    smoke=["eurosat"],
)
groups, draws = (
    run.count("groups", groups, 10, full=16, paper=20),
    run.count("draws", draws, 3, full=8),
)
size = run.choose("targets", targets, 10, paper=0, smoke=0) or None


def fit(tasks, suite):
    compared = {
        "Zero-shot": zero_shot,
        "Linear probe": run.tuned(linear_probe, suite),
        "CoOp": run.tuned(coop, suite),
        "CLIP-Adapter": run.tuned(clip_adapter, suite),
        "FSNL": run.tuned(fsnl, suite),
        "Names": run.tuned(tune_names, suite),
        "Names (U)": run.tuned(tune_names, suite, universe=True),
        "SVFT": run.tuned(svft, suite),
        "GTMA": run.tuned(gtma, suite),
        "Prototype": prototype,
    }
    return run.fit(tasks, compared)


# %% tags=["fits"]
parts = []
for name in datasets:
    if run.dataset(name).embeddings.group is None:
        parts.append(fit(run.tasks(name, draws, size), "fine"))
    else:
        parts.append(fit(run.tasks(name, groups), "openness"))
results = pd.concat(parts, ignore_index=True)

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import Page, note, quote, short
from vocabscale.lab.summary import frontiers, gain, means
from vocabscale.lab.verdicts import claim

page = Page(run)
first = parts[0].iloc[0]
mean = means(parts[0])
pairs = {
    "names": ("Tuning the names moves the frontier", "Names", "Zero-shot"),
    "context": ("Tuning a context moves it", "CoOp", "Zero-shot"),
    "universe": ("Training against U moves it further", "Names (U)", "Names"),
    "svft": ("SVFT moves it further than plain name tuning", "SVFT", "Names"),
    "svft_zero_shot": ("SVFT moves it at all", "SVFT", "Zero-shot"),
    "prototype": ("Our prototypes have a better frontier than SVFT", "Prototype", "SVFT"),
}
claims = [
    claim(key, text, f"{a} against {b}", gain(results, a, b, "area"))
    for key, (text, a, b) in pairs.items()
]
page.answer(
    f"With {quote(short(first.backbone))} on {quote(first.dataset)}, the area under the frontier is {mean.area['Zero-shot']:.1f} with no tuning, {mean.area['Names']:.1f} with tuned names and "
    f"{mean.area['SVFT']:.1f} with SVFT; the largest here is {mean.area.max():.1f}, for {quote(mean.area.idxmax())}."
)
note(zero_shot=mean.area["Zero-shot"], names=mean.area["Names"], svft=mean.area["SVFT"])

# %% [markdown]
# Stability can be had for nothing. Add a large constant to every target name's score, and no open name will ever win; nor will any image of an open class be named correctly. So one operating point says little about a method.
#
# This page subtracts a *margin* from the target scores, and lets it run from one extreme to the other. Each method then traces a curve, its *frontier*: accuracy on the target classes against accuracy on the open classes, both among all names. A method is better only if its curve is. The *area* under the curve sums that up in one figure, which no margin can change.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Each curve is one of five methods under every margin at which the targets keep at least half of their accuracy. Further up and to the right is better. Target groups are averaged at equal shares of their closed accuracy."}, "image": {"alt": "Open-class accuracy against target accuracy, for five methods on each dataset."}}
five = ["Zero-shot", "CLIP-Adapter", "Names", "SVFT", "Prototype"]
plots.lines(
    frontiers(results[results.method.isin(five)]),
    "acc_universe",
    "acc_open",
    "Target classes (%)",
    "Open classes (%)",
    col="dataset",
    band=None,
)

# %% [markdown]
# Acc-C is the accuracy among the targets alone. Capture is the share of other classes' images that get a target name, with no margin. The last column compares the methods at an equal cost: it is the least capture at which the targets lose no more than five points to the open names. That margin is chosen in hindsight on the test images; [the page on the guarantee](guarantee.ipynb) chooses one without them. The [baselines](../book/baselines.md) are defined in their chapter, and the tasks are those of the pages on [SVFT](svft.ipynb) and on [fine-grained classes](curves_fine_grained.ipynb).

# %% tags=["remove-input"]
for rows in parts:
    page.table(rows, ["acc_c", "capture", "area", "capture_at_drop"])
page.stored(stored)

# %% [markdown]
# ## Verdict
#
# These claims are this book's own. A method moves the frontier if it raises the area. A gain is in points, with its 95% interval over the target groups of all datasets. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims, source="Area of")

# %% tags=["remove-input"]
page.remark(
    "Where SigLIP knows the names, on CIFAR-100 and Birds, learning from the shots moves the frontier by a few points at best. Adding the open names to the loss slides along it: plain names, names against the universe and SVFT differ widely in capture, and hardly in area. On CIFAR-100, at a drop of five, no method captures less than zero-shot with a margin does, though most are more accurate. On Butterflies, whose names are poor, the shots are worth much more. There SVFT gains far less area than a linear probe or names tuned against the universe, and CLIP-Adapter gains none. GTMA moves the frontier back wherever its pseudo-word replaces a good name. Our own prototype captures more at an equal drop than names tuned against the universe on all three datasets, and it is not the default."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009); Birds and Butterflies (Gerald Piosenka), with the names of Rare Species (Stevens et al. 2024).
