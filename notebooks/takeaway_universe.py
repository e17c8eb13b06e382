# %% [markdown]
# # Takeaway 1: Does it help to train against every name?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.fitting import read
from vocablab.fitting.experiments import table_1

given = read(globals())
rows = table_1(given, ["CoOp", "CoOp (U)", "Names", "Names (U)"])

# %% tags=["remove-input"]
from vocablab.showing import Page, curves, first, means, plots, quoted

page, main = Page(given, "takeaway_universe"), first(rows, "protocol", "recipe")
mean = means(main)
page.answer(
    f"tuning a group's names against all names, and not against each other alone, takes their stability (Acc-S) from {mean.acc_s['Names']:.1f}% to {mean.acc_s['Names (U)']:.1f}%. "
    f"It takes their extensibility (Acc-E) from {mean.acc_e['Names']:.1f}% to {mean.acc_e['Names (U)']:.1f}%. Both results come from tuning a model for each group with the {main.recipe.iloc[0].lower()}.",
    main,
)

# %% [markdown]
# The scaling-law paper's [first takeaway](../book/svft.md#two-lessons-for-tuning) is to put the whole {term}`universe` of names into the training loss, and not only the {term}`targets <target>`. That needs no further images. This page tries it for *Names*, which tunes the targets' names, and for *CoOp*, which tunes the words "a photo of a" that all names share. *(U)* marks training against the universe.
#
# The fits are those of [Table 1](table_openness.ipynb), whose page explains the two protocols (a model for each group, or one model for all classes) and the two recipes (the paper's training settings, or a short training at a step size that we searched for). A claim needs to hold under only one of the protocols.

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on CIFAR-100, with a model for each of the 20 groups, by the paper's recipe. Stability counts the targets' images, and extensibility also counts those of the classes that join."}, "image": {"alt": "Stability and extensibility against the number of names, for tuned names and a tuned context, each trained against the targets or against all names."}}
page.plot(plots.lines(curves(main), "names", "accuracy", "Names in the vocabulary", panel="curve"))

# %% [markdown]
# When only one group has labelled images, no training image has an open name as its right answer, so training against the universe only ever teaches the targets to beat the open names. The last column of the table shows the result. {term}`Capture` is the share of the other classes' images that get a target's name.

# %% tags=["remove-input"]
caption = "Training against the targets and against the universe, in percent."
page.table(rows, caption, quoted=quoted("Table 1"))
change = means(first(rows, "recipe"), ["method", "protocol"]).loc
each, one = ((change["Names (U)"] - change["Names"]).iloc[place] for place in (0, -1))
text = "So the stability that *Names (U)* gains over *Names* has a price when a model is tuned for each group: capture rises, and extensibility falls. With one model for all classes, every name is the right answer for some training images, and both stability and extensibility rise."
page.remark(text, lambda: [min(each.acc_s, each.capture, -each.acc_e, one.acc_s, one.acc_e) > 0])
page.verdicts(rows)
page.credits()
