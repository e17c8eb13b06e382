# %% [markdown]
# # GTMA’s Fig. 2: Does it lead at every number of shots?

# %% tags=["parameters"]
shots = None  # a list of numbers of shots
# shared: preset backbone dataset side concepts seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import both, fit, read
from vocablab.fitting.experiments import FEW_SHOT, at_shots, with_growth

usual = {"counts": [1, 2, 4, 8, 16], "side": 1000, "concepts": None}
smoke = {"counts": [1, 2], "side": 2}
given = read(globals() | {"shots": None, "counts": shots}, **usual, smoke=smoke)
tasks = at_shots(suite.halves(given), sorted(given.counts))
rows = with_growth(fit(given, tasks, both(given, FEW_SHOT)))

# %% tags=["remove-input"]
from vocablab.fitting.experiments import searched_step
from vocablab.showing import LABELS, Page, first, plots, searched

page, main = Page(given, "curves_gtma_shots"), first(rows, "recipe")
mean = main.groupby(["shots", "method"]).ood.mean().unstack()
few, many = mean.iloc[0], mean.iloc[-1]
page.answer(
    f"going from {few.name} to {many.name} labelled images a class takes the accuracy on the classes that untuned CLIP recognises worst from {few['GTMA, literal']:.1f}% to {many['GTMA, literal']:.1f}% with GTMA's literal reading and the {main.recipe.iloc[0].lower()}. "
    f"With the baseline FSNL, that accuracy goes from {few['FSNL']:.1f}% to {many['FSNL']:.1f}%, and the untuned model has {few['Zero-shot']:.1f}%.",
    main,
)

# %% [markdown]
# The GTMA paper's Fig. 2 shows accuracy growing with the {term}`shots <shot>`, which are the labelled images of each class, and shows GTMA ahead throughout. The classes here are those of [the page on its Table 1](table_gtma_few_shot.ipynb), which explains GTMA's two readings. So are the methods, except that CoCoOp and the nearest mean are left out. The half of each dataset's classes with the lowest zero-shot accuracy stands for the unfamiliar, or out-of-distribution, classes. *OOD* is the accuracy on those classes among their own names, and *Open* is the accuracy on all images among all names.
#
# Every method keeps [the step size](settings.ipynb#gtma) that was searched for it at eight shots. The figure shows GTMA at that step size, and the tables also show it at the paper's step size. The baselines have their searched step sizes even in the rows marked *Paper's recipe*.

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on DTD, EuroSAT, Flowers, Pets and Cars, with every method at its searched step. Each point is a mean over the five datasets."}, "image": {"alt": "OOD accuracy and accuracy among all names against the number of shots, for each method."}}
long = searched(rows).melt(["method", "shots"], ["ood", "open"]).replace({"variable": LABELS})
page.plot(plots.lines(long, "shots", "value", "Shots for each class", panel="variable", log=True))

# %% tags=["remove-input"]
page.say(searched_step(given, tasks[0]))
for metric in ("ood", "open"):
    table = rows.pivot_table(metric, ["recipe", "method"], "shots", sort=False)
    table = table.add_prefix("Shots: ")
    table = table.reset_index().rename(columns=str.capitalize).drop_duplicates(["Method", *table])
    page.show(table, f"{LABELS[metric]} accuracy at each number of shots, as a mean over datasets.")
opened = searched(rows).pivot_table("open", "method", "shots", dropna=False)
text = "GTMA does best against the baselines when there are very few images. When it starts from the name and uses the searched step, its mean Open accuracy with one shot is above that of all three baselines. With 16 shots, all three baselines are ahead of it."
lead = opened.loc["GTMA, from the name"] - opened.loc[["CoOp", "CLIP-Adapter", "FSNL"]]
page.remark(text, lambda: [*(lead[1] > 0), *(lead[16] < 0)])
page.own(rows, ["ood", "open"])
page.verdicts(rows)
page.credits()
