# %% [markdown]
# # Which method should you use on your own photos?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import measured, named, read, tables
from vocablab.fitting.experiments import at_shots
from vocablab.fitting.promises import DEFAULT, MATCHED, labelled, operating_points, safeguards


def at_margins(tasks):
    return labelled(
        measured(given, operating_points, tasks=tasks, shares=[10, 25, 50], drop=5), tasks
    )


given = read(globals(), paper={"dataset": "cifar100"})
tasks = suite.main(given, suite.ALL)
points = at_margins(tasks)
rivals = ["Prototype", "Tip-Adapter", "Gaussian discriminant", "Linear probe", "CLIP-Adapter"]
towers = suite.with_towers(given) if given.whole else []
rows, tuned = tables(
    given,
    (tasks, named("Gated", "Zero-shot", *rivals, "Direct SVFT")),
    (towers, named("Names (U)", "SVFT")),
)
if given.published:
    two = suite.ALL[:2]
    untouched = at_margins(suite.main(given, names=suite.UNTOUCHED))
    fewer = at_margins(at_shots(suite.main(given, two), [1, (2, 1, 1, 1, 1), 4, 8]))
    design = at_shots(suite.main(given, two, validate=True), [4, 8])
    parts = labelled(measured(given, safeguards, tasks=design), design)

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import Page, first, gain, means, plots, source
from vocablab.showing.summary import interval

page, main = Page(given, "which_method"), first(points)
points = pd.concat([points, page.only(rows, []).eval("all = open")], ignore_index=True)
ours, plain, matched = (means(main).loc[name] for name in (DEFAULT, "Zero-shot", MATCHED))
page.answer(
    f"the default of `vocabscale tune` names {ours.acc_universe:.1f}% of the targets' images rightly among all names. Zero-shot names {plain.acc_universe:.1f}%, or {matched.acc_universe:.1f}% if it may capture as many other images as the default does. "
    f"Over the images of all classes, the default has {ours['all']:.1f}% and zero-shot has {plain['all']:.1f}%.",
    main,
)


def against_zero_shot(points, by, caption):
    lines = []
    for about, part in points.groupby(by, sort=False):
        line = dict(zip(map(str.capitalize, by), about, strict=True))
        for title, (rival, metric) in {
            "Targets": ("Zero-shot", "acc_universe"),
            "Targets, at equal capture": (MATCHED, "acc_universe"),
            "Open classes": ("Zero-shot", "acc_open"),
            "All images": ("Zero-shot", "all"),
        }.items():
            found = gain(part, DEFAULT, rival, metric)
            line |= zip([title, f"{title} low", f"{title} high"], interval(found), strict=True)
        lines.append(line | {"Sets over a point worse": f"{(found < -1).sum()} of {len(found)}"})
    caption += " Each figure is the default's accuracy among all names less zero-shot's, in points, with a 95% interval over the sets. The last column is about all images."
    page.show(table := pd.DataFrame(lines), f"{caption} {source(points)}", sign="+")
    return table.set_index(list(table)[: len(by)])


# %% [markdown]
# A classifier has {term}`targets <target>`, of which it has a few labelled photos or {term}`shots <shot>`, and {term}`open names <open name>`, of which it has none. It can fail in two opposite ways. An open name may take an image of a target. Or a target's name may take an image of an open class, which is called {term}`capture`. A {term}`margin`, subtracted from the targets' scores, trades one failure for the other.
#
# The default method, the *gated classifier*, sets its margin for a given share of the traffic. A share of 25% means that a quarter of the images will be of the targets. It is this book's own method, so this page holds it to the papers' standard.

# %% tags=["figure"] mystnb={"figure": {"caption": "Means over the suite's 67 sets of targets. The gated classifier's points are its margins for shares of 10%, 25% and 50%, and for a drop of five points. Zero-shot's are no margin, and the margin at which it captures as much as the default."}, "image": {"alt": "For each model, accuracy on the targets against capture. The gated classifier lies above zero-shot."}}
mean = means(points, ["model", "method"]).reset_index()
mean["method"] = mean.method.str.partition(",")[0]
labels = "Capture (%)", "Accuracy on the targets (%)"
page.plot(plots.lines(mean, "capture", "acc_universe", *labels, panel="model"))

# %% tags=["remove-input"]
caption = "Accuracy among all names on the targets' images, on the open classes' images and on all images, and capture, in percent."
page.table(points, caption, ["acc_universe", "acc_open", "all", "capture"])
suite_gains = against_zero_shot(points, ["model"], "The default on the suite.")

# %% [markdown]
# A gain on the targets is easy to buy with capture, so the comparison at equal capture is the fair one. It gives zero-shot the margin, chosen in hindsight, at which it captures as many images as the default. *All images* counts every class of a dataset equally, which gives the targets a far smaller share than the margin was set for.
#
# ## On data that had no part in its design
#
# The gated classifier was designed on the suite. Its form was chosen partly by looking at the test images of CIFAR-100 and Birds, and its constants on the training images of all seven datasets. Several designs were measured on the suite's test images, so the figures above may flatter it.
#
# Three further datasets were kept out of every design: Pets, Cars, and the 385 species of birds that the suite has no images of. The default and this test were fixed before it first ran on them. It was planned for CLIP and SigLIP, and has run on CLIP alone, because the images have not been encoded with SigLIP. Its aims are those that were set for the suite: to gain 15 points on the targets, to cost the open classes at most 1.5 points, and to be over a point worse on all images in under a tenth of the sets.

