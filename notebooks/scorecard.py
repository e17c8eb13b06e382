# %% [markdown]
# # Scorecard: which claims hold?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
folder = None  # where the executed notebooks are; by default beside their sources
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import json
from pathlib import Path

import pandas as pd

from vocabscale import InputError
from vocabscale.lab.notebooks import SOURCES
from vocabscale.lab.run import Run

run = Run(globals())
folder = Path(run.choose("folder", folder, str(SOURCES)))
parts = {
    "The first paper: the law and SVFT": "scaling_law table_backbones takeaway_universe takeaway_names table_openness svft curves_fine_grained reduced_size table_full_vocabulary ablation_selector ablation_svft",
    "The second paper: GTMA": "modal_asymmetry table_gtma_few_shot curves_gtma_shots table_gtma_zero_shot ablation_gtma",
    "This book's own claims": "frontier which_method guarantee forecast",
    "The main findings, side by side on each model": "across_models",
}
rows = []
for part, pages in parts.items():
    for name in pages.split():
        if not (file := folder / f"{name}.ipynb").exists():
            raise InputError(
                f"{file} is missing. The parameter `folder` says where the executed notebooks are."
            )
        cells = json.loads(file.read_bytes())["cells"]
        for output in (output for cell in cells for output in cell.get("outputs", ())):
            rows += [
                claim | {"part": part, "page": name}
                for claim in output.get("metadata", {}).get("verdicts", ())
            ]
claims = pd.DataFrame(rows)

# %% tags=["remove-input"]
import html

from IPython.display import display

from vocabscale.lab.report import Page, as_html, coloured, note
from vocabscale.lab.verdicts import FAILS, HOLDS, UNTOLD

page = Page(run)
tally = pd.crosstab(claims.part, claims.verdict).reindex(
    index=list(parts), columns=[HOLDS, FAILS, UNTOLD], fill_value=0
)
papers = tally.iloc[:2].sum()
real = (claims.part.isin(tally.index[:2]) & (claims.model == "SigLIP")).sum()
page.answer(
    f"Of {papers.sum()} claims drawn from the two papers, {papers[HOLDS]} hold here, {papers[FAILS]} do not, and {papers[UNTOLD]} cannot be told. "
    f"{real} of them were judged on SigLIP, a real model."
)
page.show(tally.rename(columns=str.capitalize).reset_index(names="Claims of"))
note(
    claims=int(papers.sum()),
    holds=int(papers[HOLDS]),
    fails=int(papers[FAILS]),
    untold=int(papers[UNTOLD]),
)

# %% tags=["remove-input"]
page.remark(
    "In plain words, and on SigLIP:\n\n1. Accuracy does fall as names join, here and on every other model that we tried.\n2. Training against open names, as SVFT does, wins back most of that fall, and gives a target name to more images of other classes: a few more on CIFAR-100, and most of them on butterflies.\n3. The first paper's gains in extensibility do not appear, and its orthogonality term does little at the published weight.\n4. GTMA's pseudo-words beat poor names by far, as other few-shot methods do, and are worse than good names. Of its four parts only the optimisation helps. Five datasets are too few to settle most of its claims.\n5. A classifier with a calibrated margin is as stable as SVFT, and needs no text tower."
)

# %% [markdown]
# ## The rule
#
# Each claim says that some figure lies above or below a *threshold*, which its row shows. For a claim that one method is better than another the threshold is half a point, the smallest gain that would matter. *Ours* is the mean of that figure in points, with the half-width of its 95% t-interval and the number $n$ of samples.
#
# | Verdict | When |
# |---|---|
# | holds | The whole interval lies on the claimed side of the threshold. |
# | does not hold | The whole interval lies on the other side. |
# | cannot be told | The interval contains the threshold. |
#
# - **A sample is a set of target classes**, and no two samples share a target. For GTMA it is a whole dataset. Seeds share their test images, so they are averaged within a sample and never counted as samples. A count with no sampling error is its own interval.
# - **Comparisons are paired**: both methods get the same shots and test images.
# - **No rival is picked by its test score.** A claim to be the best must hold against each rival. Its intervals are widened for the number of rivals (Bonferroni's correction), and the row shows the comparison that decides.
# - The intervals are not corrected for the number of claims, and the targets of one dataset share their open-class images, so read a narrow verdict with care.
#
# A verdict is about the [model](../book/backbone.md) in its row, which is not the papers'. SigLIP is about as accurate as their CLIP. The stitched model, which appears beside it in the last two tables, has far weaker names, so its verdicts say less. The quoted figures are the papers', for CLIP. The first paper's Theorem 3, that greedy selection is near-optimal, is [proved](../book/svft.md) and tested instead.
#
# **Not run**, for want of their images: Living17, the full Entity13, Rare Species, Pets, Cars and Action (UCF101). The `paper` preset [reads them](../book/running.md) where they are at hand.

# %% tags=["remove-input"]
for part, rows in claims.groupby("part", sort=False):
    page.say(f"## {part}")
    cells = rows[["text", "quoted", "model", "ours", "threshold"]].map(html.escape)
    cells["text"] = '<a href="' + rows.page + '.html#verdict">' + cells.text + "</a>"
    cells["verdict"] = rows.verdict.map(coloured)
    display(
        as_html(
            cells.set_axis(["Claim", "Source", "Model", "Ours", "Threshold", "Verdict"], axis=1)
        )
    )
