"""Move a notebook's set-up to the end of its page, under the heading "The code".

Cells tagged `parameters` or `fits` must execute first, but a page should open with its answer.
A cell tagged `figure` leaves its picture in place, and its code follows the set-up.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform

FOLDED = {"tag_parameters", "tag_injected-parameters"}
MOVED = FOLDED | {"tag_fits"}


class CodeLast(SphinxTransform):
    default_priority = 500  # before Sphinx collects the headings for the page's contents

    def apply(self) -> None:
        containers = list(self.document.findall(nodes.container))
        cells = [cell for cell in containers if MOVED & set(cell["classes"])]
        if not cells:
            return
        page = self.document.next_node(nodes.section)
        code = next((part for part in page.children if "the-code" in part.get("ids", ())), None)
        if code is None:
            has_fits = any("tag_fits" in cell["classes"] for cell in cells)
            title = "The code" if has_fits else "The parameters"
            code = nodes.section("", nodes.title(text=title), ids=[nodes.make_id(title)])
            page.append(code)
        for cell in cells:
            cell.parent.remove(cell)
            cell["hide_mode"] = "all" if FOLDED & set(cell["classes"]) else None
            cell["prompt_show"], cell["prompt_hide"] = "Show the parameters", "Hide the parameters"
            code.append(cell)
        for cell in (cell for cell in containers if "tag_figure" in cell["classes"]):
            source = cell.children[0]
            cell.remove(source)
            code.append(nodes.container("", source, classes=["cell", "figure-code"]))


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_transform(CodeLast)
    return {"parallel_read_safe": True}
