# %% [markdown]
# # Which method should you use, and what does it cost?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name, or a list
datasets = None  # a name, a folder or an embeddings file, or a list
groups = None  # how many sets of targets from each dataset
shots = None  # training images for each class
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
methods = None  # your own, as FILE.py:FUNCTION
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from dataclasses import replace

import pandas as pd

from vocablab import suite
from vocablab.fits import fit, measured
from vocablab.parameters import read
from vocablab.promises import labelled, operating_points
from vocablab.recipes import tuned
from vocablab.rivals.gaussian import gaussian
from vocablab.rivals.names import tune_names
from vocablab.rivals.tip_adapter import tip_adapter
from vocabscale import svft
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.gated import gated
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.zero_shot import zero_shot

given = read(globals(), paper={"datasets": "cifar100, birds525, flowers102, dtd"})
sets = suite.main(given, suite.ALL)
counts = [1, 4, 8, 16] if given.whole else [sets[0].shots]
sweep = [replace(task, shots=count) for count in counts for task in sets]
points = measured(given, operating_points, tasks=sweep, shares=[10, 25, 50], drop=5)

compared = {
    "Gated": gated,
    "Zero-shot": zero_shot,
    "Prototype": prototype,
    "Tip-Adapter": tip_adapter,
    "Gaussian discriminant": gaussian,
    "Linear probe": tuned(linear_probe),
    "CLIP-Adapter": tuned(clip_adapter),
    "Direct SVFT": tuned(svft, direct=True),
}
rows = fit(given, sets, compared)
if given.whole:  # CLIP's embeddings come without a tower
    towers = {"Names (U)": tuned(tune_names, universe=True), "SVFT": tuned(svft)}
    rows = pd.concat([rows, fit(given, suite.main(given), towers)], ignore_index=True)

# %% tags=["remove-input"]
from vocablab import plots
from vocablab.report import Page, note, quote, source, span
from vocablab.summary import gain, means
from vocablab.verdicts import claim, interval

page, DEFAULT = Page(given), "Gated, for a share of 25%"
aims = {f"{share}%": f"Gated, for a share of {share}%" for share in (10, 25, 50)}
aims |= {"none": "Zero-shot", "drop": "Gated, for a drop of 5"}
points = labelled(points, sweep).replace({"method": aims})
# A class may have fewer images than were asked for.
points = points.drop_duplicates(
    ["model", "dataset", "target", "seed", "shots", "method"], keep="last"
)
most = points[points.shots == points.groupby(["model", "dataset", "target"]).shots.transform("max")]
sentences = ["Use the default, the gated classifier."]
for model, part in most.groupby("model", sort=False):
    ours, plain = means(part).loc[DEFAULT], means(part).loc["Zero-shot"]
    sentences.append(
        f"On {quote(model)}, among {span(part.vocabulary)} names, it takes the targets from {plain.acc_universe:.1f}% to {ours.acc_universe:.1f}%, "
        f"and the other classes from {plain.acc_open:.1f}% to {ours.acc_open:.1f}%."
    )
page.answer(" ".join(sentences))
first = means(most[most.model == most.model.iloc[0]])
note(plain=first.acc_universe["Zero-shot"], default=first.acc_universe[DEFAULT])
note(plain_capture=first.capture["Zero-shot"], default_capture=first.capture[DEFAULT])

