# %% [markdown]
# # What happens to your own classifier as its list of names grows?

# %% tags=["parameters"]
dataset = None  # a folder with one folder of images for each class, or an embeddings file
column = None  # the label file's column
max_drop = None  # an accepted drop in points, in place of the gated classifier's usual margin
targets = None  # how many classes a set has; by default half of them
# shared: preset backbone vocabulary groups shots seed seeds methods data device workers scheduler results refit export

# %% tags=["fits"]
from dataclasses import replace
from functools import partial
from pathlib import Path

from vocablab.data import splits, suite
from vocablab.fitting import fit, growing, measured, named, read
from vocabscale.backbones.models import SIGLIP
from vocabscale.errors import log
from vocabtool.files.names import read_names
from vocabtool.gated.gated import gated
from vocabtool.gated.margin import with_margin

log.setLevel("ERROR")
given = read(globals(), vocabulary=None, column=None, max_drop=0.0, book={"backbone": SIGLIP})
mine = next(suite.datasets(given, [SIGLIP]))
names = read_names(given.vocabulary, given.column)
if not given.vocabulary and mine.model:
    names = splits.wordnet_names(1000)
listed = Path(given.vocabulary) if str(given.vocabulary).endswith(".npz") else None
wide, drop = replace(mine, further=tuple(names), listed=listed), given.max_drop or None
compared = named("Zero-shot", "Direct SVFT") | {"Gated": partial(with_margin, gated, max_drop=drop)}
sets = splits.each_group(wide, given.seed, given.targets or len(mine.trainable) // 2)
sets = suite.repeated(given, sets[: given.groups or 2], orders=0)
halves = fit(given, sets, compared)
story = measured(given, growing.follow, tasks=sets, max_drop=drop)
if given.published:
    synonyms = measured(given, growing.synonym_counts, backbone=SIGLIP, count=150).iloc[0]
    rejected = measured(given, growing.rejections, tasks=sets, strangers=replace(mine, name="dtd"))

# %% tags=["remove-input"]
import pandas as pd

from vocablab.fitting import about
from vocablab.fitting.own import own_methods
from vocablab.fitting.recipes import settled
from vocablab.showing import LABELS, OPENNESS, Page, plots, source, span
from vocabscale.metrics.threats import Threats
from vocabtool.extrapolation import FEWEST
from vocabtool.forecasting import report

task = suite.repeated(given, [splits.whole(wide)])[0]
problem, tests = task.load()
own, size, found = tests.label < problem.targets, len(problem.names) - problem.targets, {}
further = 10 * size if size >= FEWEST else size
for name, method in (compared | own_methods(given)).items():
    scores = settled(method, task, given)(problem)(tests.feature[own]).detach()
    threats = Threats.of(scores, tests.label[own], tests.group)
    found[name] = report(threats, problem.names, further, given.seed) | {"now": threats.exact(size)}
page, before, after = Page(given, "your_data"), found["Zero-shot"], found["Gated"]
page.answer(
    f"accuracy with no tuning goes from {before['acc_c']:.1f}% to {before['now']:.1f}% when {size:,} open names join the classes. "
    f"The default of `vocabscale tune` goes from {after['acc_c']:.1f}% to {after['now']:.1f}%.",
    pd.DataFrame([about(task)]),
)

# %% [markdown]
# text: your_data

# %% tags=["figure"] mystnb={"figure": {"caption": "SigLIP on CIFAR-100, among some of WordNet's nouns. Beyond the names at hand, each curve is a forecast."}, "image": {"alt": "Accuracy against the number of open names, with a curve for each method."}}
curve = pd.concat(pd.DataFrame(one["curve"]).assign(method=name) for name, one in found.items())
curve = curve[curve["size"] >= min(size, 1)]
page.plot(plots.lines(curve, "size", "accuracy", "Open names", log=size > 0))

# %% tags=["remove-input"]
ahead = f"Forecast for {further:,}"
columns = {"acc_c": "Classes alone", "now": f"With {size:,} open names", "accuracy": ahead}
columns |= {"low": f"{ahead} low", "high": f"{ahead} high"}
table = pd.DataFrame(found.values(), list(found))[list(columns)].rename(columns=columns)
caption = f"Accuracy in percent on {int(own.sum()):,} test images, with the forecast's 90% interval. Each class has {span(problem.label.bincount())} labelled images, drawn with seed {given.seed}."
page.show(table.reset_index(names="Method"), caption)
if before["caution"]:
    page.say(f"A caution on zero-shot's forecast: {before['caution']}")
costliest = ((method, c) for method in found for c in found[method]["costliest"][:3])
costs = [(method, c["name"], c["points"], c["takes_from"][0]) for method, c in costliest]
caption = "The open names that take the most accuracy from each classifier. If one is another word for a class of yours, make it an alias."
page.show(pd.DataFrame(costs, columns=["Method", "Open name", "Points", "Mostly from"]), caption)

# %% [markdown]
# ## What the stability costs
#
# {term}`Capture` is the share of other classes' images that get one of your names. Measuring it needs images of open classes. So in the rest of this page, a set of your classes is tuned while the others play the open ones. By default the set is one half of the classes, and then the other half.

# %% tags=["remove-input"]
page.table(halves, "One set of classes tuned at a time, in percent.", [*OPENNESS, "area"])

# %% [markdown]
# ## As the list grows
#
# A classifier's {term}`margin` is set for the names that it is tuned with. Here the list of names starts with the dataset's own classes, and the other names arrive in two batches. *Left alone*, each batch is appended and nothing more is done. *Updated*, each batch goes through [`vocabscale update`](../book/own_data.md#when-the-list-of-names-grows), which tunes again on the saved features of the training photos.
#
# Before a batch is added, `vocabscale check` can tell, without any test image, how much accuracy the batch will cost. The command scores each training photo by a fit that did not see it, and counts those that the new names would take.

# %% tags=["remove-input"]
mean = story.groupby(["names", "method"], as_index=False).mean(numeric_only=True)
shown = mean[["names", "method", "acc_universe", "acc_open", "capture"]]
caption = "Accuracy on the tuned classes and on the others, both among all names, and capture, in percent."
shown = shown.rename(columns=lambda column: LABELS.get(column, column.capitalize()))
page.show(shown, f"{caption} {source(halves)}")
end = mean[mean.names == mean.names.max()].set_index("method")
change = end.loc["Updated"] - end.loc["Left alone"]
text = "Updating does not pay here. With all names it captures a little less than the classifier that was left alone, but it is less accurate on both kinds of class."
page.remark(text, lambda: [*(change[["acc_universe", "acc_open", "capture"]] < 0)])
if "checked" in mean:
    checked = mean.dropna(subset="checked")[["names", "checked", "tested"]]
    titles = ["Names after the batch", "Cost by check", "Cost on test images"]
    caption = "What each batch costs the tuned classes, in points."
    page.show(checked.set_axis(titles, axis=1), caption)
if given.published:
    page.say(
        "## Synonyms\n\nA name that is another word for a class takes its images, and no margin can stop that. `vocabscale audit` lists plurals, and names whose embeddings are unusually close to a class's, so that you can make them [aliases](../book/own_data.md#synonyms). "
        f"We tested it on the {synonyms.names} names that WordNet has for 150 classes of ImageNet, none of which had a part in choosing its thresholds. It flags {synonyms.flagged} pairs, and {synonyms.hits} of those are synonyms in WordNet. "
        f"WordNet has {synonyms.true} such pairs in all, many of them Latin names or rare words.\n\n"
        "## None of these\n\nA classifier has a best name for any image. `vocabscale predict --reject 5` gives no name to an image that fits its best name worse than all but 5% of the training photos fit theirs. "
        "That promises a rate for your own classes only. The table also has the dataset's other classes, whose names are in the list, and strangers, which are DTD's textures. Among so many nouns, a stranger often does fit some name."
    )
    caption = "The percentage of images that are rejected, with the dataset's own names and with the last batch added to them."
    page.show(rejected, f"{caption} The classifiers are tuned on the same two halves as above.")
page.credits(*["WordNet"] * (bool(names) and not given.vocabulary), *["DTD"] * given.published)