# %% tags=["remove-input"]
if given.published:
    new = against_zero_shot(untouched, ["model"], "The default on the three untouched datasets.")
    each = against_zero_shot(untouched, ["model", "dataset"], "The same for each dataset.")
    page.say("## With fewer photos")
    counts = fewer.assign(photos=fewer.shots.replace({2: "2, 1, 1, 1, 1"}).astype(str))
    few = against_zero_shot(counts, ["model", "photos"], "The default with fewer photos a class.")

# %% [markdown]
# ## When it captures an image, does it show?
#
# What the default captures are mostly look-alikes. With photos of the Monarch butterfly and only the name of its mimic, the Viceroy, it will call many Viceroys Monarchs. [`vocabscale evaluate`](../book/commands.md#evaluate) lists such pairs, and a few photos of the second class separate them. The table shows whether the probabilities would warn you.

# %% tags=["remove-input"]
caption = "How often an open class is among the five best names for its image, and how many captured images get a probability over 0.9, in percent."
page.table(points[points.method.isin(["Zero-shot", DEFAULT])], caption, ["top5", "sure"])

# %% [markdown]
# ## Against the other methods
#
# No margin changes either of the next two measures: the accuracy among the targets alone (Acc-C), and the area under [the frontier](frontier.ipynb) that a margin traces. Tip-Adapter and the Gaussian discriminant choose their weights as the gated classifier does, and the trained [baselines](baselines.ipynb) have [searched step sizes](settings.ipynb). The two that run the text tower have up to three sets from each dataset on CLIP. A negative figure means that the rival is better.

# %% tags=["remove-input"]
page.differences(pd.concat([rows, tuned]), "Gated", ["acc_c", "area"])
page.own(rows, ["acc_c", "area"])

# %% [markdown]
# ## How the gated classifier works
#
# It has one score for whether an image is of a target, and another for which target. Let $t_c$ be an image's cosine with the name of the target $c$. Let $v_c$ be its *likeness* to that target's shots. That is its cosine with their mean, after shrinking the directions in which the shots of one class differ from each other, less half of the mean of that cosine over all targets. With the model's {term}`logit scale` $\kappa$,
#
# $$
# \begin{aligned}
# \text{gate} &= \kappa\,(\max_c t_c + \beta \max_c v_c - o) \\
# \text{which}_c &= a\,(t_c - \bar t_c) + b\, v_c .
# \end{aligned}
# $$
#
# Here $\bar t_c$ is the name's mean cosine with all shots, which corrects a name that is near every image. The target with the highest *which* gets the gate as its score, and the other targets lie as far below it as their *which* does. Open names keep their zero-shot scores.
#
# **The four weights** are chosen by leaving out one shot at a time. The weights $a$ and $b$ minimise the cross-entropy, so good names are trusted and poor ones are not. To choose $\beta$ and the offset $o$, each shot also plays an image of an open class. For that, its own class keeps its name and loses its shots.
#
# **The margin** is set from the same two roles. A shot's *lead* is its best target's score less its best open name's, and the leads in each role are taken to be normally distributed. The margin is the one that would name the most images rightly at the given share, but never one that leaves the targets' shots worse off than zero-shot does. An open image that is spared counts as 0.65 of a right answer, since it must still be named rightly. It counts for less, down to 0.1, where the targets are nearer to each other than to the open names, because five kinds of tree say little about the risk to everything else.
#
# **Few photos earn little trust.** With one shot a class, nothing can be left out, so the weights are constants and there is no margin. With $e$ shots beyond each class's first, the gate and the margin move a share $e^2 / (e^2 + 16)$ of the way from those constants to their estimates. A class with few shots of its own is protected too. Where its score falls below its zero-shot score, it gets the untrusted share of the difference back.
#
# **The probabilities** are calibrated. The shots inflate a target's lead, so `predict` scales a positive lead by a weight that is fitted on the left-out shots. The best name stays the best.
#
# ### The penalty for look-alikes
#
# Likeness raises a target on the images of its look-alikes too. Suppose that an image's best target is $c$, and that zero-shot would give it the open name $j$. Take the image's cosine with $j$ less its cosine with the name of $c$. The shots of $c$ have such differences too, so Student's $t$-test gives the chance $p$ that a new image of $c$ has so large a one. A few shots say little about a variance, so the test mixes theirs with the variance within all targets (after Smyth 2004).
#
# If $p$ is under 0.2, the targets' scores lose $\tfrac12 \sigma \ln(0.2 / p)$, where $\sigma$ is the standard deviation of the shots' leads. The score of $c$ never falls below its zero-shot score. Names that are added after tuning bring no penalty until `update` is run.
#
# The alternative is an outright *veto*, which gives the image to $j$ whenever $p$ is under 2.5%. The next table tries both rules on the suite's training images, with some as shots and the rest as tests.

# %% tags=["remove-input"]
if given.published:
    parts["weighted"] = 0.25 * parts.acc_universe + 0.75 * parts.acc_open
    caption = "The gated classifier with and without each rule, in percent. The last column weighs the targets by the share of 25% that the margin is set for."
    page.table(parts, caption, ["acc_universe", "acc_open", "weighted"], by=["shots", "method"])
page.credits(*points.dataset)