# %% [markdown]
# A classifier has {term}`targets <target>`, of which it has a few labelled photos or {term}`shots <shot>`, and {term}`open names <open name>`, of which it has none. It can fail in two opposite ways. An open name may take a target's image, which is the {term}`drop`, or a target's name may take an image of an open class, which is {term}`capture`. A {term}`margin`, subtracted from the targets' scores, trades one for the other.
#
# ## The gated classifier
#
# The default of `vocabscale tune` has one score for whether an image is of a target, and another for which. Let $t_c$ be an image's cosine with the name of target $c$. Let $v_c$ be its *likeness* to that target's shots: its cosine with their mean, after shrinking the directions in which the shots of one class differ, less half of the mean of that over all targets. With the model's {term}`logit scale` $\kappa$,
#
# $$
# \begin{aligned}
# \text{gate} &= \kappa\,(\max_c t_c + \beta \max_c v_c - o) \\
# \text{which}_c &= a\,(t_c - \bar t_c) + b\, v_c .
# \end{aligned}
# $$
#
# Here $\bar t_c$ is the name's mean cosine with all shots, which corrects a name that is near every image. The target with the highest *which* gets the gate as its score, and the others lie as far below it as their *which* does. Open names keep their {term}`zero-shot` scores. The four weights are chosen by leaving out one shot at a time: $a$ and $b$ minimise the cross-entropy, so good names are trusted and poor ones are not. For $\beta$ and the offset $o$, each shot also plays an image of an open class, for which its own class keeps its name and loses its shots.
#
# The same two roles set the margin. A shot's *lead* is its best target's score less its best open name's, and the leads in each role are taken to be normally distributed. The margin is the one that would name the most images rightly if 25% of them were of the targets (`--share`), but no higher than leaves the targets' shots as well off as under zero-shot.
#
# In that count, a shot that plays an open class and is spared is worth 0.65 of a right answer, since it must still be named rightly. Five kinds of tree say little about the risk to everything else, so that worth is multiplied by the square of the *crowding*, though it never falls below 0.1. The crowding is the share of open names among a shot's nearest wrong names, counted down to the first other target, as a mean over the shots. With one shot a class nothing can be left out: the weights are then constants, and there is no margin.
#
# ## The veto
#
# Likeness raises a target on the images of its look-alikes too. So a margin for a share comes with a *veto*, for the gated and the {term}`prototype` methods. Suppose that an image's best target is $c$, and that zero-shot would give it the open name $j$. Its *gap* is its cosine with $j$ less that with the name of $c$. The shots of $c$ have gaps for the same two names, so Student's $t$-test gives the chance $p$ that a new image of $c$ has so large a gap. A few shots say little about a variance, so the test mixes theirs with the variance within all targets, which counts as two further shots (after the moderated test of Smyth 2004).
#
# If $p$ is under 2.5%, the target gets no more than its zero-shot score, and $j$ wins. For another share, the 2.5% changes in proportion to the odds of an open class. A gap that is only somewhat unusual, with $p$ under 0.2, decides close cases: the targets' scores lose the penalty $\tfrac12 \sigma \ln(0.2 / p)$, where $\sigma$ is the standard deviation of the left-out shots' leads, though $c$ never falls below its zero-shot score. A badly named class has wide gaps itself, so it keeps its images.
#
# The choice among the targets is not changed. The margin is set with that penalty in force, on shots that are left out of their own test, and the report's estimates count both rules. Names that are added after tuning have no veto until `update` is run.
#
# ## Which data had a part in the design
#
# The gated classifier was designed on CIFAR-100 and Birds with SigLIP, partly by looking at their test images, so those rows may flatter it. The share of 25% was suggested by a first trial on this page's SigLIP and CLIP sets. The veto and the rule that turns a share into a margin, with their constants, were chosen on the training images of this page's sets, some of them as shots and the rest as tests. They are the fifth such design to be measured on their test images, so the figures may still be a little too good. `-p seed 1` draws other shots and, for most datasets, other sets of targets.
#
# ## Where the default stands

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy among all names on the targets' images and on the open classes' images, and capture. Bars are one standard error over sets of targets. The table's note describes the data."}, "image": {"alt": "For each model, the accuracy on targets and on open classes, and the capture, of zero-shot and of the gated classifier at four margins."}}
page.plot(plots.dots(most, ["acc_universe", "acc_open", "capture"]))

# %% tags=["remove-input"]
page.table(most, ["acc_universe", "acc_open", "capture"])

# %% [markdown]
# ## Is it ever worse than doing nothing?
#
# Yes. A mean hides the sets of targets that go the other way, so this table counts them. *All images* is the accuracy when every class of the dataset sends as many images as a target does, which gives the targets a far smaller share than the margin was set for.

# %% tags=["remove-input"]
cells, cases = [], {}
for (model, count), part in points.groupby(["model", "shots"], sort=False):
    found = [gain(part, DEFAULT, "Zero-shot", each) for each in ("acc_universe", "acc_open", "all")]
    worse = [100 * (found[i] < -1).mean() for i in (0, 2)]
    cells.append((model, count, len(found[0]), found[0].mean(), found[1].mean(), *worse))
    if count >= min(8, points.shots[points.model == model].max()):
        cases[f"zero-shot on {model} at {count} shots"] = (*found[:2], *worse)
columns = ["Model", "Shots", "Sets", "Targets", "Open classes", "Worse on targets (%)"]
page.show(
    pd.DataFrame(sorted(cells), columns=[*columns, "Worse on all images (%)"]),
    "The default's accuracy among all names less zero-shot's, in points, and the share of the sets in which it is over a point worse. "
    + source(points),
)

