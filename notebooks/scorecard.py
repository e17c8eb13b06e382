# %% [markdown]
# # Scorecard: which claims hold?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
folder = None  # where the executed notebooks are; by default beside their sources
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
import json
from pathlib import Path

import pandas as pd

from vocablab.notebooks import SOURCES
from vocablab.parameters import read
from vocabscale import InputError

given = read(globals(), folder=str(SOURCES))
first, second, ours = (
    "The first paper: the law and SVFT",
    "The second paper: GTMA",
    "This book's own questions",
)
pages = {
    first: "scaling_law table_backbones takeaway_universe takeaway_names table_openness svft curves_fine_grained reduced_size ablation_selector ablation_svft",
    second: "modal_asymmetry table_gtma_few_shot curves_gtma_shots table_gtma_zero_shot ablation_gtma",
    ours: "law_form law_causes forecast frontier which_method guarantee",
}
rows = []
for part, names in pages.items():
    for name in names.split():
        if not (file := Path(given.folder, f"{name}.ipynb")).exists():
            raise InputError(
                f"{file} is missing. The parameter `folder` says where the executed notebooks are."
            )
        cells = json.loads(file.read_bytes())["cells"]
        for output in (output for cell in cells for output in cell.get("outputs", ())):
            for claim in output.get("metadata", {}).get("verdicts", ()):
                rows.append(claim | {"part": part if claim["source"] else ours, "page": name})
claims = pd.DataFrame(rows)

# %% tags=["remove-input"]
from vocablab.showing.report import Page, note
from vocablab.showing.verdicts import FAILS, HOLDS, SMALLER, TINY, UNTOLD

page = Page(given)
tally = pd.crosstab(claims.part, claims.verdict).reindex(
    index=list(pages), columns=[HOLDS, SMALLER, TINY, FAILS, UNTOLD], fill_value=0
)
papers = tally.iloc[:2].sum()
page.answer(
    f"Of {papers.sum()} claims drawn from the two papers, {papers[HOLDS]} hold here, {papers[SMALLER]} are smaller than reported, {papers[TINY]} are too small to matter, "
    f"{papers[FAILS]} do not hold, and {papers[UNTOLD]} cannot be told."
)
page.show(tally.rename(columns=str.capitalize).reset_index(names="Claims of"))
note(
    claims=int(papers.sum()),
    holds=int(papers[HOLDS]),
    fails=int(papers[FAILS]),
    untold=int(papers[UNTOLD]),
)
page.remark(
    "In plain words:\n\n1. Accuracy falls as names join, on every model that we tried, and [two constants](scaling_law.ipynb) describe the fall closely. A better model starts higher, and falls as far.\n2. Training against open names, as SVFT does, wins back most of that fall. It pays by giving a target's name to more images of other classes: a few more on CIFAR-100, and most of them on butterflies.\n3. The first paper's gains in extensibility do not appear, except for a small one from its orthogonality term. Its greedy choice of names beats a random one, and no other.\n4. At a searched step size, GTMA's pseudo-words beat poor names by far, as other few-shot methods do, and compete well among all names. GTMA has the best mean there at every number of shots, but the sets of classes differ too widely to make that sure. Of its four parts, only the optimisation is seen to help.\n5. Learning from the shots improves the trade between the targets and the other classes by a few points, whichever method does it. Our gated classifier needs no text tower, and [trades better than SVFT](frontier.ipynb), though not surely better than plain names tuned against the universe."
)

