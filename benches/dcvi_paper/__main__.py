"""Print the DCVI paper's comparison. The authors' 15 sets are read from FASTCVI_DATA."""

import argparse

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

import fastcvi
from benches.datasets import dcvi_paper

from . import agglomerative, evolutionary
from .ablation import cluster_without_cores


def real_sets():
    """Each set's rows and classes. Those whose columns differ in unit are standardised."""
    wine, cancer = datasets.load_wine(), datasets.load_breast_cancer()
    return {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": (scale(wine.data), wine.target),
        "breast cancer": (scale(cancer.data), cancer.target),
        "digits": datasets.load_digits(return_X_y=True),
    }


def all_methods(X):
    """Each method's labels. Noise takes the label of the nearest clustered row."""
    X = np.ascontiguousarray(X, float)
    found = {
        "MST-DCVI, published": fastcvi.MSTDCVI(min_cluster_size=1).fit(X).predict(X),
        "MST-DCVI, default": fastcvi.MSTDCVI().fit(X).predict(X),
        "Published, on all points": cluster_without_cores(X, agglomerative.tree_of(X, "single")),
    }
    for method in ("ward", "single"):
        for title, labels in agglomerative.choices(X, method).items():
            found[f"{method.capitalize()}, {title}"] = labels
    return found | {name: evolutionary.cluster(X, name) for name in evolutionary.OPTIMISERS}


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def report_authors_sets(sets):
    found = [all_methods(X) for X, _ in sets.values()]
    truth = np.array([k for _, k in sets.values()])
    rows = [["True k", *truth, ""]]
    for method in found[0]:
        ks = np.array([len(np.unique(labels[method])) for labels in found])
        rows.append([method, *ks, np.sum(ks == truth)])
    print_table(["Method", *sets, "Hits"], rows)


def report_real_sets(sets):
    found = [(all_methods(X), classes) for X, classes in sets.values()]
    rows = [["Classes", *(len(np.unique(classes)) for _, classes in found), ""]]
    for method in found[0][0]:
        scores = [fastcvi.adjusted_rand_score(classes, labels[method]) for labels, classes in found]
        ks = [len(np.unique(labels[method])) for labels, _ in found]
        cells = [f"{k} ({score:.2f})" for k, score in zip(ks, scores, strict=True)]
        rows.append([method, *cells, f"{np.mean(scores):.2f}"])
    print_table(["Method: k (ARI)", *sets, "Mean ARI"], rows)


def draw_gallery(sets, path):
    from matplotlib.figure import Figure

    from fastcvi.plot import plot_cores

    figure = Figure((15, 9), layout="constrained")
    for ax, (name, (X, _)) in zip(figure.subplots(3, 5).flat, sets.items(), strict=True):
        model = fastcvi.MSTDCVI(min_cluster_size=1).fit(X)
        plot_cores(X, model, ax=ax)
        ax.get_legend().remove()
        ax.set_axis_off()
        ax.set_title(f"{name}: k = {model.n_clusters_}", loc="left")
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(prog="python -m benches.dcvi_paper", description=__doc__)
    parser.add_argument("--gallery", metavar="PNG", help="only draw the 15 clusterings")
    options = parser.parse_args()
    sets = {name: (X, k) for name, X, k in dcvi_paper()}
    if not sets:
        print("Skipped the authors' sets: FASTCVI_DATA does not name their folder.\n")
    elif options.gallery:
        draw_gallery(sets, options.gallery)
    else:
        report_authors_sets(sets)
    if not options.gallery:
        report_real_sets(real_sets())


if __name__ == "__main__":
    main()
