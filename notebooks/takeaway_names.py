# %% [markdown]
# # Takeaway 2: Is it better to tune the names or the context?

# %% tags=["parameters"]
lambdas = None  # a list of weights for the orthogonality term
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import BY_SEARCH, TABLE_1, by, fit, read, tuned
from vocablab.fitting.experiments import EACH, table_1
from vocablab.rivals.names import tune_names

given = read(globals(), lambdas=[1.0, 10.0, 100.0])
rows = table_1(given, TABLE_1)
weights = {f"λ = {lam:g}": tuned(tune_names, universe=True, lam=lam) for lam in [0, *given.lambdas]}
sweep = fit(given, suite.main(given, names=["cifar100"], reserving=False), by(BY_SEARCH, weights))

# %% tags=["remove-input"]
from vocablab.showing import OPENNESS, Page, first, means, plots, quoted

page, main = Page(given, "takeaway_names"), first(rows, "protocol", "recipe")
mean = means(main)
page.answer(
    f"when a model for each group is trained against all names with the {main.recipe.iloc[0].lower()}, tuned names have an extensibility (Acc-E) of {mean.acc_e['Names (U)']:.1f}% and a tuned context (the words that all prompts share) has {mean.acc_e['CoOp (U)']:.1f}%. "
    f"With the orthogonality term, which pushes the targets' names away from the others, tuned names have {mean.acc_e['Names + orth (U)']:.1f}%.",
    main,
)

# %% [markdown]
# The {term}`context` is the words that all prompts share. Tuning it, as *CoOp* does, moves the embedding of every name, including the names that have no training images. The scaling-law paper's [second takeaway](../book/svft.md#two-lessons-for-tuning) is therefore to tune the targets' names alone (*Names*), and to push them away from the open names with an {term}`orthogonality` term (*+ orth*). *(U)* marks training against all names.
#
# The fits are those of [Table 1](table_openness.ipynb), whose page explains the two protocols (a model for each group, or one model for all classes) and the two recipes (the paper's training settings, or a short training at a step size that we searched for).

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on CIFAR-100, with a model for each of the 20 groups: each method's change from Names (U), in points. Bars are 95% intervals over the groups."}, "image": {"alt": "How a tuned context, and names with the orthogonality term, differ from plain tuned names."}}
against_all = page.only(rows, ["CoOp (U)", "Names (U)", "Names + orth (U)"])
each = against_all[against_all.protocol == EACH]
page.plot(plots.differences(each, "Names (U)", OPENNESS, quoted("Table 1")))

# %% [markdown]
# The last column below is the accuracy of the open classes among their own names. With a model for each group, only a method that moves the open names can change it.

# %% tags=["remove-input"]
caption = "A tuned context and tuned names, all trained against the universe, in percent."
shown = page.only(rows, ["Zero-shot", *against_all.method])
page.table(shown, caption, [*OPENNESS, "acc_new"], quoted=quoted("Table 1"))
lead = means(first(rows, "recipe"), ["method", "protocol"]).loc
lead = lead["Names (U)"] - lead["CoOp (U)"]
text = "The size of the names' lead in Acc-E depends on the protocol. With a model for each group and the paper's recipe, a context that is trained against all names learns to give the targets' names to most images, so its extensibility collapses. The paper's CoOp (U) shows no such collapse, so our lead agrees with the paper's only in its direction. With one model for all classes and the same recipe, the names lead by under two points, which is far less than the paper reports."
page.remark(text, lambda: [mean.capture["CoOp (U)"] > 50, 0 < lead.acc_e.iloc[-1] < 2])

# %% [markdown]
# ## Does a larger orthogonality weight help?
#
# The paper gives the orthogonality term the weight $\lambda = 1$ in the loss. To be sure of seeing an effect if there is one, the next table also tries far larger weights. None of the book's settings was chosen from these results. The last column is the area under [the frontier](frontier.ipynb), the curve of accuracy on the targets against accuracy on the open classes as the {term}`margin` moves. A larger area is a gain that a margin alone could not give.

# %% tags=["remove-input"]
caption = "Names (U) at the searched step, with a model for each group, at several weights of the orthogonality term."
page.table(sweep, caption, [*OPENNESS, "area"])
change = means(sweep) - means(sweep).iloc[0]
text = "A larger weight lowers capture and stability together, as a margin would. No weight adds as much as a tenth of a point to the area under the frontier."
page.remark(text, lambda: [*(change.iloc[-1][["capture", "acc_s"]] < 0), change.area.max() < 0.1])
page.verdicts(rows)
page.credits()
