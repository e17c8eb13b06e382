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
from vocablab.showing import Page, curves, first, means, plots

page, main = Page(given, "ablation_selector"), first(rows, "recipe")
mean = means(main).acc_s
page.answer(
    f"SVFT's stability (Acc-S) with the {main.recipe.iloc[0].lower()} is {mean['Greedy']:.1f}% when it is tuned against greedily chosen names. "
    f"It is {mean['Random']:.1f}% against random names, {mean['Bi-search']:.1f}% against those of bi-search, and {mean['Full']:.1f}% against all names.",
    main,
)

# %% [markdown]
# text: selectors

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on Birds-525, by the paper's recipe. Each curve is a mean over five sets of targets."}, "image": {"alt": "Stability and extensibility against the number of names, for five ways of choosing names."}}
shown = curves(main)
page.plot(plots.lines(shown, "names", "accuracy", "Names in the vocabulary", panel="curve"))

# %% tags=["remove-input"]
page.table(rows, "SVFT with each way of choosing names, in percent.")
lead = means(main).loc["Greedy"] - means(main)
text = "By the paper's recipe, greedy choice is more stable than random choice, by under a point. The other selectors are as stable as greedy choice, and all are so near to 100% that this task can hardly tell them apart. Bi-search and Full are within half a point of 100%, so no selector could have beaten them by much, and the verdict below is only weak evidence against the claim. The selectors differ more in extensibility: greedy choice keeps more of it than tuning every name, and random choice keeps the most."
stable = [*(lead.acc_s.drop("Random").abs() < 0.1), 0 < lead.acc_s["Random"] < 1]
stable += list(mean[["Bi-search", "Full"]] > 99.5)
page.remark(text, lambda: [*stable, lead.acc_e["Full"] > 0, lead.acc_e.idxmin() == "Random"])
page.table(with_orth, "The paper's four selectors with the orthogonality term, in percent.")
page.verdicts(rows)
page.credits()
