# %% [markdown]
# # What moves the half size?

# %% tags=["parameters"]
# shared: preset backbone dataset vocabulary names seed data device workers scheduler results refit export

# %% tags=["fits"]
import pandas as pd

from vocablab.fitting import laws, read
from vocablab.fitting.fits import Outside

given = read(globals(), **laws.USUAL, paper={"dataset": "cifar100"})
rows = laws.table(given, laws.variations, laws.lists(given), seed=given.seed)
if given.whole:  # `data.noun` is from WordNet 3.0
    kin = laws.table(given, laws.forgiven, laws.lists(given), wordnet=Outside("wordnet/data.noun"))
    rows = pd.concat([rows, kin.assign(change="Related names forgiven")], ignore_index=True)
prompts, cures = laws.with_templates(given), laws.with_cures(given)

# %% tags=["remove-input"]
import numpy as np

from vocablab.showing import Page, law_plots, source_of_curves

page, PAIR = Page(given, "law_causes"), ["model", "dataset"]
changed = []
for curves in (part for part in (rows, prompts) if len(part)):
    is_usual = curves.change == curves.change[0]
    before = curves[is_usual].set_index(PAIR).half_size.rename("before")
    changed.append(curves[~is_usual].join(before, on=PAIR).eval("ratio = half_size / before"))
changed = pd.concat(changed, ignore_index=True)
changed, usual = changed[np.isfinite(changed.ratio)], rows[rows.change == "As it is"]
ratio = changed.groupby("change", sort=False).ratio.median()
page.answer(
    f"the half size runs from {laws.rounded(usual.half_size.min())} to {laws.rounded(usual.half_size.max(), usual.names.max()).strip('*')} names. "
    f"Changing the open names, the targets or the prompt multiplies the half size by a median factor of between {ratio.min():.2g} and {ratio.max():.2g}, depending on the change.",
    usual,
)

# %% [markdown]
# The {term}`half size` is the number of {term}`open names <open name>` that leaves a classifier half of its right answers. This page starts from [the zero-shot curves among WordNet's nouns](scaling_law.ipynb), and changes one thing at a time. A half size with a star is larger than the number of open names that were tested, so it is an extrapolation.
#
# ## The model

# %% tags=["remove-input"]
usual = usual.assign(cell=laws.constants(usual))
shown = usual.pivot_table("cell", "dataset", "model", "first", sort=False)
caption = "The half size of each model on each dataset, with the exponent in brackets."
page.show(shown.reset_index(names="Images"), f"{caption} {source_of_curves(usual)}")

# %% [markdown]
# ## The names, the targets and the prompt
#
# - **Nearer and farther names.** The open names are ranked by their highest cosine with any target's name. The list is then cut into a nearer half and a farther half, and each half is tested alone.
# - **A few targets at a time.** The classes are divided into small sets. Each set in turn serves as the targets, and the sets' curves are averaged.
# - **Related names forgiven.** A name that takes an image is not always a mistake, as when "oak" takes the images of "oak tree". Here an open name is not allowed to take an image if WordNet lists that name as a synonym of the image's class, as a kind of that class, or as a broader term for it. Every sense of a word counts. If a class is not in WordNet, any open name can still take its images.
# - **Other prompts.** The usual prompt is replaced by the bare name "{}", by two other prompts, and by the *ensemble*, which is the mean embedding of all four prompts. Each prompt needs every name to be encoded anew, so these rows use only CLIP and about 1,000 open names. Any half size above that number rests on extrapolation.

# %% tags=["figure"] mystnb={"figure": {"caption": "The factor by which each change multiplies the half size. Each mark is one model on one dataset of the suite. To the right of the line, the classifier withstands more open names than it did before the change."}, "image": {"alt": "The factor by which each change multiplies the half size, on a logarithmic axis."}}
page.plot(law_plots.factors(changed))

# %% tags=["remove-input"]
lead = pd.concat([rows, prompts]).query("model == @rows.model[0] and dataset == @rows.dataset[0]")
shown = lead[["change", "names", "acc_c", "last"]]
shown = shown.set_axis(["Change", "Open names", "Acc-C", "Among all names"], axis=1)
shown["Half size (exponent)"] = laws.constants(lead)
shown["Median factor"] = lead.change.map(ratio)
caption = f"The effect of each change for {rows.model[0]} on {rows.dataset[0]}, with accuracies in percent. The last column covers all the models and datasets in the figure: it is the median factor by which that change multiplies the half size."
page.show(shown, caption, decimals={"Median factor": 2})

# %% [markdown]
# ## The cures
#
# Does tuning change the law? [Direct SVFT](../book/svft.md#direct-svft) and [the gated classifier](which_method.ipynb) are each fitted twice on [the suite's sets of targets](settings.ipynb#the-suite). In one fit, WordNet's nouns are in the vocabulary during tuning. In the other, the method has *never met* those nouns, and the only open names during tuning are the dataset's other classes. The scaling-law paper lists this second case as its first limitation.
#
# A classifier can reach any half size simply by raising the targets' scores, at the cost of giving a target's name to more images of other classes. So every classifier, zero-shot included, gets the {term}`margin` at which its {term}`capture` is 1% or 5%. That margin is set in hindsight, on up to 1,000 test images of the dataset's other classes.

# %% tags=["remove-input"]
cures["method"] += np.where(cures.met | (cures.method == "Zero-shot"), "", ", never met")
cures = cures.sort_values("method", kind="stable")
cured = cures.pivot_table("last", "method", "capture").rename(columns="At a capture of {}%".format)
cured.insert(0, "Acc-C", cures.groupby("method").acc_c.mean())
about = f"Means over {len(cures.groupby(['dataset', 'target']))} sets of targets, with up to 16 shots a class and seed {given.seed}. {source_of_curves(cures)}"
caption = "Accuracy among the targets alone, and among all names at each capture, in percent."
page.show(cured.reset_index(names="Method"), f"{caption} {about}")
text = "At equal capture, both methods beat zero-shot among the open names that they were tuned with. Among open names that the methods have never met, direct SVFT falls below zero-shot, and the gated classifier keeps most of its gain over zero-shot."
gain = (cured - cured.loc["Zero-shot"]).iloc[:, 1:].T
signs = "`Direct SVFT` > 0 > `Direct SVFT, never met` and `Gated, never met` > Gated / 2 > 0"
page.remark(text, lambda: gain.eval(signs))
sets = cures[cures.capture == 1].groupby(["dataset", "method"])
mean = sets.agg(names=("names", "first"), accuracy=("accuracy", lambda a: [*np.mean([*a], 0)]))
mean = laws.with_law(mean)
shown = pd.Series(laws.constants(mean), mean.index).unstack()
caption = "The half size of each method at a capture of 1%, with the exponent in brackets. Both are fitted to the mean curve over a dataset's sets of targets."
page.show(shown.reset_index(names="Images"), f"{caption} {about}")
page.credits(*rows.dataset, *rows.list)
