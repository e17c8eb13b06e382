# %% [markdown]
# # How far will accuracy fall at a size that you have not tried?

# %% tags=["parameters"]
# shared: preset backbone dataset vocabulary names seed data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import laws, read

given = read(globals(), **laws.USUAL, paper={"dataset": "cifar100"})
trials = {"reaches": [1, 3, 10, 30, 100], "draws": 20, "seed": given.seed}
rows = laws.table(given, laws.forecasts, laws.with_ebird(given), **trials)
if given.published:
    a_tenth = trials | {"reaches": [10]}
    untouched = laws.table(given, laws.forecasts, laws.untouched(given), **a_tenth)
    few = laws.by_set(given, laws.forecasts, suite.ALL, lambda _: a_tenth | {"draws": 4})

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import Page, law_plots, source_of_curves

page = Page(given, "forecast")
columns = {"truth": "Truth", "forecast": "Forecast", "error": "Error", "plain": "Plain law's error"}
columns |= {"width": "Width", "covered": "Covered (%)", "flag": "Cautioned (%)"}


def by_list(part):
    """The means over draws. A list's draws share one truth, so each list counts once."""
    errors = {name: (part[name] - part.truth).abs() for name in ("forecast", "plain")}
    part = part.assign(error=errors["forecast"], plain=errors["plain"], flag=100 * part.cautioned)
    return part.groupby(["model", "dataset", "list"], sort=False)[list(columns)].mean()


def show(part, caption):
    table = by_list(part).rename(columns=columns).reset_index(names=["Model", "Images", "Names"])
    caption += f" Means over 20 draws from seed {given.seed}. {source_of_curves(part)}"
    page.show(table, caption)


tenth = rows[rows.reach == 10]
mean = by_list(tenth)
page.answer(
    f"a forecast from a tenth of the open names misses the accuracy among all of them by {mean.error.mean():.1f} points on average, and by {mean.error.max():.1f} points for the worst combination of model, dataset and list of names. "
    f"The forecast's 90% interval is {mean.width.mean():.0f} points wide on average, and contains the accuracy on new images {mean.covered.mean():.1f}% of the time.",
    rows,
)

# %% [markdown]
# text: forecast

# %% tags=["figure"] mystnb={"figure": {"caption": "How far accuracy was forecast to fall when the hidden names join, against how far it really fell. Each mark is one forecast, made from a random tenth of one list of open names. A perfect forecast lies on the line."}, "image": {"alt": "The forecast fall against the true fall, with marks scattered about the diagonal."}}
page.plot(law_plots.forecasts(tenth))

# %% [markdown]
# In the tables, *Truth* is the measured accuracy among all names and *Forecast* is the predicted one, both in percent. *Error* is the forecast's mean miss in points. *Plain law's error* is the miss of a simpler forecast, which fits the law's two constants to the curve of the same tenth of the names. *Width* is the width of the 90% interval in points, and *Covered* is how often that interval contains the accuracy on new images. *Cautioned* is how often the forecast comes with a warning, for one of the reasons in the last section.

# %% tags=["remove-input"]
show(tenth, "Forecasts of zero-shot accuracy from a tenth of the names.")
lead = mean.iloc[0]
text = "The mean coverage hides two faults. In most rows of the table, the interval contains the true accuracy in at least 95% of the draws, so it is wider than a 90% interval need be. But for CLIP on CIFAR-100, where accuracy falls almost to zero, the forecast is too high and its interval usually misses."
too_high = [lead.covered < 50, lead.truth < lead.forecast]
page.remark(text, lambda: [mean.covered.median() >= 95, *too_high])
if given.published:
    page.say(
        "## On data that had no part in its design\n\nPets, Cars and 385 further species of birds had no part in choosing the law or the forecast's constants. The design of this test was settled before the test first ran."
    )
    show(untouched, "The same forecasts on the three untouched datasets.")

# %% [markdown]
# ## When the names at hand are not enough
#
# A result carries a `caution` if it forecasts for more than 30 times as many open names as you have, or if fewer than three open names cause the loss of accuracy. No caution can tell you that the further names will be of another kind, such as breeds of your classes after a list of common nouns.

# %% tags=["remove-input"]
parts = {f"All classes, {reach} times the names": part for reach, part in rows.groupby("reach")}
parts |= {"A few targets, 10 times the names": few} if given.published else {}
parts["All of these that carry no caution"] = pd.concat(parts.values()).query("~cautioned")
reaches = pd.DataFrame({name: by_list(part).mean() for name, part in parts.items()}).T
shown = reaches[["error", "width", "covered", "flag"]].rename(columns=columns)
caption = "Forecasts by how far they extrapolate: '10 times the names' means a forecast for ten times as many open names as it was given. In the first row nothing is extrapolated, and only the images are new. 'All classes' means that every class of a dataset is a target. 'A few targets' means the suite's small sets of targets, with 4 draws of names for each set."
page.show(shown.reset_index(names="Forecasts"), caption)
page.credits(*rows.dataset, *rows.list, *(untouched.dataset if given.published else []))
