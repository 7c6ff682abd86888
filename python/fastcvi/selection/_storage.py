"""Segments as a JSON file. docs/saved-segments.md describes the format."""

import json
import sys
from base64 import b64decode, b64encode
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import __version__
from .._files import replacing
from .._table.schema import Schema
from .._table.schema.fields import plain_level
from ._coordinates import Columns, Coordinates, cell_places
from ._imputation import Imputer
from ._models import Categories, Exemplars, Form, Mixture, Model

FORMAT, VERSION = "fastcvi segments", 2

_MAX_WIDTH = 1 << 27
"""Of a row, in cells. A few bytes can declare any width, and loading takes memory in proportion."""
_MAX_STANDARDISED = 1e18
"""The square of a coordinate must fit `float32`."""
_MAX_LOADING = 1e6
"""A fitted loading is at most the root of 20 times the width. Far larger ones overflow."""

Parts = tuple[Schema, Coordinates, Categories, Model]


def write_segments(
    path: str | PathLike[str],
    schema: Schema,
    coordinates: Coordinates,
    categories: Categories,
    model: Model,
) -> None:
    columns, imputer, far, roots, cosine, axes, sphere = coordinates
    if isinstance(model, Mixture):
        fitted = {
            "kind": "mixture",
            **model.form._asdict(),
            "coefficients": _packed(model.coefficients),
        }
    else:
        fitted = {
            "kind": "exemplars",
            "points": _packed(model.points),
            "clusters": model.clusters.tolist(),
            "variance": model.variance,
        }
    content = {
        "schema": schema.to_dict(),
        "coordinates": {
            "sources": columns.sources.tolist(),
            "levels": [None if level != level else level for level in columns.levels.tolist()],
            **{name: getattr(columns, name).tolist() for name in Columns._fields[2:]},
            "far": far if np.isfinite(far) else None,
            "roots": roots,
            "cosine": cosine,
            "sphere": sphere,
            "imputer": imputer
            and {"means": imputer.means.tolist(), "loadings": _packed(imputer.loadings)},
            "axes": None if axes is None else _packed(axes),
        },
        "categories": categories._asdict(),
        "model": fitted,
    }
    _check_width(content["schema"])
    head = {"format": FORMAT, "version": VERSION, "written_by": f"fastcvi {__version__}"}
    text = json.dumps(head | {"checksum": _checksum(content)} | content, allow_nan=False)
    with replacing(Path(path)) as file:
        file.write(text.encode() + b"\n")


