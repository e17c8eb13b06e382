# %% [markdown]
# # How closely does accuracy follow the law?

# %% tags=["parameters"]
model_name = None  # what the tables and figures are to call your model
data_name = None  # and your data
# shared: preset backbone dataset vocabulary names seed data device workers scheduler results refit export

# %% tags=["fits"]
import pandas as pd

from vocablab.data import suite
from vocablab.fitting import laws, read
from vocablab.fitting.forms import misfits

labels = {"model_name": None, "data_name": None}
given = read(globals(), **laws.USUAL, **labels, paper={"dataset": "cifar100"})
rows = laws.table(given, laws.bootstrapped, laws.with_ebird(given), seed=given.seed)
cases = {"Whole datasets of the suite": rows}
if given.published:
    untouched = laws.table(given, laws.bootstrapped, laws.untouched(given), seed=given.seed)
    cases["Untouched datasets"] = untouched
    cases["Sets of a few targets"] = laws.by_set(given, laws.curves, suite.ALL, lambda _: {})

# %% tags=["remove-input"]
import numpy as np

from vocablab.showing import Page, law_plots, lend, note, quote, source_of_curves
from vocablab.showing.export import write_csv

page, lead = Page(given, "scaling_law"), rows.iloc[0]
formula = lead.acc_c / (1 + (lead.names / lead.half_size) ** lead.exponent)
page.answer(
    f"accuracy falls from {lead.acc_c:.1f}% among {lead.targets} classes to {lead['last']:.1f}% when {lead.names:,} open names join them, where the formula gives {formula:.1f}%. "
    f"On all {len(rows)} of this page's curves, the formula misses the share of right answers that survive by at most {rows.gap.max():.1f} points.",
    rows[:1],
)
note(closed=lead.acc_c, last=lead["last"], formula=formula, size=int(lead.names), count=len(rows))
note(half=f"{lead.half_size:,.0f}", exponent=f"{lead.exponent:.2f}")
points = laws.points(rows)
if given.export:
    columns = ["model", "dataset", "list", "size", "accuracy", "half_size", "exponent"]
    write_csv(points[columns], given.export / "scaling_law-curve.csv")

# %% [markdown]
# [The law](../book/law.md) says that the share of right answers that survive $n$ random {term}`open names <open name>` is $1 / (1 + (n / h)^a)$. The constant $h$ is the {term}`half size`, and $a$ is the {term}`exponent`. On this page, all of a dataset's classes are the {term}`targets <target>`, and nothing is tuned. The open names are the nouns of the dictionary WordNet that name ImageNet-21k's classes. The dataset Birds is also tested with a second list of open names, the species in eBird, which is a list of the world's birds.
#
# An open name always has the prompt "a photo of a {name}." On CLIP, the classes of DTD, EuroSAT, Flowers and Pets have the prompts that are customary for those datasets, such as "a centered satellite photo of {name}." Such a prompt suits the images better than the plain one, so it shields its classes from the open names.

# %% tags=["figure"] mystnb={"figure": {"caption": "The share of right answers that survive, against the number of open names. Each point of a curve is the exact mean over all ways of drawing that many open names from the list. The coloured curves are CLIP ViT-B/16, and the grey ones are SigLIP and SigLIP 2."}, "image": {"alt": "The share of right answers that survive falls with the number of open names, at a different place for each dataset."}}
page.plot(law_plots.falls(points))

# %% tags=["figure"] mystnb={"figure": {"caption": "The same curves, each rescaled by its own two constants. The line is the law."}, "image": {"alt": "After rescaling, the points of all curves lie close to one S-shaped line."}}
page.plot(law_plots.collapse(points))

# %% [markdown]
# ## The constants

# %% tags=["remove-input"]
table = rows[["model", "dataset", "list"]].set_axis(["Model", "Images", "Open names"], axis=1)
for title, column in {"Half size": "half_size", "Exponent": "exponent"}.items():
    table[title] = rows[column].astype(float)
    table[[f"{title} low", f"{title} high"]] = np.array(list(rows[f"{column}_ends"]), float)
table[["Acc-C", "Among all names"]] = rows[["acc_c", "last"]]
caption = "The law's two constants, with 95% intervals over 200 resamplings of the test images. A half size that is larger than the list of open names is an extrapolation. The last two columns are the accuracy in percent, first with no open names and then with all of them."
page.show(table, f"{caption} {source_of_curves(rows)}", decimals={"Half size": -2, "Exponent": 2})

