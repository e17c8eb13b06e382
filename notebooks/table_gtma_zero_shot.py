# %% [markdown]
# # Does GTMA help without labels?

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
from vocabscale.methods.fsnl import fsnl_from_clusters
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import gtma_unlabelled, nearest_mean
from vocabscale.methods.transclip import transductive
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose("datasets", datasets, **UNFAMILIAR)
whole = [splits.whole(run.dataset(name), open_names=False) for name in datasets]
tasks = run.repeated(whole, full=3, shots=32 if run.preset == "paper" else 12)
compared = {
    "Zero-shot": zero_shot,
    "TransCLIP": run.tuned(transductive, "unlabelled"),
    "FSNL, clusters": run.tuned(fsnl_from_clusters, "unlabelled"),
    "GTMA, published step": partial(gtma_unlabelled, settings=PUBLISHED),
    "GTMA, tuned step": run.tuned(gtma_unlabelled, "unlabelled"),
    "Nearest mean": partial(nearest_mean, labelled=False),
}
results = run.fit(tasks, compared)

# %% tags=["remove-input"]

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import Page
from vocabscale.lab.summary import gain, gains, means
from vocabscale.lab.verdicts import claim

page = Page(run)
mean, published, tuned = means(results).acc_c, "GTMA, published step", "GTMA, tuned step"
claims = [
    claim(
        "tuned",
        "At a tuned step, GTMA beats zero-shot",
        "+4.0 to +7.6",
        gain(results, tuned, "Zero-shot", "acc_c"),
    ),
    claim(
        "zero_shot",
        "At the published step, GTMA beats zero-shot",
        "+4.0 to +7.6",
        gain(results, published, "Zero-shot", "acc_c"),
    ),
    claim(
        "best",
        "At a tuned step, GTMA beats both baselines",
        "+0.3 to +1.7",
        gains(results, tuned, ["TransCLIP", "FSNL, clusters"], "acc_c"),
    ),
    claim(
        "anchors",
        "At a tuned step, a pseudo-word beats its own anchor",
        "not tested",
        gain(results, tuned, "Nearest mean", "acc_c"),
    ),
]
page.answer(
    f"{claims[0].answer}. From unlabelled images, GTMA takes the mean accuracy from {mean['Zero-shot']:.1f}% to {mean[tuned]:.1f}% at a tuned step size; "
    f"TransCLIP reaches {mean['TransCLIP']:.1f}%."
)

# %% [markdown]
# In the second paper's Table 2 the training images are there, but their labels are hidden. [GTMA](../book/gtma.md) then anchors each name on the images that are surest of it, and starts the pseudo-word at the name. *Nearest mean* uses those anchors directly. Of the [baselines](../book/baselines.md), *FSNL, clusters* clusters the images, matches the clusters to names, and learns the names; *TransCLIP* labels the test and training images jointly. Every one of them leans on the zero-shot guess to tie a name to images.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy among all of a dataset's classes. With several seeds, which draw the unlabelled images, bars are standard deviations; a cross is the paper's figure, for OpenCLIP ViT-B/16."}, "image": {"alt": "Accuracy of six methods that use unlabelled images, on each dataset, with the paper's figures marked."}}
plots.dots(results, ["acc_c"], quoted.UNLABELLED)

# %% [markdown]
# All of a dataset's classes are the target here, so Acc-C is lower than on pages that take one group of them.

# %% tags=["remove-input"]
page.table(results, ["acc_c"], quoted.UNLABELLED, by=["dataset", "method"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over the datasets, with the seeds of each averaged first. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "Without labels, GTMA does about as well as zero-shot on SigLIP. At the published step it barely moves the names, and at a tuned one it gains on two datasets and loses on the others. TransCLIP, which the paper ranks below it, gains on every dataset, though it alone also reads the unlabelled test images."
)

# %% [markdown]
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka). Not run: the paper's Pets, Cars and Action (UCF101), whose images the book does not have.
