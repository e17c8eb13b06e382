# %% [markdown]
# # GTMA’s Table 3: Which parts of GTMA matter?

# %% tags=["parameters"]
# shared: preset backbone dataset side concepts shots seed seeds methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import BY_SEARCH, GTMA_PARTS, both, fit, measured, read, tuned
from vocablab.fitting.experiments import anchor_cosines, searched_step
from vocablab.rivals.gtma_readings import LITERAL
from vocabscale import gtma

given = read(globals(), side=1000, concepts=None, smoke={"side": 2})
tasks = suite.halves(given)
strong = {("Regulariser as in the paper", BY_SEARCH): tuned(gtma, {"lam": 0.1}, **LITERAL)}
rows = fit(given, tasks, both(given, GTMA_PARTS) | strong)
if given.published:
    cosines = measured(given, anchor_cosines, dataset=tasks[2].dataset, count=32).cosine

# %% tags=["remove-input"]
from vocablab.showing import Page, first, listed, means, plots, quoted

page, main = Page(given, "ablation_gtma"), first(rows, "recipe")
mean, papers = means(main).open, quoted("GTMA Table 3")
removed = listed(f"{mean[name]:.1f}% with {name.lower()}" for name in list(GTMA_PARTS)[1:])
page.answer(
    f"GTMA's literal reading, with the {main.recipe.iloc[0].lower()}, has an accuracy of {mean['GTMA, literal']:.1f}% among all names. It has {removed}.",
    main,
)

# %% [markdown]
# text: gtma_parts

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on DTD, EuroSAT, Flowers, Pets and Cars: the change in accuracy when one part of GTMA is removed, in points. Bars are 95% intervals over the five datasets, and the paper's figures are means over the three datasets that it reports."}, "image": {"alt": "How much accuracy changes when each of four parts of GTMA is removed, beside the paper's figures."}}
page.plot(plots.differences(rows, "GTMA, literal", ["ood", "open"], papers))

# %% tags=["remove-input"]
page.say(
    f"{searched_step(given, tasks[0])} The last row of the next table uses the searched step size, but keeps the paper's weight for the regulariser."
)
caption = "GTMA with one part removed, as means over the datasets at both step sizes, in percent."
page.table(rows.sort_values("recipe", kind="stable"), caption, ["ood", "open"])
caption = f"Table 3 of the GTMA paper on each dataset, in percent. GTMA's setting: {main.recipe.iloc[0].lower()}."
page.table(main, caption, ["open"], by=["dataset", "method"], quoted=papers)
if given.published:
    page.say(
        "The paper does not give the two weight matrices of the attention that purifies an anchor, so we use the identity matrix for both. The attention then gives almost the same weight to every patch of the image. "
        f"On {len(cosines)} photos of Flowers, our purified anchor has a mean cosine of {cosines.mean():.3f} with the plain mean of the patches. "
        "So the row without purification tests our choice of matrices, and cannot test the authors' choice."
    )
by_recipe = means(rows, ["method", "recipe"]).loc
change = by_recipe["GTMA, literal"] - by_recipe["No purification"]
text = "Read the verdict on purification with care. Without purification, the unfamiliar classes are told apart better among their own names. So its gain among all names comes from a better balance between the scores of the pseudo-words and the scores of the seen classes' real names. That gain is gone once each variant has its own searched step."
page.remark(text, lambda: [change.ood.max() < 0, change.open.iloc[0] > 5, change.open.iloc[-1] < 1])
page.verdicts(rows)
page.credits()