# %% [markdown]
# ## The rule
#
# Each claim says that some figure lies above or below a *threshold*, which its row shows. For a claim that one method is better than another the threshold is half a point, the smallest gain that would matter. *Ours* is the mean of that figure in points, with the half-width of its 95% t-interval and the number $n$ of samples. The first line that applies gives the verdict.
#
# | Verdict | When |
# |---|---|
# | too small to matter | An equivalence test, of two one-sided tests at 5%, puts the gain within half a point of zero. |
# | does not hold | The whole interval lies on the wrong side of the threshold. |
# | smaller than reported | The whole interval lies below the least gain that the paper reports on any dataset, and the gain may be none at all. The row says where a ceiling of 100% makes that gain impossible. |
# | holds | The whole interval lies on the claimed side of the threshold. |
# | cannot be told | The interval contains the threshold. The row gives the reason. |
#
# - **A sample is a set of target classes**, and no two samples share a target. Seeds and models share their test images, so they are averaged within a sample. A count with no sampling error is its own interval.
# - **Sets of one dataset share their open-class images**, so each row also counts the datasets, and the models, on which the mean has the claimed sign.
# - **Comparisons are paired**: both methods get the same shots and test images.
# - **No rival is picked by its test score.** A claim to be the best must hold against each rival. To fail against one, the interval is widened for the number of rivals (Bonferroni's correction). The row shows the comparison that decides.
# - **Where a paper counts wins, so does the book.** Such a claim holds if the method is best on as large a share of the datasets as in the paper, is smaller than reported if it is still best on most, and otherwise does not hold.
# - The intervals are not corrected for the number of claims, so read a narrow verdict with care.
#
# A verdict is about the [models](../book/backbone.md) in its row, which are about as accurate as the papers' CLIP but are not it. The first paper's Theorem 3, that greedy selection is near-optimal, is [proved](../book/svft.md) and tested instead. **Not run**, for want of their images: Living17, the full Entity13, Rare Species, Pets, Cars and Action (UCF101). The `paper` preset [reads them](../book/running.md) where they are at hand.
#
# ```{index} ! Table 1, ! Table 2, ! Table 3, ! Figure 1, ! Figure 2, ! Figure 3, ! Figure 4, ! Figure 5, ! Fig. 2, ! Fig. 4, ! Fig. 5
# ```
#
# ## The papers' tables and figures
#
# | Paper | Item | Its counterpart here |
# |---|---|---|
# | Scaling law | Figure 1 and Figure 2, the task and its metrics | [Metrics](../book/metrics.md), and [a worked example](worked_example.ipynb) |
# | Scaling law | Figure 3, SVFT's pipeline | [SVFT](../book/svft.md), and [its walkthrough](svft_walkthrough.ipynb) |
# | Scaling law | Table 1, upper half | [Models with no tuning](table_backbones.ipynb) |
# | Scaling law | Table 1, lower half | [The ranking](table_openness.ipynb), and the takeaways on [the universe](takeaway_universe.ipynb) and on [names](takeaway_names.ipynb) |
# | Scaling law | Figure 4, and section 6.2's comparison with all names | [Fine-grained classes](curves_fine_grained.ipynb), and [MaPLe and CoCoOp](reduced_size.ipynb) |
# | Scaling law | Figure 5 | [The selectors](ablation_selector.ipynb) |
# | GTMA | Figure 1, the workflow | [GTMA](../book/gtma.md), and [its walkthrough](gtma_walkthrough.ipynb) |
# | GTMA | Table 1 | [Few-shot baselines](table_gtma_few_shot.ipynb) |
# | GTMA | Figure 2 | [The number of shots](curves_gtma_shots.ipynb) |
# | GTMA | Table 2 | [Without labels](table_gtma_zero_shot.ipynb) |
# | GTMA | Table 3 | [GTMA's parts](ablation_gtma.ipynb) |

# %% tags=["remove-input"]
from IPython.display import display

from vocablab.showing.report import as_html, verdict_cells

for part in pages:
    rows = claims[claims.part == part]
    cells = verdict_cells(rows)
    cells["Claim"] = (
        '<a href="'
        + rows.page
        + '.html#verdict">'
        + cells.Claim.str.replace("<br>", "</a><br>", n=1)
    )
    page.say(f"## {part}")
    display(as_html(cells))
