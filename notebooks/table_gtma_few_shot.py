# %% [markdown]
# # Does GTMA beat the few-shot baselines?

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
concepts = None  # a file of the concepts that the backbone was pre-trained on
side = None  # the most classes on each side
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial

from vocabscale.lab import splits
from vocabscale.lab.run import Run
from vocabscale.lab.sources import UNFAMILIAR
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.cocoop import cocoop
from vocabscale.methods.coop import coop
from vocabscale.methods.fsnl import fsnl
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import gtma, nearest_mean
from vocabscale.methods.names import tune_names
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose("datasets", datasets, **UNFAMILIAR)
shots = run.usual(8, paper=16)


def unfamiliar(most):
    most = run.choose("side", side, most, paper=1000, smoke=5)
    return [run.unseen(name, concepts, most) for name in datasets]


def compared(suite):
    return {
        "Zero-shot": zero_shot,
        "CoOp": run.tuned(coop, suite),
        "CLIP-Adapter": run.tuned(clip_adapter, suite),
        "FSNL": run.tuned(fsnl, suite),
        "GTMA, published step": partial(gtma, settings=PUBLISHED),
        "GTMA, tuned step": run.tuned(gtma, suite),
        "Nearest mean": nearest_mean,
    }


unseen = unfamiliar(run.usual(10, full=15))
tasks = run.repeated(unseen, full=3, shots=shots)
pooled = {
    "GTMA, not purified": run.tuned(gtma, "unseen", purified=False),
    "Nearest mean, not purified": partial(nearest_mean, purified=False),
}
results = run.fit(tasks, compared("unseen") | pooled)

# %% tags=["fits"]
control = run.fit([splits.nonsense(task) for task in tasks], compared("nonsense"))

small = run.repeated(unfamiliar(run.usual(5, full=15)), full=3, shots=4, tests=5)
with_cocoop = compared("unseen") | {"CoCoOp": run.tuned(cocoop, "unseen")}
reduced = run.fit(tasks if run.preset == "paper" else small, with_cocoop)

# %% tags=["fits"]
first = run.usual("cifar100", paper=datasets[0], smoke=datasets[0])
both_papers = {
    "Zero-shot": zero_shot,
    "Names (U)": run.tuned(tune_names, universe=True),
    "GTMA, tuned step": run.tuned(gtma),
    "GTMA, not purified": run.tuned(gtma, purified=False),
    "Nearest mean": nearest_mean,
    "Nearest mean, not purified": partial(nearest_mean, purified=False),
}
joined = run.fit(run.tasks(first, run.count("", None, 10, full=16)), both_papers)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import SEEN_UNSEEN, Page, note
from vocabscale.lab.summary import gain, gains, means
from vocabscale.lab.verdicts import claim

page = Page(run)
results, control, reduced = (rows.assign(ood=rows.acc_c) for rows in (results, control, reduced))
mean, baselines = means(results), ["CoOp", "CLIP-Adapter", "FSNL"]
published, tuned = "GTMA, published step", "GTMA, tuned step"
claims = [
    claim(
        "tuned",
        "At a tuned step, GTMA has the best Open accuracy",
        "best on 4 of 6",
        gains(results, tuned, baselines, "open"),
    ),
    claim(
        "published",
        "At the published step, GTMA has the best Open accuracy",
        "best on 4 of 6",
        gains(results, published, baselines, "open"),
    ),
    claim(
        "pooled",
        "Not purified, GTMA has the best Open accuracy",
        "not tested",
        gains(results, "GTMA, not purified", baselines, "open"),
    ),
    claim(
        "zero_shot_tuned",
        "At a tuned step, GTMA beats zero-shot on OOD classes",
        "+15 to +20",
        gain(results, tuned, "Zero-shot", "ood"),
    ),
    claim(
        "zero_shot",
        "At the published step, GTMA beats zero-shot on OOD classes",
        "+15 to +20",
        gain(results, published, "Zero-shot", "ood"),
    ),
    claim(
        "cocoop",
        "At a tuned step, GTMA beats CoCoOp on Open (fewer images)",
        "+0.2 to +13.9",
        gain(reduced, tuned, "CoCoOp", "open"),
    ),
    claim(
        "nonsense",
        "At a tuned step, GTMA has the best Open accuracy on nonsense names",
        "not tested",
        gains(control, tuned, baselines, "open"),
    ),
    claim(
        "anchors",
        "At a tuned step, a pseudo-word beats its own anchor on OOD classes",
        "not tested",
        gain(results, tuned, "Nearest mean", "ood"),
    ),
]
page.answer(
    f"{claims[0].answer}. On all images among all names, GTMA scores {mean.open[published]:.1f}% at its published step size and {mean.open[tuned]:.1f}% at a tuned one; "
    f"the baselines score from {mean.open[baselines].min():.1f}% to {mean.open[baselines].max():.1f}%, and zero-shot {mean.open['Zero-shot']:.1f}%."
)
note(
    published=mean.open[published],
    tuned=mean.open[tuned],
    fsnl=mean.open["FSNL"],
    zero_shot=mean.open["Zero-shot"],
)