def read_segments(path: str | PathLike[str]) -> Parts:
    try:
        data = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is no file of saved segments: it is not JSON ({error})"
        ) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(
            f"{path} is no file of saved segments; `save` and `select --save` write those"
        )
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer fastcvi, and this one reads up to "
            f"version {VERSION}; upgrade fastcvi"
        )
    try:
        content = {key: data[key] for key in ("schema", "coordinates", "categories", "model")}
        _require(version in (1, VERSION), "the version is unknown")
        _require(data["checksum"] == _checksum(content), "the content does not match its checksum")
        return _parts(**_with_plain_numbers(content))
    except (
        KeyError,
        TypeError,
        ValueError,
        IndexError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {cause}") from None


def _parts(schema: Any, coordinates: Any, categories: Any, model: Any) -> Parts:
    _check_width(schema)
    schema = Schema.from_dict(schema)
    placed = _coordinates(coordinates, len(cell_places(schema)))
    groups = [_places(group, len(schema.variables)).tolist() for group in categories["groups"]]
    marks = [_places(each, 2).tolist() for each in categories["marks"]]
    _require(
        [len(g) * (len(g) > 1) for g in groups] == [len(m) for m in marks] and all(groups),
        "a category is incomplete",
    )
    counted = Categories(groups, marks)
    if model["kind"] == "exemplars":
        points = _unpacked(model["points"], np.float32)
        clusters = _places(model["clusters"], len(points)).astype(np.int32)
        _require(
            points.shape == (len(clusters), placed.width)
            and np.bincount(clusters).all()
            and len(points) > 0,
            "the exemplars do not fit",
        )
        variance = float(model["variance"])
        _require(0 <= variance < np.inf, "the variance is out of range")
        return schema, placed, counted, Exemplars(points, clusters, variance)
    _require(model["kind"] == "mixture", "the kind of model is unknown")
    form = Form(
        model["covariance"],
        int(_places([model["n_numbers"]], placed.width + 1)[0]),
        bool(model["has_categories"]),
    )
    coefficients = _unpacked(model["coefficients"], np.float32)
    _require(
        len(coefficients) > 0 and coefficients.shape[1] == form.n_terms(counted.levels(schema)),
        "the mixture does not fit",
    )
    return schema, placed, counted, Mixture(form, coefficients)


def _coordinates(data: Any, n_cells: int) -> Coordinates:
    sources = _places(data["sources"], n_cells)
    columns = Columns(sources, *(np.array(data[name], float) for name in Columns._fields[1:]))
    _require(
        len(sources) > 0 and all(each.shape == sources.shape for each in columns),
        "the coordinates differ in length",
    )
    _require(
        np.isfinite(columns[2:]).all() and columns.scales.all(), "a coordinate is out of range"
    )
    imputer = data["imputer"] and Imputer(
        np.array(data["imputer"]["means"], float),
        _unpacked(data["imputer"]["loadings"], np.float64),
    )
    _require(
        not imputer
        or (
            imputer.means.shape == imputer.loadings.shape[:1] == sources.shape
            and imputer.loadings.size > 0
            and np.abs(imputer.means).max() < _MAX_STANDARDISED
            and np.abs(imputer.loadings).max() < _MAX_LOADING
        ),
        "the imputer does not fit",
    )
    axes = None if data["axes"] is None else _unpacked(data["axes"], np.float32)
    _require(axes is None or (len(axes) == len(sources) and axes.size > 0), "the axes do not fit")
    far = np.inf if data["far"] is None else float(data["far"])
    _require(far > 0, "the limit is out of range")
    # Version 1 has no such key.
    sphere = bool(data.get("sphere"))
    _require(not sphere or (len(sources) == 2 and axes is None), "a place takes two columns")
    _require(
        not sphere or abs(columns.scales[0]) > 1 / _MAX_STANDARDISED, "a coordinate is out of range"
    )
    roots, cosine = bool(data["roots"]), bool(data["cosine"])
    return Coordinates(columns, imputer or None, far, roots, cosine, axes, sphere)


def _check_width(schema: Any) -> None:
    width = sum(
        abs(int(run.get("count", len(run.get("names", []))))) * max(int(run.get("width", 1)), 1)
        for run in schema["columns"]
    )
    _require(width <= _MAX_WIDTH, f"a row of saved segments has at most {_MAX_WIDTH:,} cells")


def _with_plain_numbers(data: Any) -> Any:
    """Other tools may write 2 as 2.0. Python's parser takes NaN, and integers beyond any float."""
    if isinstance(data, dict):
        return {key: _with_plain_numbers(value) for key, value in data.items()}
    if isinstance(data, list):
        return [*map(_with_plain_numbers, data)]
    if isinstance(data, int | float):
        _require(abs(data) <= sys.float_info.max, "a number is not finite")
        return plain_level(data)
    return data


def _checksum(content: dict[str, Any]) -> str:
    """It ignores the layout, and how a whole number is spelled, which other tools may change."""
    plain = json.loads(json.dumps(content), parse_int=float)
    return sha256(json.dumps(plain, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _packed(matrix: NDArray[Any]) -> dict[str, Any]:
    cells = np.ascontiguousarray(matrix, matrix.dtype.newbyteorder("<"))
    return {
        "shape": list(matrix.shape),
        "type": matrix.dtype.name,
        "base64": b64encode(cells.tobytes()).decode(),
    }


def _unpacked(data: Any, dtype: Any) -> NDArray[Any]:
    rows, columns = data["shape"]
    _require(data["type"] == np.dtype(dtype).name, "a matrix has the wrong type")
    cells = np.frombuffer(
        b64decode(data["base64"], validate=True), np.dtype(dtype).newbyteorder("<")
    )
    _require(np.isfinite(cells).all(), "a matrix is not finite")
    return cells.reshape(rows, columns).astype(dtype)


def _places(values: Any, bound: int) -> NDArray[np.intp]:
    _require(
        all(type(value) is int and 0 <= value < bound for value in values),
        "a position is out of range",
    )
    return np.array(values, np.intp)


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
