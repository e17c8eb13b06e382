# %% [markdown]
# # Does accuracy really fall with every name?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
dataset = None  # a name, a folder or an embeddings file
names = None  # how many ImageNet-21k names to add, at most
device = None  # cpu, cuda ...; by default CUDA if there is one
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import numpy as np
import pandas as pd
import torch

from vocabscale.lab import splits
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.forecast import Threats
from vocabscale.metrics.openness import Groups, openness

run = Run(globals(), paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
names = run.choose("names", names, splits.SHIPPED_NAMES, full=21843, paper=21843, smoke=200)
further = splits.wordnet_names(names)


def zero_shot_scores(task):
    """The scores of the test images, their labels, and each name's group."""
    (task,) = run.repeated([task], shots=0)
    problem, tests = task.load()
    return zero_shot(problem)(tests.feature), tests.label, tests.group, problem.scale


# All classes as the target, and a dictionary as the open names. A file brings its own.
with_dictionary = run.dataset(dataset, further=further if run.dataset(dataset).model else ())
threats = Threats.of(*zero_shot_scores(splits.whole(with_dictionary))[:3])
sizes = np.unique(np.geomspace(1, max(threats.size, 1), 25).round().astype(int)).clip(
    0, threats.size
)
points = [("Zero-shot", size, *threats.forecast(size, run.seed)) for size in sizes.tolist()]
curve = pd.DataFrame(points, columns=["method", "names", "accuracy", "low", "high"])

# %% tags=["fits"]
# The true name's probability as the groups join in a random order, the image's own group first.
scores, label, group, scale = zero_shot_scores(splits.each_group(run.dataset(dataset), run.seed)[0])
relative = (scores - scores.gather(1, label[:, None])).double().exp()
mass = relative @ torch.nn.functional.one_hot(group).double()  # (images, groups)
keys = torch.as_tensor(np.random.default_rng(run.seed).random(mass.shape), device=mass.device)
order = keys.scatter(1, group[label, None], -1).argsort(1)
probability = 1 / mass.gather(1, order).cumsum(1)

# %% tags=["fits"]
groups, rows = Groups.of(scores, label, group), []
for target in group[label].unique().tolist():
    sampled = groups.sampled(target, 30, run.seed + target, extend=True).mean(0)
    row = openness(scores, label, group, target) | {"target": target}
    row["Measured"], row["Weighted mean"] = float(sampled.mean()), row["acc_e"]
    row["Eq. 5"] = float(groups.stability(target).mean() + sampled[1:].mean())
    row["P(U)"] = 100 * float(probability[group[label] == target, -1].mean())
    rows.append(row)
figures = pd.DataFrame(rows).assign(dataset=with_dictionary.title, method="Zero-shot")

# %% tags=["remove-input"]
from vocabscale.lab import plots, quoted
from vocabscale.lab.report import Page, note, quote
from vocabscale.lab.verdicts import claim

page, closed, last = Page(run), threats.exact(0), curve.accuracy.iloc[-1]
size, model = len(with_dictionary.columns), with_dictionary.backbone or "the file's own"
page.answer(
    f"With the same images and the same model, accuracy goes from {closed:.1f}% among the classes' own names to {last:.1f}% among {size:,} names."
)
page.say(
    f"*Backbone: {quote(model)}, with no tuning. Data: {len(label):,} test images of {quote(with_dictionary.title)}. Seed: {run.seed}.*"
)
note(closed=closed, last=last, size=size, **figures[["acc_c", "acc_s", "acc_e"]].mean())

# %% [markdown]
# This page checks [the law](../book/law.md) on real scores. First all of a dataset's classes are the target, and the open names are an even sample of the nouns that name ImageNet-21k's classes, less any that repeat a class. Some of them are synonyms or kinds of a true class; the page on [forecasts](forecast.ipynb) measures how much that explains.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy on the test images as open names join the classes' own names. The line is the exact mean over all draws of that many names, and the band holds 90% of the draws."}, "image": {"alt": "Accuracy falls as the number of open names grows from one to several thousand, on a logarithmic axis."}}
plots.lines(curve, "names", "accuracy", "Open names added", log=True, band="range")

# %% [markdown]
# ## Beside the paper's CLIP
#
# The paper takes one group of related classes at a time as the target. Acc-C is the accuracy among that group's names. Acc-S is the accuracy on the same images while the other groups' names join, and Acc-E also counts the images of those groups. The quoted figures are for CLIP ViT-B/16 on the whole test set, from the paper's Table 1.

# %% tags=["remove-input"]
page.table(figures, ["acc_c", "acc_s", "acc_e"], quoted.OPENNESS, key="beside")

# %% [markdown]
# ## Proposition 1, on every image
#
# Start each image in its own group of names, add the other groups in a random order, and watch the probability of its true name. The paper's Proposition 1 says that it never rises, since a new name only adds a positive term to the softmax's denominator.

# %% tags=["remove-input"]
rises = int((probability.diff(dim=1) > 0).sum())
page.say(
    f"Over {len(label):,} images and {probability.diff(dim=1).numel():,} additions, it rose {rises} times."
)

# %% [markdown]
# ## Equation 5
#
# The paper writes extensibility as stability *plus* the accuracy over the growing vocabularies. A sum of two accuracies is not an accuracy. The [exact formula](../book/law.md) is a weighted mean of the accuracy on target images and that on the others. The table compares both with extensibility measured directly, along sampled orders.

# %% tags=["remove-input"]
page.table(figures, ["Measured", "Weighted mean", "Eq. 5"])

# %% [markdown]
# ## The lower bound
#
# The paper concludes that, on the target images, accuracy over the growing vocabularies is at least $P(U)$, the mean probability of the true name among all names. A probability does not bound an accuracy in general: an image whose true name has nearly half of the probability, and a rival the rest, counts as wholly wrong. The bound can still hold on average, because right images have probabilities below one. It depends on the logit scale, which changes the probabilities but no accuracy.

# %% tags=["remove-input"]
broken = int((figures.acc_s_eq3 < figures["P(U)"]).sum())
page.say(
    f"At this model's own logit scale of {scale:.0f}, {broken} of {len(figures)} target groups fall below the bound."
)
page.table(
    figures.rename(columns={"acc_s_eq3": "Accuracy over the vocabularies"}),
    ["Accuracy over the vocabularies", "P(U)"],
)

# %% [markdown]
# ## Verdict
#
# The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(
    claim(
        "proposition",
        "The true name's probability never rises (count of rises)",
        "Proposition 1",
        rises,
        below=1,
    ),
    claim(
        "equation",
        "Acc-E is Acc-S plus a second accuracy (error in points)",
        "Eq. 5",
        (figures["Eq. 5"] - figures.Measured).abs(),
        below=1,
    ),
    claim(
        "bound",
        "On target images, accuracy is at least P(U) (count of groups below)",
        "Section 4",
        broken,
        below=1,
    ),
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009); names from WordNet, as ImageNet-21k lists them.
