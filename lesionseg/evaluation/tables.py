"""A comparison as a table for a paper: a row for each method, and a column for each data set."""

import re
from typing import Any

from lesionseg.evaluation.metrics import METRICS

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


def mean_text(entry: dict[str, Any]) -> str:
    return f"{entry['mean']:.4f}" + ("" if entry["sd"] is None else f" ± {entry['sd']:.4f}")


def as_markdown(comparison: dict[str, Any]) -> str:
    header, rows, caption = _cells(comparison)
    lines = [header, ["---"] * len(header), *rows]
    table = ("| " + " | ".join(map(_markdown, cells)) + " |" for cells in lines)
    return "\n".join([*table, "", _markdown(caption), ""])


def as_latex(comparison: dict[str, Any]) -> str:
    header, rows, caption = _cells(comparison)
    head, *body = (" & ".join(map(_latex, cells)) + r" \\" for cells in (header, *rows))
    return "\n".join(
        [
            *(r"\begin{table}", r"\centering", rf"\caption{{{_latex(caption)}}}"),
            rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
            *(r"\hline", head, r"\hline", *body, r"\hline"),
            *(r"\end{tabular}", r"\end{table}", ""),
        ]
    )


def _cells(comparison: dict[str, Any]) -> tuple[list[str], list[list[str]], str]:
    sets = comparison["sets"]
    header = ["Method", *(f"{s['data']} ({s['split']}, n = {s['n']})" for s in sets)]
    methods = list(zip(*([s["first"], *s["others"]] for s in sets), strict=True))
    rows = [[entries[0]["name"], *map(mean_text, entries)] for entries in methods]
    caption = [f"{METRICS[comparison['metric']]}, averaged per image."]
    if several := {e["name"]: e["runs"] for entries in methods for e in entries if e["runs"] > 1}:
        runs = ", ".join(f"{count} for {name}" for name, count in several.items())
        caption.append(f"Mean ± standard deviation over runs: {runs}.")
    caption += [
        f"{entry['name']} on {s['data']}: {text}"
        for s in sets
        for entry in (s["first"], *s["others"])
        for text in entry["caveats"]
    ]
    return header, rows, " ".join(caption)


def _markdown(text: str) -> str:
    return re.sub(r"([\\|*_`<\[$])", r"\\\1", text)


def _latex(text: str) -> str:
    return re.sub(r"[\\~^±<>|\[*&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), text)
