# %% [markdown]
# # Can the image tower tell apart what the text tower cannot name?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
images = None  # about how many images of a dataset get a pseudo-word of their own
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
from vocabscale.methods.gtma import gtma_per_image, nearest_mean
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
datasets = run.choose("datasets", datasets, **UNFAMILIAR)
by_image = partial(nearest_mean, purified=False)
compared = {"Zero-shot": zero_shot, "Nearest mean": by_image}
whole = [splits.whole(run.dataset(name), open_names=False) for name in datasets]
results = run.fit(run.repeated(whole, seeds=3, shots=8), compared)
unseen = [run.unseen(name, None, run.usual(10, full=15)) for name in datasets]
hard = run.fit(run.repeated(unseen, seeds=2, full=3, shots=8), compared)

# %% tags=["fits"]
images = run.choose("images", images, 60, full=200, smoke=5)
few = [splits.single_images(task, images, purified=False) for task in run.repeated(whole)]
plain = {"Zero-shot": zero_shot, "GTMA, not purified": run.tuned(gtma_per_image, "features")}
pooled = run.fit(few, plain, own=False)
few = [splits.single_images(task, images, purified=True) for task in run.repeated(whole)]
purified = run.fit(few, {"GTMA, per image": run.tuned(gtma_per_image, "anchors")}, own=False)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots
from vocabscale.lab.report import Page
from vocabscale.lab.summary import gain, means
from vocabscale.lab.verdicts import claim

page = Page(run)
each = pd.concat([pooled, purified], ignore_index=True)
mean = means(hard).acc_c
claims = [
    claim(
        "asymmetry",
        "Image features separate classes that names do not",
        "Section 1",
        gain(hard, "Nearest mean", "Zero-shot", "acc_c"),
    ),
    claim(
        "per_image",
        "A pseudo-word for each image beats zero-shot",
        "+15 to +20",
        gain(each, "GTMA, per image", "Zero-shot", "acc_c"),
    ),
]
page.answer(
    f"{claims[0].answer}: on unfamiliar classes the names reach {mean['Zero-shot']:.1f}%, and the mean of a few images {mean['Nearest mean']:.1f}%."
)

# %% [markdown]
# GTMA starts from an observation that its paper calls *modal asymmetry*. For an unfamiliar class, the image features are still good, and only the name's embedding is useless. If so, a classifier that ignores the names, and gives each image the class with the *nearest mean* of a few training images, should be far better than zero-shot. The unfamiliar classes are the out-of-distribution ones of [the paper's main table](table_gtma_few_shot.ipynb).

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy among the unfamiliar classes. Means and standard deviations over seeds, which draw the shots."}, "image": {"alt": "Accuracy of zero-shot and of the nearest mean on the unfamiliar classes of each dataset."}}
plots.dots(hard, ["acc_c"])

# %% [markdown]
# Classes that were picked for being named badly must favour the images. So the second table repeats the comparison among all of each dataset's classes.

# %% tags=["remove-input"]
page.table(hard, ["acc_c"], by=["dataset", "method"])
page.table(results, ["acc_c"], by=["dataset", "method"])

# %% [markdown]
# ## A pseudo-word for each image
#
# The paper's Algorithm 1, as written, fits a pseudo-word to one image. That describes the image, but gives it no label; here the image takes the name that is nearest to its pseudo-word's prompt. This mode cannot add knowledge. At best the prompt equals the image's own feature, and then its nearest name is the zero-shot answer. The images are a sample of the training images, whose purified anchors are shipped, and the step sizes are [searched for this mode](settings.ipynb) on another dataset. Each image costs twenty passes through the text tower, so the sample is small. [The walkthrough](gtma_walkthrough.ipynb) follows one pseudo-word step by step.

# %% tags=["remove-input"]
page.table(each, ["acc_c"])

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over the datasets, with the seeds of each averaged first. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "The asymmetry is real, and it does not come from picking hard classes alone: among all classes too, the mean of a few images beats the names on every dataset. It is largest for satellite images and butterflies, and small for birds, whose names SigLIP knows well. A pseudo-word for each image is far worse than zero-shot, even at its own searched step size: ten steps on one token leave the prompt a poor copy of the image. That is a verdict on this book's way from a word to a label, since the paper gives none."
)

# %% [markdown]
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka).
