# %% [markdown]
# # What does stability cost the other classes?

# %% tags=["parameters"]
max_drop = None  # the accepted drop, in points
confidence = None  # the probability with which the second promise must hold
splits = None  # how many splits of each set test the promises
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from functools import partial

from vocablab.data import suite
from vocablab.fitting import measured, named, read, tables
from vocablab.fitting.promises import labelled, measured_drops
from vocabtool.gated.margin import with_margin

given = read(globals(), max_drop=5.0, confidence=0.9, splits=3, paper={"dataset": "cifar100"})
tasks, every = suite.main(given), suite.main(given, suite.ALL)
others = ["Linear probe", "CoOp", "CLIP-Adapter", "FSNL", "Prototype"]
drawn = ["Zero-shot", "Names", "Names (U)", "SVFT", "Direct SVFT", "Gated"]
trained = named("CLIP-Adapter", "Direct SVFT")
bounded = {name: partial(with_margin, f, max_drop=given.max_drop) for name, f in trained.items()}
rows, crossed = tables(
    given,
    (tasks, named(*drawn, *others)),
    (suite.main(given, orders=0) if given.whole else [], bounded),
)
promises = {"drops": [given.max_drop], "confidence": given.confidence, "splits": given.splits}
drops = measured(given, measured_drops, tasks=every, **promises)

# %% tags=["remove-input"]
from vocablab.showing import Page, first, means, plots, source
from vocablab.showing.summary import frontiers

page, main = Page(given, "frontier"), first(rows)
area = means(main).area
page.answer(
    f"the area under the frontier, which is the curve of accuracy on the targets against accuracy on the other classes, is {area['Zero-shot']:.1f} with no tuning, {area['Names']:.1f} with plain tuned names and {area['SVFT']:.1f} with SVFT, out of a possible 100. The largest area of any method is {area.max():.1f}.",
    main,
)

# %% [markdown]
# Stability can be had for nothing. Add a large constant to the score of every {term}`target`, and no {term}`open name` will ever win. But then no image of an open class will be named rightly either. So the accuracy on the targets and the accuracy on the open classes say little about a method when they are measured at only one such constant.
#
# This page subtracts a {term}`margin` from the targets' scores, and varies that margin from so low that the targets always win to so high that they never do. Each method then traces a curve, its *frontier*, of the accuracy on the targets against the accuracy on the open classes. Both accuracies are measured among all names. One method is better than another only if its curve lies above the other's. The *area* under the curve sums up the curve in one number, which no margin can change.

# %% tags=["figure"] mystnb={"figure": {"caption": "Each method's frontier, for CLIP ViT-B/16 on the suite's seven datasets. To average over the sets of targets, we match the points at which each set keeps the same fraction of its closed accuracy (Acc-C). A curve is better if it is higher and further to the right."}, "image": {"alt": "Accuracy on the open classes against accuracy on the targets, with a curve for each of six methods."}}
points = means(frontiers(page.only(main, drawn)), ["method", "point"]).reset_index()
labels = "Accuracy on the targets (%)", "Accuracy on the open classes (%)"
page.plot(plots.lines(points, "acc_universe", "acc_open", *labels))

# %% [markdown]
# In the table, {term}`capture` is measured with no margin. The last column compares the methods when their targets are equally well protected. It is the least capture at which the targets lose no more than five points of accuracy to the open names, with the margin chosen in hindsight on the test images. *Prototype* and *Gated* are [this book's own methods](which_method.ipynb), which were designed on these datasets, and the others have [a page of definitions](baselines.ipynb). Every trained method has the short training of [the searched step](settings.ipynb). That can understate SVFT, as the areas by both recipes on [the page on birds](curves_fine_grained.ipynb) show.

# %% tags=["remove-input"]
caption = "Each method's frontier, summed up."
page.table(rows, caption, ["acc_c", "capture", "area", "capture_at_drop"])
page.differences(main, "SVFT", ["area"])
text = "At the searched step, SVFT's large gain in stability is mostly what a margin would give. Its area is only a little larger than zero-shot's, and it is smaller than that of plain tuned names, which never see an open name. But where the targets may lose only five points, SVFT captures less than either of them."
order = [0 < area["SVFT"] - area["Zero-shot"] < 5, area["SVFT"] < area["Names"]]
least = means(main).capture_at_drop
page.remark(text, lambda: [*order, *(least["SVFT"] < least[["Zero-shot", "Names"]])])

# %% [markdown]
# text: guarantee

# %% tags=["remove-input"]
if len(drops):
    drops = labelled(drops, every)
    drops["promise"] = drops.confident.map({False: "On average", True: "With confidence"})
    titles = {"measured": "Mean drop", "over": "Over it (%)", "expected": "Theory allows (%)"}
    table = means(drops, ["model", "method", "promise"])[list(titles)].rename(columns=titles)
    caption = f"The measured drop where {given.max_drop:g} points were promised, over {given.splits} random splits of each set of targets. The column 'Over it' is the percentage of trials whose drop was larger than promised. The second promise has a confidence of {given.confidence:g}. {source(drops)}"
    page.show(table.reset_index(names=["Model", "Method", "Promise"]), caption)
    page.say(
        "The mean drop can lie below the promise, because an image with a low lead is often wrong among the targets anyway. With a hundred test images, a measured drop is uncertain by about two points, and that noise makes some further trials seem to break the promise. "
        "So the last column gives the share of trials whose measured drop would exceed the promised one even if the theory were exact."
    )
if len(crossed):
    page.say(
        "A trained method cannot leave out one image at a time, since each left-out image would need a fit of its own. So the labelled images are divided into four parts, called folds, and the leads of each fold come from a fit to the other three."
    )
    caption = f"Trained methods whose margins promised a drop of {given.max_drop:g} points on average, measured on the datasets' own test images."
    page.table(crossed, caption, ["acc_c", "acc_universe", "drop", "capture"])
page.credits()