# %% [markdown]
# The second paper's Table 1 trains on a few images of *out-of-distribution* (OOD) classes, which the model did not meet in pre-training, and tests on those and on *seen concepts* (SC). *OOD* is the accuracy on those classes among their own names, *SC* that on the seen classes among theirs, and *Open* that on all images among all names.
#
# The paper's benchmark is not public, so this page builds one. Where a backbone's pre-training concepts are known, a class is OOD if its name is not among them. Where that leaves too few classes on one side, they are halved at random, and the split then says nothing about pre-training. SigLIP's concepts are private, so its OOD classes are those that it names worst on the training images. The first table below says which was done.
#
# [GTMA](../book/gtma.md) appears twice: at the step size that the paper gives, and at one [tuned for this backbone](settings.ipynb). *FSNL* is the paper's LAION-Beyond baseline. *Nearest mean* is a baseline that the paper omits: it uses GTMA's visual anchors directly as the class weights, with no pseudo-word. The paper leaves out how its purification is weighted, and this book's reading may not suit every model. So both also appear *not purified*, with the images' ordinary features as the anchors and a step size tuned for those.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "With several seeds, which draw the shots, bars are standard deviations. A cross is the paper's figure, for OpenCLIP ViT-B/16 and its own splits."}, "image": {"alt": "Dot plots of OOD, seen-concept and open accuracy for each method on each dataset, with the paper's figures marked."}}
plots.dots(results, SEEN_UNSEEN, quoted.FEW_SHOT)

# %% tags=["remove-input"]
sides = [(t.dataset.title, t.title, *map(len, t.groups)) for t in unseen]
page.show(
    pd.DataFrame(sides, columns=["Dataset", "Split", "OOD classes", "Seen classes"]),
    "How each dataset's classes were divided, and how many each side has.",
)
page.table(results, SEEN_UNSEEN, quoted.FEW_SHOT, by=["dataset", "method"])

# %% [markdown]
# A method that learns only names cannot change SC accuracy, so for those it equals zero-shot's. Nothing is forgotten because nothing shared is learned, with or without the regulariser that the paper credits.
#
# ## With names that are surely unseen
#
# A class that counts as OOD may still have been in the training data. As a control, the OOD classes get made-up names, so that zero-shot is at chance. GTMA never reads the name, so this can only lower its rivals. Every method's step size is searched again for this case.

# %% tags=["remove-input"]
page.table(control, SEEN_UNSEEN)

# %% [markdown]
# ## With CoCoOp
#
# CoCoOp needs a text pass for each image and name. Outside the `paper` preset it therefore gets four shots and five test images a class, and in the published run five classes on each side. So does every other method in this table.

# %% tags=["remove-input"]
page.table(reduced, SEEN_UNSEEN)

# %% [markdown]
# ## Are GTMA's classifiers stable and extensible?
#
# The two papers meet here. GTMA never sees the open names, yet it too pulls the targets towards their images, so it can be measured [as SVFT is](svft.ipynb), on the same groups.

# %% tags=["remove-input"]
page.table(joined)

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over the datasets, with the seeds of each averaged first. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "On classes that SigLIP names badly, pseudo-words beat the real names by far, but so does every method that learns from the shots. Five datasets cannot rank them on Open accuracy: GTMA wins by a wide margin on butterflies, and loses as widely on satellite images. It is better without purification, and on OOD classes it is behind the plain mean of its own anchors, whose Open accuracy is poor because it captures nearly every other image. Made-up names do not put it ahead of CLIP-Adapter either. It is ahead of CoCoOp on average, but not surely so. On CIFAR-100, whose names SigLIP knows, discarding them makes GTMA worse than zero-shot. At a tuned step [the search is erratic](ablation_gtma.ipynb), and other rounding alone can move one dataset's figure by many points either way."
)

# %% [markdown]
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka). CIFAR-100 (Krizhevsky 2009). Not run: the paper's Pets, Cars and Action (UCF101), whose images the book does not have.