# %% [markdown]
# For your own model, give this notebook an embeddings file or a folder of photos as `dataset`, your names as `vocabulary`, and a folder as `export`. The parameters `model_name` and `data_name` label the tables and figures. [`vocabscale forecast`](../book/commands.md#forecast) fits the law to an embeddings file in one command.
#
# ## Is it the right formula?
#
# Two free constants can fit many smooth curves, and the formula was picked by looking at the curves above, in which every class of a dataset is a target. Those seven datasets are called the suite. So the formula is also tested on two other kinds of curve. The first kind comes from [the suite's sets of a few targets](settings.ipynb#the-suite). The second comes from three *untouched* datasets, which had no part in choosing the formula: Pets, Cars, and 385 further species of birds. The design of the test on those three was settled before the test first ran, and it has run on CLIP alone.
#
# The law has three rivals here, each with two constants of its own. The *probit* is a normal distribution function of $\log n$. The *shifted power* is $(1 + n/c)^{-b}$, and the *Weibull* is $\exp(-(n/c)^b)$. Each formula is fitted to each curve. The *gap* is the largest distance between the fitted formula and the curve, in percentage points of the share of right answers that survive. To measure the *error*, we fit the formula only to the start of the curve, up to an eighth of the open names, and take its miss at the end of the curve.

# %% tags=["remove-input"]
misses = pd.concat(misfits(curves).assign(case=case) for case, curves in cases.items())
if len(misses):
    summary = {"Curves": ("gap", "size"), "Mean gap": ("gap", "mean"), "Worst gap": ("gap", "max")}
    summary["Mean error"] = ("error", "mean")
    fit = misses.groupby(["case", "form"], sort=False).agg(**summary)
    caption = "The gap and the error of each formula, in percentage points. The column Curves counts the curves of each kind. A curve on which accuracy never falls is left out."
    page.show(fit.reset_index(names=["Curves of", "Formula"]), caption)
worst = rows.nlargest(1, "gap")
if given.published:
    gaps = fit.xs("The law", level="form").set_axis(["suite", "new", "few"])
    note(**gaps["Mean gap"].add_suffix("_mean"), **gaps["Worst gap"].add_suffix("_worst"))
    new = misses[misses.case == "Untouched datasets"].eval("survive = 100 * last / acc_c")
    new = new.pivot_table("gap", ["dataset", "survive"], "form", sort=False)
    caption = f"The gap of each formula on each untouched dataset, in percentage points. The column Survive is the percentage of right answers that are still right when all the open names have joined. {source_of_curves(untouched)}"
    page.show(new.reset_index(names=["Images", "Survive"]), caption)
    text = "The law fits the untouched datasets closely. That test is a mild one, because WordNet's nouns leave these fine-grained classes most of their right answers. The probit form fits the suite's whole datasets a little better than the law does, so the data do not single out the law's form, which we keep because it is simpler. Every formula does worse on sets of a few targets, where one open name can take all the images of a class."
    mean = fit["Mean gap"].unstack(sort=False).set_axis(gaps.index)
    mild = gaps["Worst gap"].new < 1 and (untouched["last"] > untouched.acc_c / 2).all()
    rougher = (mean.loc["few"] > mean.loc["suite"]).all()
    page.remark(text, lambda: [mild, mean.Probit.suite < mean["The law"].suite, rougher])
    worst = misses[misses.form == "The law"].nlargest(1, "gap")
case = worst.iloc[0]
page.say(
    f"## Where it fails\n\nThe law's worst curve has {case.targets} targets of {quote(case.dataset)} on {quote(case.model)}, with {case.images:,} test images."
)

# %% tags=["figure"] mystnb={"figure": {"caption": "The curve on which the law's gap is largest."}, "image": {"alt": "An exact curve of the share that survives, and the law's fit, which misses it."}}
page.plot(law_plots.one_fit(laws.points(worst)))

# %% tags=["remove-cell", "nbval-ignore-output"]
lend("curves", law_plots.falls(points), "Accuracy falls with the number of open names.")
lend("collapse", law_plots.collapse(points), "The rescaled curves lie close to one line.")
lend("example", law_plots.one_fit(laws.points(rows[:1])), "One curve, and the law's fit to it.")

# %% tags=["remove-input"]
page.credits(*misses.get("dataset", rows.dataset), *rows.list)
