# %% [markdown]
# # Which method should you use on your own photos?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import fit, measured, named, read
from vocablab.fitting.experiments import at_shots
from vocablab.fitting.promises import DEFAULT, MATCHED, labelled, operating_points, safeguards


def at_margins(tasks):
    points = measured(given, operating_points, tasks=tasks, shares=[10, 25, 50], drop=5)
    return labelled(points, tasks)


given = read(globals(), paper={"dataset": "cifar100"})
tasks = suite.main(given, suite.ALL)
points = at_margins(tasks)
rivals = ["Prototype", "Tip-Adapter", "Gaussian discriminant", "Linear probe", "CLIP-Adapter"]
towers = ["Names (U)", "SVFT"] if given.whole else []
rows = fit(given, tasks, named("Gated", "Zero-shot", *rivals, "Direct SVFT", *towers))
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
    f"the default of `vocabscale tune` names {ours.acc_universe:.1f}% of the targets' images rightly among all names. Zero-shot names {plain.acc_universe:.1f}%, or {matched.acc_universe:.1f}% if it may give a target's name to as many images of other classes as the default does. "
    f"Over the images of all classes, the default has an accuracy of {ours['all']:.1f}% and zero-shot has {plain['all']:.1f}%.",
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
    caption += " Each figure is the default's accuracy among all names minus zero-shot's, in points, with a 95% interval over the sets of targets. The last column counts the sets in which the default's accuracy on all images is more than one point below zero-shot's."
    page.show(table := pd.DataFrame(lines), f"{caption} {source(points)}", sign="+")
    return table


# %% [markdown]
# A classifier has {term}`targets <target>`, of which it has a few labelled photos or {term}`shots <shot>`, and {term}`open names <open name>`, of which it has none. It can fail in two opposite ways. An open name may take an image of a target. Or a target's name may take an image of an open class, which is called {term}`capture`. A {term}`margin`, subtracted from the targets' scores, trades one failure for the other.
#
# The default method, the *gated classifier*, sets its margin for the *share* of future images that you expect to show a target. A share of 25% means that a quarter of the images will be of the targets. The gated classifier is this book's own method, so this page tests it as strictly as the book tests the papers' methods.

# %% tags=["figure"] mystnb={"figure": {"caption": "Means over the suite's 67 sets of targets. The gated classifier has four marks. Three are for the margins set for shares of 10%, 25% and 50%, and one is for the margin set to let the targets lose five points of accuracy to the open names. Zero-shot has two marks: one with no margin, and one with the margin at which it captures as much as the default."}, "image": {"alt": "For each model, accuracy on the targets against capture. The gated classifier lies above zero-shot."}}
mean = means(points, ["model", "method"]).reset_index()
mean["method"] = mean.method.str.partition(",")[0]
labels = "Capture (%)", "Accuracy on the targets (%)"
page.plot(plots.lines(mean, "capture", "acc_universe", *labels, panel="model"))

# %% tags=["remove-input"]
caption = "Three accuracies and capture, in percent. The column 'Among all names' is the accuracy on the targets' images. The next two are the accuracies on the open classes' images and on all images, also among all names. The default is the gated classifier for a share of 25%."
page.table(points, caption, ["acc_universe", "acc_open", "all", "capture"])
_ = against_zero_shot(points, ["model"], "The default on the suite.")

# %% [markdown]
# text: untouched

# %% tags=["remove-input"]
if given.published:
    new = against_zero_shot(untouched, ["model"], "The default on the three untouched datasets.")
    each = against_zero_shot(untouched, ["model", "dataset"], "The same for each dataset.")
    text = "**On the untouched data, the default meets its first aim and misses the other two.** It gains far more than 15 points on the targets on average, though not on Pets, and it beats zero-shot at equal capture. But it costs the open classes more than 1.5 points, and it is over a point worse on all images in more than a tenth of the sets. Over all images it is slightly worse than zero-shot. If only a small share of your images show your targets, and many other classes look like them, give `tune` a lower `--share`."
    one, (worse, sets) = new.iloc[0], map(int, new.iloc[0, -1].split(" of "))
    met = [one["Targets low"] > 15, one["Targets, at equal capture low"] > 0]
    missed = [one["Open classes"] < -1.5, worse > sets / 10, one["All images high"] < 0]
    page.remark(text, lambda: [*met, *missed, each.Targets[0] < 15])
    page.say("## With fewer photos\n\nIn the rows 2, 1, 1, 1, 1, every fifth class has two photos.")
    counts = fewer.assign(photos=fewer.shots.replace({2: "2, 1, 1, 1, 1"}).astype(str))
    against_zero_shot(counts, ["model", "photos"], "The default with fewer photos a class.")

# %% [markdown]
# ## When it captures an image, does it show?
#
# The images that the default captures are mostly of classes that look like a target. With photos of the Monarch butterfly and only the name of its mimic, the Viceroy, the default will label many photos of Viceroys as Monarchs. [`vocabscale evaluate`](../book/commands.md#evaluate) lists such pairs, and adding a few photos of the captured class, here the Viceroy, separates the two. The table shows whether the probabilities would warn you.

# %% tags=["remove-input"]
caption = "'In the top five' is the percentage of the open classes' images whose true name is among their five best names. 'Captured and sure' is the percentage of captured images whose wrong name gets a probability over 0.9."
page.table(points[points.method.isin(["Zero-shot", DEFAULT])], caption, ["top5", "sure"])

# %% [markdown]
# ## Against the other methods
#
# No margin changes either of the next two measures: the accuracy among the targets alone (Acc-C), and the area under [the frontier](frontier.ipynb) that a margin traces. Tip-Adapter and the Gaussian discriminant choose their weights as the gated classifier does, and the trained [baselines](baselines.ipynb) have [searched step sizes](settings.ipynb). A negative figure means that the rival is better.

# %% tags=["remove-input"]
page.differences(rows, "Gated", ["acc_c", "area"])

# %% [markdown]
# text: gated

# %% tags=["remove-input"]
if given.published:
    parts["weighted"] = 0.25 * parts.acc_universe + 0.75 * parts.acc_open
    caption = "The gated classifier's accuracy with and without the penalty and the veto, in percent. The column 'Among all names' is for the targets' images. The last column is a weighted mean of the two accuracies, which gives the targets a weight of 25%, the share that the margin is set for."
    page.table(parts, caption, ["acc_universe", "acc_open", "weighted"], by=["shots", "method"])
    text = "The penalty alone has the best weighted mean, or lies within a tenth of a point of it, for both models and both numbers of shots. So the default has the penalty and no veto."
    weighted = parts.pivot_table("weighted", ["model", "shots"], "method")
    page.remark(text, lambda: weighted["The penalty"] > weighted.max(axis=1) - 0.1)
page.credits(*points.dataset, *(untouched.dataset if given.published else []))
