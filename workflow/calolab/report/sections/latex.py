"""A table as LaTeX for pdflatex, no wider than the line. Every cell stays text."""

import re
import unicodedata
from collections.abc import Sequence

TEXT = {sign: "\\" + sign for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these would be read as options of the `\\` before them.
    "[": "{[}",
    "*": "{*}",
}
MATH = {
    "−": "-",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "→": r"\to",
    "√": r"\surd",
    "∞": r"\infty",
    "⁺": "{}^+",
    "⁻": "{}^-",
} | {digit: f"{{}}^{value}" for value, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
for letter in GREEK:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    MATH[letter] = "\\" + (name.lower() if letter.islower() else name.title())
SIGNS = str.maketrans(TEXT | {sign: f"${command}$" for sign, command in MATH.items()})
WIDEST_COLUMN = 32


def escape(text: str) -> str:
    text = re.sub(r"(?<![^\s\[])-(?=\d)", "−", " ".join(text.split())).translate(SIGNS)
    return re.sub(r"([A-Za-z])\u0304", r"\\={\1}", re.sub("-(?=-)", "-{}", text))


def latex_table(caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
    layout = "".join("l" if width <= WIDEST_COLUMN else "p{5cm}" for width in widths)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escape(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{layout or 'l'}}}",
        r"\toprule",
        line(columns),
        r"\midrule",
        *map(line, rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