# %% [markdown]
# The default is less safe with four shots than with sixteen. What it loses are mostly look-alikes. With photos of the Monarch butterfly and only the name of its mimic, the Viceroy, the two names fit both species so nearly alike that the veto misses many. [`evaluate`](../book/commands.md#evaluate) lists such pairs, and a few photos of the second class separate them.
#
# ## How well does `tune` foresee its capture?
#
# Its estimate is the capture of classes that resemble the targets as much as these resemble each other. Where the targets are five kinds of tree and the open classes are everything else, that is too high. A few classes are also a small sample, so the interval is wide.

# %% tags=["remove-input"]
ours = most[most.method == DEFAULT].dropna(subset="estimate")
ours = ours.assign(
    error=(ours.estimate - ours.capture).abs(),
    width=ours.high - ours.low,
    covered=100.0 * ours.capture.between(ours.low, ours.high),
)
titles = {"capture": "Measured", "estimate": "Estimated", "error": "Error", "width": "Width"}
titles |= {"covered": "Covered (%)"}
page.show(
    means(ours, "model")[list(titles)].reset_index().rename(columns=titles | {"model": "Model"}),
    f"Means over the sets: the default's capture, the estimate's absolute error, the width of its 90% interval, and how often that holds the measured capture. {source(most)}",
)

# %% [markdown]
# ## When it captures an image, does it show?
#
# The shots inflate a target's lead, so `predict` scales a positive lead by a weight that is fitted on the left-out shots in both of their roles. The best name stays the best, and a look-alike gets back its place in the ranking and some of the probability.

# %% tags=["remove-input"]
titles = {"model": "Model", "method": "Method", "top5": "In the top five (%)", "sure": "Sure (%)"}
ranks = means(most[most.method.isin(["Zero-shot", DEFAULT])], ["model", "method"]).reset_index()
page.show(
    ranks[list(titles)].rename(columns=titles),
    f"Means over the sets: how often an open class is among the five best names for its image, and how many of the captured images get a probability over 0.9. {source(most)}",
)

# %% [markdown]
# ## Against the other methods
#
# No margin changes either of these measures: the accuracy among the targets alone, and the area under the [frontier](frontier.ipynb) that the margin traces. Tip-Adapter and the Gaussian discriminant choose their weights as the gated classifier does, and the trained [baselines](../book/baselines.md) have [searched step sizes](settings.ipynb).

# %% tags=["remove-input"]
cells, metrics = [], {"acc_c": "Acc-C", "area": "Frontier area"}
for model, part in rows.groupby("model", sort=False):
    for rival in part.method.unique()[1:]:
        found = [interval(gain(part, "Gated", rival, metric)) for metric in metrics]
        cells.append((model, rival, *found[0], *found[1]))
columns = [title + end for title in metrics.values() for end in ("", " ±")]
page.show(
    pd.DataFrame(cells, columns=["Model", "Rival", *columns]).replace(float("inf"), None),
    f"The gated classifier's figure less the rival's, and half its 95% interval over sets of targets. {source(rows)}",
)
page.own(rows, list(metrics))

# %% [markdown]
# ## Verdict
#
# These are this book's own aims for its default. Each must hold for every model, and the first five at both 8 and 16 shots, or at the most that its data have. A share of the sets is a count, and has no interval.

# %% tags=["remove-input"]
targets, others, worse, worse_on_all = ({k: v[i] for k, v in cases.items()} for i in range(4))
best, area = (
    {
        f"{rival} on {model}": gain(part, "Gated", rival, metric)
        for model, part in rows.groupby("model")
        for rival in part.method.unique()[1:]
    }
    for metric in metrics
)
aims = {
    "gain": ("The default gains 15 points on the targets", targets, {"above": 15}),
    "cost": ("It costs the open classes at most 1.5 points", others, {"above": -1.5}),
    "never": ("It is never over a point below zero-shot (% of sets)", worse, {"below": 0.1}),
    "targets": (
        "It is that far below on the targets in under 10% of the sets",
        worse,
        {"below": 10},
    ),
    "all": (
        "It is that far below on all images in under 10% of the sets",
        worse_on_all,
        {"below": 10},
    ),
    "best": ("Among the targets it is within a point of every rival", best, {"above": -1}),
    "area": ("Its frontier is within a point of every rival's", area, {"above": -1}),
}
about = ", ".join(points.model.unique())
page.verdicts(*(claim(k, text, "", v, **side, data=about) for k, (text, v, side) in aims.items()))
page.credits(*points.dataset)
