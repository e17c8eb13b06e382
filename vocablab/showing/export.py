"""A page's tables as files for a paper: CSV with numbers in columns, and LaTeX."""

import re
from pathlib import Path

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from vocabtool.files.writing import as_text, replacing

# What the encoder leaves as it is, and TeX's usual fonts would print as something else.
SIGNS = {"|": r"\textbar{}", "−": "$-$", "-": "-{}", '"': r'\texttt{"}', "`": r"\`{}"}
# In points: the text of a two-column paper's page, a wide character, and the gap between columns.
PAGE_WIDTH, CHARACTER, GAP = 468, 4.7, 8


def write_csv(numbers: pd.DataFrame, path: Path) -> None:
    safe = numbers.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    with replacing(path) as temporary:
        safe.rename(columns=as_text).to_csv(temporary, index=False, float_format="%.6g")


def latex(text: str) -> str:
    """Text that LaTeX prints as it is. A hyphen before a number becomes a minus sign."""
    parts = re.split(f"([{re.escape(''.join(SIGNS))}])", re.sub(r"(?<![\w-])-(?=\d)", "−", text))
    return "".join(
        SIGNS.get(part) or unicode_to_latex(re.sub(r"\s", " ", part), unknown_char_policy="unihex")
        for part in parts
    )


def column_types(text: pd.DataFrame) -> str:
    """Columns at their own widths, except that the widest wrap where the page is too narrow."""
    widths = [CHARACTER * max(map(len, [str(name), *text[name]])) for name in text]
    widest = int(max(widths)) + 1
    while sum(min(width, widest) + GAP for width in widths) > PAGE_WIDTH and widest > 1:
        widest -= 1
    wrapping = rf">{{\raggedright\arraybackslash}}p{{{widest}pt}}"
    return "".join(wrapping if width > widest else "l" for width in widths)


def write_latex(text: pd.DataFrame, caption: str, path: Path) -> None:
    """It needs booktabs and array. Braces keep `[` and `*` from joining the line break before."""
    rows = [map(str, text.columns), *text.to_numpy()]
    head, *body = (" & ".join(f"{{{latex(cell)}}}" for cell in row) + r" \\" for row in rows)
    lines = [r"\begin{table*}", rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{GAP // 2}pt}}"]
    lines += [rf"\caption{{{latex(caption)}}}", rf"\begin{{tabular}}{{{column_types(text)}}}"]
    lines += [r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    with replacing(path) as temporary:
        temporary.write_text("\n".join([*lines, r"\end{table*}", ""]), "utf-8")
