# %% [markdown]
# # Table 1: How much does CLIP lose with no tuning?

# %% tags=["parameters"]
backbone = None  # a list of backbones, from the smallest to the largest
files = None  # a list of embeddings files of other models
# shared: preset dataset groups targets seed seeds methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import named, read, tables
from vocabscale.backbones.models import CLIP, CLIP_B32

given = read(globals(), files=[], paper={"backbone": [CLIP_B32, CLIP]})
tasks = suite.main(given, [CLIP_B32, CLIP], ["cifar100"], reserving=False)
of_files = given.model_copy(update={"dataset": given.files, "changed": {"files"}})
rows, further = tables(
    given,
    (tasks, named("Zero-shot", "Prompt ensemble")),
    (suite.main(of_files, reserving=False) if given.files else [], named("Zero-shot")),
)

# %% tags=["remove-input"]
import pandas as pd

from vocablab.fitting import BY_PAPER
from vocablab.showing import Page, curves, means, plots, quote, quoted

page, untuned = Page(given, "table_backbones"), rows[rows.method == "Zero-shot"]
mean, last = means(untuned, "model"), untuned[untuned.model == untuned.model.iloc[-1]]
page.answer(
    f"accuracy with no tuning is {last.acc_c.mean():.1f}% when a group of classes competes only among its own names (Acc-C), and {last.acc_s.mean():.1f}% on average while the other groups' names join the vocabulary (Acc-S). "
    f"That is a loss of {last.lost.mean():.1f} points."
    + "".join(f" {quote(model)} loses {mean.lost[model]:.1f} points." for model in mean.index[:-1]),
    last,
)

# %% [markdown]
# The upper half of the scaling-law paper's Table 1 measures models with no tuning. The paper takes those figures from Ren et al. (2023), and this page follows their protocol. It uses all 10,000 test images of CIFAR-100, and each of the dataset's 20 groups of five classes serves as the {term}`targets <target>` in turn. The tables call one such choice of targets a *set*. {term}`Acc-C`, {term}`Acc-S` and {term}`Acc-E` are defined in [the chapter on the metrics](../book/metrics.md).
#
# *Zero-shot* puts each name into the one prompt "a photo of a {name}." The *prompt ensemble* averages a name's embeddings over the 18 prompts that CLIP's authors wrote for this dataset.

# %% tags=["figure"] mystnb={"figure": {"caption": "Both sizes of CLIP on CIFAR-100, with no tuning. Each curve is the exact mean over all orders of the groups, and over the 20 choices of targets."}, "image": {"alt": "Accuracy falls with the number of names for both models, and the larger model stays above the smaller."}}
shown = pd.concat([untuned.assign(method=untuned.model), page.only(rows, [])])
stable = curves(shown).query("curve == 'Stability'")
page.plot(plots.lines(stable, "names", "accuracy", "Names in the vocabulary"))

# %% tags=["remove-input"]
papers = {"Zero-shot": "CLIP", "Prompt ensemble": "PE"}
table_1 = quoted("Table 1")
both = pd.concat([rows, further.assign(model=further.dataset)]) if given.files else rows
labels = [f"{papers.get(r.method)} ({r.model.removeprefix('CLIP ')})" for r in both.itertuples()]
both = both.assign(paper=labels, shots=0)
caption = "The upper half of Table 1: accuracies with no tuning, in percent."
page.table(both, caption, ["acc_c", "acc_e", "acc_s", "lost"], quoted=table_1)
ours = means(both.assign(method=labels), ["dataset", "method"])[list(table_1)]
gaps = (ours - table_1).dropna().abs().max(axis=1).droplevel("dataset")
if len(gaps):
    page.say(
        f"With one prompt, none of our accuracies is more than {gaps.filter(like='CLIP').max():.1f} points from the paper's, and with the ensemble none is more than {gaps.filter(like='PE').max():.1f} points away. "
        "Small gaps are to be expected. Ren et al. sample three orders of the groups where we take all of them, and our image features are stored in 8 bits."
    )

# %% [markdown]
# To add a model of your own to the table, give its [embeddings file](../book/formats.md#the-embeddings-file) as the parameter `files`.

# %% tags=["remove-input"]
smaller = untuned[untuned.model != last.model.iloc[0]]
judged = pd.concat([last, smaller.assign(method="Zero-shot on the smaller model")])
page.verdicts(judged.assign(recipe=BY_PAPER))
page.credits()
