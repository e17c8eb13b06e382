# %% [markdown]
# # Does a larger model close the gap?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
dataset = None  # a name, a folder or an embeddings file
backbones = None  # a list, from the smallest to the largest
files = None  # a list of embeddings files of other models
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import pandas as pd

from vocabscale.lab import splits
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.zero_shot import ensemble, zero_shot

run = Run(globals(), paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
stitched = ["stitched-resnet18", "stitched-resnet50", "stitched-vit", "stitched-vit-mpnet"]
openai = ["RN101-quickgelu/openai", "ViT-B-32-quickgelu/openai", OPENAI]
backbones = run.choose(
    "backbones",
    backbones,
    [*stitched, run.backbone],
    paper=openai,
    smoke=stitched[:1],
)


def every_group(embeddings, methods):
    return run.fit(run.repeated(splits.each_group(embeddings, run.seed), shots=0), methods)


parts = [
    every_group(run.dataset(dataset, name), {name: zero_shot, f"{name}, ensemble": ensemble})
    for name in backbones
]
for each in map(run.dataset, run.choose("files", files or None, [])):
    parts.append(every_group(each, {each.title: zero_shot}))
results = pd.concat(parts, ignore_index=True)

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots, quoted
from vocabscale.lab.report import LABELS, Page
from vocabscale.lab.summary import gain, means, samples
from vocabscale.lab.verdicts import claim

page = Page(run)
mean, smallest, largest = means(results), backbones[0], backbones[-1]
claims = [
    claim(
        "gap",
        "The largest model still loses accuracy to distractors",
        "7.7 lost",
        -samples(results, largest, "delta_s"),
    ),
    claim(
        "accuracy",
        "The largest model has a higher Acc-S than the smallest",
        "+17.1",
        gain(results, largest, smallest, "acc_s"),
        model="several",
    ),
    claim(
        "ensemble",
        "An ensemble narrows the largest model's loss by under a point",
        "+0.1",
        gain(results, f"{largest}, ensemble", largest, "delta_s"),
        below=1,
    ),
]
page.answer(
    f"From the smallest model to the largest, stability goes from {mean.acc_s[smallest]:.1f}% to {mean.acc_s[largest]:.1f}%, and the loss to distractors "
    f"from {-mean.delta_s[smallest]:.1f} points to {-mean.delta_s[largest]:.1f}."
)

# %% [markdown]
# The upper half of the first paper's Table 1 compares models with no tuning. It finds that scale raises accuracy, but barely narrows the loss to distractors. Here are [the book's backbones](../book/backbone.md), each with the one prompt "a photo of a {name}." and with an *ensemble*, the mean of seven prompts. Any other model can join through the parameter `files`, as an [embeddings file](../book/formats.md) with groups.
#
# Acc-C is the accuracy among one group's names. Acc-S is the accuracy on the same images while the other groups' names join, so their difference is the loss to distractors. Every group is the target in turn, which is why the means differ from those of pages that leave some groups out.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over all target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability and their difference for each backbone, with and without a prompt ensemble."}}
plots.dots(results, ["acc_c", "acc_s", "delta_s"])

# %% tags=["remove-input"]
columns = ["acc_c", "acc_s", "acc_e", "delta_s"]
page.table(results, columns)
paper = pd.DataFrame(
    {name: quoted.OPENNESS["cifar100", name] for name in quoted.ZERO_SHOT_MODELS}
).T
paper = paper.assign(delta_s=paper.acc_s - paper.acc_c)[columns].rename(columns=LABELS)
page.show(
    paper.reset_index(names="Model"),
    "All quoted from the paper's Table 1, on CIFAR-100. PE is its prompt ensemble.",
)

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "A better model raises every accuracy and narrows the gap, but is far from closing it. The step from the stitched models to SigLIP is one of training as well as of size. SigLIP's loss is about that of the paper's best CLIP. Its ensemble raises every accuracy, and leaves the gap as it is."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), a fixed subset of its official splits, with its superclasses as the groups.
