# %% [markdown]
# # Fig. 5: Does the greedy choice of names matter?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import SELECTORS, both, read, tables, tuned
from vocablab.rivals.select_variants import top_scores
from vocabscale import svft

given = read(globals())
tasks = suite.main(given, names=["birds525"])
selectors = {name: tuned(svft, **options) for name, options in SELECTORS.items()}
selectors["Top scores"] = tuned(svft, selector=top_scores)
orthogonal = {name: tuned(svft, lam=1, **options) for name, options in SELECTORS.items()}
rows, with_orth = tables(given, (tasks, both(given, selectors)), (tasks, both(given, orthogonal)))

# %% tags=["remove-input"]
from vocablab.showing import Page, curves, first, means, plots, searched

page, main = Page(given, "ablation_selector"), first(searched(rows))
mean = means(main).acc_s
page.answer(
    f"SVFT's stability (Acc-S) at the searched step is {mean['Greedy']:.1f}% when it is tuned against greedily chosen names. "
    f"It is {mean['Random']:.1f}% against random names, {mean['Bi-search']:.1f}% against those of bi-search, and {mean['Full']:.1f}% against all names.",
    main,
)

# %% [markdown]
# In each epoch, [SVFT](../book/svft.md) picks $K$ {term}`open names <open name>` for each class. It picks one at a time, always the name that raises the loss most. The paper's Fig. 5 finds this *greedy* choice better than three others.
#
# - *Random* draws the $K$ names at random.
# - *Bi-search* is the double greedy algorithm of Buchbinder et al. (2015). It has no limit on the size of a set, and would take every name. So we subtract a price from its objective for each name that it keeps, and use the lowest price at which the algorithm keeps $K$ names or fewer.
# - *Full* takes every name.
# - *Top scores*, which the paper does not try, takes the $K$ names that score highest.
#
# The task is that of [Fig. 4](curves_fine_grained.ipynb): 25 birds among 525. Tuning every name is slow, so this page takes only two of that task's sets of targets. All these ways of choosing names, or *selectors*, share SVFT's [searched step](settings.ipynb), the step size that the book's own search chose, and [none has been run by the paper's recipe](../book/running.md#what-has-not-been-run). [The page on other models](across_models.ipynb) compares the selectors on SigLIP, over seven datasets.

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on Birds-525, at the searched step. Each curve is a mean over two sets of targets."}, "image": {"alt": "Stability and extensibility against the number of names, for four ways of choosing names."}}
shown = curves(main)
page.plot(plots.lines(shown, "names", "accuracy", "Names in the vocabulary", panel="curve"))

# %% tags=["remove-input"]
page.table(rows, "SVFT with each way of choosing names, in percent.")
page.own(rows)
lead = means(main).loc["Greedy"] - means(main)
text = "At the searched step, greedy choice beats only random choice in stability. The other selectors are as stable, and all are so near to 100% that this task can hardly tell them apart. Greedy choice does keep more extensibility than tuning every name."
level = lead.acc_s.drop("Random").abs().max() < 0.1 and mean.min() > 98
page.remark(text, lambda: [level, lead.acc_s["Random"] > 0, lead.acc_e["Full"] > 0])
page.table(with_orth, "The same selectors with the orthogonality term, in percent.")
page.verdicts(rows)
page.credits()
