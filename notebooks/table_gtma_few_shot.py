# %% [markdown]
# # GTMA’s Table 1: Do pseudo-words beat other few-shot methods?

# %% tags=["parameters"]
# shared: preset backbone dataset side concepts shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
import pandas as pd

from vocablab.data import splits, suite
from vocablab.fitting import BY_PAPER, BY_SEARCH, both, by, named, read, tables
from vocablab.fitting.experiments import FEW_SHOT, searched_step

given = read(globals(), side=1000, concepts=None, smoke={"side": 2, "shots": 2})
tasks = suite.halves(given)
# CoCoOp encodes every name anew for every image, so a variation leaves it out.
cocoop = by(BY_PAPER, named("CoCoOp")) if given.judged else {}
rows, control = tables(
    given,
    (tasks, both(given, FEW_SHOT | cocoop | named("Nearest mean"))),
    (list(map(splits.nonsense, tasks)), by(BY_SEARCH, named("Zero-shot", "CLIP-Adapter"))),
)

# %% tags=["remove-input"]
from vocablab.showing import Page, first, means, note, plots, quoted, searched

page, main, literal = Page(given, "table_gtma_few_shot"), first(rows, "recipe"), "GTMA, literal"
mean, metrics = means(main).open, ["ood", "sc", "open"]
rivals = mean[["CoOp", "CLIP-Adapter", "FSNL", *cocoop]]
page.answer(
    f"GTMA's accuracy among all names, with the {main.recipe.iloc[0].lower()}, is {mean[literal]:.1f}% when its pseudo-word starts from a network's guess, and {mean['GTMA, from the name']:.1f}% when the pseudo-word starts from the class's name. "
    f"The few-shot baselines, at step sizes that suit them, have {rivals.min():.1f}% to {rivals.max():.1f}%, and the untuned model has {mean['Zero-shot']:.1f}%.",
    main,
)

# %% [markdown]
# text: gtma_benchmark

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on DTD, EuroSAT, Flowers, Pets and Cars: each few-shot method's change from zero-shot, in points. Bars are 95% intervals over the five datasets."}, "image": {"alt": "For each few-shot method, the change from zero-shot in OOD accuracy and in accuracy among all names."}}
page.plot(plots.differences(rows, "Zero-shot", ["ood", "open"]))

# %% tags=["remove-input"]
page.say(searched_step(given, tasks[0]))
page.table(rows, "The few-shot methods as means over the datasets, in percent.", metrics)
gtma = means(rows[rows.method.str.startswith("GTMA")], ["method", "recipe"])
ours, nearest = mean.filter(like="GTMA"), means(rows).loc["Nearest mean"]
text = "In both readings and at both step sizes, GTMA's mean accuracy among all names is below that of each of the four baselines. At the paper's step size, that accuracy is also below the untuned model's. On the OOD classes among their own names, *Nearest mean* beats GTMA too."
below = [gtma.open.max() < rivals.min(), ours.max() < mean["Zero-shot"]]
page.remark(text, lambda: [*below, gtma.ood.max() < nearest.ood])
note(tuned=gtma.open.max(), gtma=ours.max(), rival=rivals.max(), plain=mean["Zero-shot"])

# %% [markdown]
# As we define the SC accuracy, a method that learns only the names of the OOD classes cannot change it, so GTMA's equals zero-shot's. In the paper, the SC accuracy differs between such methods, so the paper may measure it in another way, and this page cannot test whether the regulariser preserves it. The next table has each dataset. The paper's figures are for OpenCLIP's ViT-B/16 and for the paper's own split of the classes, and [our copies of the datasets](../book/credits.md#data) differ from the usual ones. So compare how the methods rank, and not the accuracies themselves.

# %% tags=["remove-input"]
papers, each = quoted("GTMA Table 1"), main.sort_values("dataset", kind="stable")
caption = f"Table 1 of the GTMA paper on each dataset, in percent. GTMA's setting: {main.recipe.iloc[0].lower()}."
page.table(each, caption, metrics, by=["dataset", "method"], quoted=papers)

# %% [markdown]
# ## With names that are surely unseen
#
# A class with a low zero-shot accuracy may still have been in CLIP's pre-training data. As a control, the OOD classes get made-up names, so that zero-shot is near chance. The literal reading never looks at the name, so its row is the same as its row at the searched step in the first table. CLIP-Adapter's step size was searched again for this case.

# %% tags=["remove-input"]
control = pd.concat([control.assign(recipe=BY_SEARCH), searched(rows[rows.method == literal])])
page.table(control, "The OOD classes with made-up names, at the searched step.", metrics)
text = "Here GTMA does what it is meant to do. It is far better than zero-shot on the OOD classes, and it has the best mean accuracy among all names, because CLIP-Adapter harms the seen classes. FSNL, the strongest baseline above, is not in this control."
lead = means(control).loc[literal] - means(control).drop(literal)
page.remark(text, lambda: [*(lead.open > 0), lead.ood["Zero-shot"] > 15, lead.sc.iloc[-1] > 0])
page.verdicts(rows)
page.credits()
