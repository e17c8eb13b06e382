# %% [markdown]
# # Scorecard: which claims hold?

# %% tags=["parameters"]
preset = "book"  # every preset reads the same executed notebooks
folder = None  # where the executed notebooks are; by default beside their sources
# shared: export

# %% tags=["fits"]
import json
from pathlib import Path

from vocablab.fitting import read
from vocablab.notebooks import SOURCES
from vocablab.showing.verdicts import CLAIMS
from vocabscale import InputError

given = read(globals(), folder=str(SOURCES))


def recorded(name, kind):
    """What an executed page has recorded beside one of its tables."""
    file = Path(given.folder, f"{name}.ipynb")
    cells = json.loads(file.read_bytes())["cells"] if file.exists() else []
    outputs = (output.get("metadata", {}) for cell in cells for output in cell.get("outputs", ()))
    if not (found := [output[kind] for output in outputs if kind in output]):
        raise InputError(f"{file} is missing, or is not of a published run. Check `folder`.")
    return found[0]


pages = {claim.page for claim in CLAIMS.values()}
judged = {line["key"]: line for name in pages for line in recorded(name, "verdicts")}
judged, carried = [judged[key] for key in CLAIMS], recorded("across_models", "carried")

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import Page, plots
from vocablab.showing.report import verdict_table
from vocablab.showing.verdicts import VERDICTS

page, table = Page(given, "scorecard"), verdict_table(judged).set_axis(list(CLAIMS))
not_found, unclear, smaller, replicates = ((table.Verdict == each).sum() for each in VERDICTS)
page.answer(
    f"The two papers make {len(table)} claims that can be tested. On CLIP and by the papers' own recipes, {replicates} replicate, {not_found} are not found and {unclear} are unclear. The effect is there but smaller than reported for {smaller} of the claims."
)
said = table.Verdict
text = "1. **CLIP loses accuracy as names join its vocabulary,** and by as much as the scaling-law paper reports."
page.remark(text, lambda: [said["lost"] == "replicates"])
text = "2. **Training against all names keeps the targets stable.** It raises extensibility only if every class has labelled images. With a model for each group of targets, it does so on none of the suite's datasets."
both = said[["universe_names", "universe_extensible"]] == "replicates"
page.remark(text, lambda: [*both, carried["universe_extensible"][0].startswith("0 ")])
text = "3. **The orthogonality term brings none of its reported gains** in stability or extensibility on CIFAR-100, by the paper's recipe. At the searched step, it does raise the mean extensibility on each of the suite's datasets."
none = said[["orthogonal_stable", "orthogonal_extensible"]] == "not found"
page.remark(text, lambda: [*none, carried["orthogonal_extensible"][0] == "7 of 7"])
text = "4. **SVFT keeps its accuracy among 525 birds, at the other species' expense.** It is more stable than every rival that never sees the other names, but it is less extensible than the best of them. CLIP-Adapter and MaPLe withstand the most harmful names about as well as SVFT does, once they too are trained against all names."
holds = said[["svft_drop", "svft_stable", "svft_deep"]] == "replicates"
level = table.Ours[["adversarial_adapter", "adversarial_maple"]].abs() < 1
page.remark(text, lambda: [*holds, table["Ours high"].svft_extensible < 0, *level])
text = "5. **GTMA does not beat its rivals,** with 16 labelled images a class or with no labels. Its adaptive step and its regulariser each add less than a point."
beaten = said[["gtma_open", "unlabelled_best"]] == "not found"
page.remark(text, lambda: [*beaten, *(table.Ours[["adaptive", "regulariser"]] < 1)])

# %% tags=["figure"] mystnb={"figure": {"caption": "Each claim for which a paper gives a figure, numbered as in the tables below. Our figures are for CLIP ViT-B/16, and their bars are the intervals that decided."}, "image": {"alt": "For each numbered claim, the paper's effect in points beside ours."}}
page.plot(plots.effects(table, [claim.short for claim in CLAIMS.values()]))

# %% [markdown]
# The tables keep two questions apart.
#
# - **Does it replicate?** *Ours* is measured on CLIP, on the paper's datasets or the nearest that we have, by the paper's recipe. That column alone decides the verdict. *Searched step* is the same comparison at [a step size that we chose](settings.ipynb).
# - **Does it carry over?** The last column counts the datasets of the book's suite (its fixed list of tasks), and the models, on which the claim [also holds](across_models.ipynb) at the searched step.
#
# Each claim links to the page that has its evidence.

# %% tags=["remove-input"]
table.insert(0, "No.", range(1, len(table) + 1))
reach = {key: "{} datasets, {} models".format(*counts) for key, counts in carried.items()}
table["Carries over"] = pd.Series(reach)
is_gtma = table.index.map(lambda key: CLAIMS[key].source.startswith("GTMA"))
links = {claim.text: f"{claim.page}.html#verdict" for claim in CLAIMS.values()}
for paper, part in {"scaling-law": table[~is_gtma], "GTMA": table[is_gtma]}.items():
    page.say(f"## The {paper} paper")
    caption = f"The {paper} paper's claims. Figures are differences in points, with our intervals."
    page.show(part, caption, sign="+", links=links)

# %% [markdown]
# text: rule
