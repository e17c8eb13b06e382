# %% [markdown]
# # Table 1: Which way of tuning keeps CLIP open?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.fitting import BY_PAPER, TABLE_1, read
from vocablab.fitting.experiments import EACH, ONE, table_1

given = read(globals())
rows = table_1(given, TABLE_1)

# %% tags=["remove-input"]
import numpy as np

from vocablab.showing import LABELS, Page, first, means, plots, quoted

page, table_1, best = Page(given, "table_openness"), quoted("Table 1"), "Names + orth (U)"
main = first(rows, "protocol", "recipe")
mean, metrics = means(main), ["acc_c", "acc_e", "acc_s"]
page.answer(
    f"the paper's best method, {best}, trained by the {main.recipe.iloc[0].lower()}, has a stability (Acc-S) of {mean.acc_s[best]:.1f}% and an extensibility (Acc-E) of {mean.acc_e[best]:.1f}% when a model is tuned for each group. "
    f"With no tuning, stability is {mean.acc_s['Zero-shot']:.1f}% and extensibility is {mean.acc_e['Zero-shot']:.1f}%.",
    main,
)

# %% [markdown]
# text: protocols

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on CIFAR-100, with a model for each of the 20 groups: each method's change from zero-shot, in points. Bars are 95% intervals over the groups."}, "image": {"alt": "For five tuned methods, the change from zero-shot in closed accuracy, extensibility, stability and capture, beside the paper's figures."}}
each = rows[rows.protocol == EACH]
page.plot(plots.differences(each, "Zero-shot", [*metrics, "capture"], table_1))

# %% tags=["remove-input"]
caption = "The lower half of Table 1 with a model for each group, in percent."
page.table(each, caption, [*metrics, "capture"], quoted=table_1)
groups = round(main.vocabulary.iloc[0] / main.targets.iloc[0])
share = np.mean(1 / np.arange(1, groups + 1))
page.say(
    f"Under this protocol, Acc-E can hardly rise. It averages over the images of every group that has joined, so with {groups} groups the targets' images carry only {share:.0%} of its weight. "
    f"Tuning the targets' names does not help to tell the other classes apart. Even a method that classified every image of a target correctly would gain at most {share * (100 - main[main.method == 'Zero-shot'].acc_universe.mean()):.1f} points of Acc-E from those images."
)
if len(one := rows[rows.protocol == ONE]):
    page.say("## One model for all")
    caption = "The lower half of Table 1 with one model for all classes, in percent."
    page.table(one, caption, [*metrics, "capture"], quoted=table_1)
    tuned = means(rows[rows.method.isin(TABLE_1)], ["protocol", "recipe", "dataset", "method"])
    below = (table_1 - tuned[metrics]).dropna().groupby(["protocol", "recipe"]).mean()[metrics]
    page.say("## Which protocol gives the paper's numbers?")
    caption = "How far our figures lie below the paper's, in points, as a mean over the five tuned methods."
    page.show(below.rename(columns=LABELS).reset_index(names=["Protocol", "Recipe"]), caption)
    text = "Neither protocol reproduces all of the paper's numbers. With the paper's recipe, tuning a model for each group comes nearer to the paper's Acc-S, and tuning one model for all classes comes nearer to the paper's Acc-E. On average, both protocols stay below the paper on all three metrics."
    lead = below[below.index.isin([BY_PAPER], "recipe")].droplevel("recipe")
    page.remark(text, lambda: [lead.min().min() > 0, list(lead.idxmin()[1:]) == [ONE, EACH]])
page.verdicts(rows)
page.credits()
