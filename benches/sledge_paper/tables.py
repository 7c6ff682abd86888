"""The results as Markdown tables. `picks` has one row for each set, index and clusterer."""

import pandas as pd
from scipy.stats import mannwhitneyu

AUTHORS = {
    "SLEDge": ("84.5%", "0.047", "0.139"),
    "Silhouette": ("75.8%", "0.074", "0.153"),
    "Davies-Bouldin": ("56.8%", "0.301", "0.507"),
    "Calinski-Harabasz": ("39.0%", "0.316", "0.287"),
    "Consensus": ("34.6%", "0.229", "0.210"),
    "CUBAGE": ("30.5%", "0.361", "0.280"),
    "CNAK": ("3.1%", "0.521", "0.186"),
    "CDR": ("0%",),
}
"""Hit rate, mean relative error and its SD, recomputed from the scores that they published."""

AUTHORS_SLEDGE = {"k-means": "84.1%", "Ward": "97.2%", "average": "72.3%"}
GROUPINGS = {
    "clusterer": ["clusterer"],
    "noise setting": ["lmbd", "eps"],
    "true k": ["k"],
    "balance": ["balance"],
}


def markdown(rows):
    table = pd.DataFrame(rows).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def figures(errors):
    return f"{(errors == 0).mean():.1%}", f"{errors.mean():.3f}", f"{errors.std():.3f}"


def overall(picks):
    sledge = picks[picks["index"] == "SLEDge"]
    for index, rows in picks.groupby("index", sort=False):
        same_sets = sledge[sledge["set"].isin(rows["set"])]
        p = mannwhitneyu(same_sets["error"], rows["error"]).pvalue
        shown = f"{p:.2g}" if p > 1e-300 else "< 1e-300"
        yield {
            "Index": index,
            "Sets": f"{rows['set'].nunique():,}",
            **dict(zip(("Hit rate", "Mean error", "SD"), figures(rows["error"]), strict=True)),
            "Authors": " / ".join(AUTHORS.get(index, ())),
            "p against SLEDge": "" if index == "SLEDge" else shown,
        }


def grouped(picks, keys):
    for index, rows in picks.groupby("index", sort=False):
        cells = {
            _heading(keys, values): " / ".join(figures(group["error"]))
            for values, group in rows.groupby(keys, sort=False)
        }
        if cells:
            yield {"Index": index, **cells}
        if index == "SLEDge" and keys == ["clusterer"]:
            yield {"Index": "SLEDge, authors", **AUTHORS_SLEDGE}


def _heading(keys, values):
    pairs = zip(keys, values, strict=True)
    return ", ".join(value if isinstance(value, str) else f"{key} {value}" for key, value in pairs)


def report(picks):
    picks = picks.assign(error=(picks["picked"] - picks["k"]).abs() / picks["k"])
    parts = [markdown(overall(picks))]
    for title, keys in GROUPINGS.items():
        parts += [f"By {title} (hit rate / mean error / SD):", markdown(grouped(picks, keys))]
    return "\n\n".join(parts)
