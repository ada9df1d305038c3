"""Columns as Python users hold them: NumPy arrays, pandas and Polars series, and Arrow arrays.

Those libraries are looked up in sys.modules, never imported: a caller who uses one has loaded it.
"""

import sys
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.errors import InputError, Path, field_name, shorten, show
from fourfold.limits import check_distinct
from fourfold.metrics.sweep import as_written
from fourfold.metrics.tally import PIECE
from fourfold.readers.ids import as_list, decode_clusters
from fourfold.readers.label_lists import checked_labels, encode_texts, plain_value
from fourfold.readers.lists import checked_for_false_ties, decode_list
from fourfold.readers.rows import require_rows
from fourfold.readers.tensors import unwrapped
from fourfold.schemas.requests import Kind, Reading

# By the id of a pandas index, for as long as that index lives.
_CATEGORIES: dict[int, tuple[list[Any], tuple[Any, ...]]] = {}

# Integers that span no more than this are counted, which is quicker than sorting them.
NARROW_SPAN = 2**16


def is_a(value: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    if module is None or type(value) in (np.ndarray, list):
        return False
    return isinstance(value, tuple(getattr(module, name) for name in classes))


def is_frame(value: object) -> bool:
    frames = is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame")
    return frames or is_a(value, "pyarrow", "Table", "RecordBatch")


@contextmanager
def arrow_errors_refused() -> Iterator[None]:
    """Such as text that is not UTF-8, or a time zone that does not exist."""
    try:
        yield
    except Exception as error:
        is_of_values = is_a(error, "pyarrow", "ArrowException") or isinstance(error, UnicodeError)
        if isinstance(error, MemoryError) or not is_of_values:
            raise
        reason = shorten(str(error).partition("\n")[0], 160)
        raise InputError("invalid_value", f"holds values that cannot be read: {reason}") from None


def column_names(frame: Any) -> list[Any]:
    return list(frame.column_names if hasattr(frame, "column_names") else frame.columns)


def check_indexes(columns: Mapping[Path, Any]) -> None:
    """pandas would pair rows by index and NumPy by position, so they must agree."""
    indexes = [(p, c.index) for p, c in columns.items() if is_a(c, "pandas", "Series", "DataFrame")]
    for path, index in indexes[1:]:
        first_path, first = indexes[0]
        if len(index) != len(first) or index.equals(first):
            continue
        other = field_name(first_path)
        # Unlike to_numpy, set_axis keeps the names of columns and the order of categories.
        advice = f"To pair by position, add .set_axis({other}.index) to it."
        if index.is_unique and first.is_unique and set(index) == set(first):
            advice += f" To pair by index, add .reindex({other}.index)."
        complaint = f"has another index than {other}, so it is unclear which rows belong together."
        raise InputError("index_mismatch", f"{complaint} {advice}", *path)


def decode_array(value: Any, kind: Kind) -> Column:
    if kind == "clusters":
        return decode_clusters(value)
    value = unwrapped(value)
    if isinstance(value, list):
        return decode_list(value, kind)
    if type(value) is np.ndarray:
        return _from_numpy(_as_numpy(value), kind)
    if is_frame(value):
        return _from_frame(value, kind)
    if is_a(value, "pandas", "Series", "Index"):
        value = value.to_numpy() if isinstance(value.dtype, np.dtype) else value.array
    if is_a(value, "pandas.arrays", "DatetimeArray", "IntervalArray", "PeriodArray"):
        # Arrow would see only how these are stored, such as a month's number since 1970.
        value = sys.modules["pandas"].Categorical(value)
    if is_a(value, "pandas", "Categorical") and kind in ("labels", "groups"):
        return _from_categorical(value, kind)
    if is_a(value, "polars", "Series") or hasattr(value, "__arrow_array__") or _is_arrow(value):
        from fourfold.readers.arrow import decode_arrow

        return decode_arrow(value, kind)
    if isinstance(value, tuple | range):
        return decode_list(list(value), kind)
    return _from_numpy(_as_numpy(value), kind)


def decode_described(value: Any, kind: Kind, reading: Reading) -> Column:
    """Dates, or a feature."""
    from fourfold.readers.features import decode_dates, decode_feature

    cells = described_cells(value)
    if kind == "dates":
        return decode_dates(cells, reading)
    return decode_feature(cells, reading)


def described_cells(value: Any) -> Any:
    """Dates, or a feature, as an Arrow array."""
    from fourfold.readers.features import as_cells

    value = unwrapped(value)
    if is_frame(value) and len(names := column_names(value)) == 1:
        value = value[names[0]]
    is_column = hasattr(value, "__array__") and np.ndim(value) == 1
    if not (is_column or isinstance(value, list | tuple | range)):
        raise InputError("invalid_value", f"must be a list, but is {show(value)}.")
    return as_cells(value)


def plain_column(value: Any) -> Any:
    """Any column as a NumPy array, or as a list if it holds objects. Other values stay."""
    if type(value) is np.ndarray and value.dtype.kind in "biu":
        return value
    value = unwrapped(value)
    if isinstance(value, tuple | range):
        return list(value)
    if isinstance(value, np.generic) or not hasattr(value, "__array__"):
        return value
    if is_a(value, "polars", "Series") or is_a(value, "pyarrow", "Array", "ChunkedArray"):
        from fourfold.readers.arrow import with_narrow_floats_kept

        return with_narrow_floats_kept(value)
    # NumPy would turn a library's integers into floats if one is missing.
    if not is_frame(value) and not isinstance(getattr(value, "dtype", None), np.dtype):
        return as_list(value)
    array = _as_numpy(value)
    return array.tolist() if array.dtype == object else array


def _as_numpy(value: Any) -> NDArray[Any]:
    if is_a(value, "scipy.sparse", "spmatrix", "sparray"):
        value = value.toarray()
    try:
        array = np.asarray(value) if hasattr(value, "__array__") else None
    except (TypeError, ValueError, RuntimeError) as error:
        # An array on a GPU, say, whose own message tells what to do.
        raise InputError("invalid_value", f"cannot be read as an array: {error}") from None
    if array is None or not array.ndim:
        raise InputError("invalid_value", f"must be a list, but is {show(value)}.")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind == "f" and array.itemsize > 8:
        array = _as_doubles(array)
    if not array.dtype.names and np.ma.is_masked(value):
        array = np.array(_python_values(array), object)
        array[value.mask] = None
    return array


def _as_doubles(array: NDArray[Any]) -> NDArray[np.float64]:
    # What does not come out finite is refused later, with its row.
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(np.float64, copy=False)


def _is_arrow(value: object) -> bool:
    return is_a(value, "pyarrow", "Array", "ChunkedArray")


def _from_frame(frame: Any, kind: Kind) -> Column:
    """A column per class. Their names go along, so that they can be matched to the classes."""
    names = column_names(frame)
    if not names or len(set(names)) < len(names):
        raise InputError("wrong_columns", "must have columns, each with a name of its own.")
    if len(names) == 1 and kind not in ("tags", "scores"):
        return decode_array(frame[names[0]], kind)
    if kind not in ("tags", "scores"):
        raise InputError("wrong_columns", f"has {len(names)} columns, but must be one.")
    columns = [_as_numpy(frame[name]) for name in names]
    if len(columns) == 1 and columns[0].dtype == object:
        # One column of lists.
        return decode_array(frame[names[0]], kind)
    for name, column in zip(names, columns, strict=True):
        if column.dtype.kind not in "biufO":
            complaint = f"must hold numbers, but its column {show(str(name))} does not."
            raise InputError("invalid_number", complaint)
    table = np.column_stack(columns)
    # The numbers that pandas gives to unnamed columns say nothing of the classes.
    is_unnamed = names == list(range(len(names))) and is_a(frame.columns, "pandas", "RangeIndex")
    header = () if is_unnamed else tuple(str(plain_value(name)) for name in names)
    return replace(_from_numpy(table, kind), header=header)


def _from_categorical(value: Any, kind: Kind) -> Labels:
    require_rows(len(value))
    values, categories = _categories_in(value.categories)
    # pandas gives a missing value the code -1, which the remainder turns into the last code.
    codes = value.codes.astype(np.intp) % len(values)
    column = checked_labels(Labels(codes, values).held(), kind == "groups")
    return replace(column, categories=categories, ordinal=bool(value.ordered))


def _categories_in(index: Any) -> tuple[list[Any], tuple[Any, ...]]:
    """Its values with None at the end, and those that may be labels. Batches share one index."""
    if id(index) not in _CATEGORIES:
        values = list(map(plain_value, _python_values(np.asarray(index))))
        labels = (each for each in values if isinstance(each, str | int | float))
        _CATEGORIES[id(index)] = [*values, None], tuple(labels)
        weakref.finalize(index, _CATEGORIES.pop, id(index), None)
    return _CATEGORIES[id(index)]


def _from_numpy(array: NDArray[Any], kind: Kind) -> Column:
    require_rows(len(array))
    if array.ndim == 2 and array.shape[1] == 1 and kind not in ("tags", "scores"):
        array = array.ravel()
    if kind in ("scores", "amounts") and array.dtype.kind in "iuf":
        most_dimensions = 2 if kind == "scores" else 1
        if array.ndim > most_dimensions:
            wanted = "(rows,) or (rows, classes)" if kind == "scores" else "(rows,)"
            raise InputError("wrong_columns", f"has the shape {array.shape}, but needs {wanted}.")
        if kind == "amounts":
            return Numbers(_as_doubles(array))
        # Floats keep their precision, in which thresholds are compared.
        is_float = array.dtype.kind == "f"
        return Numbers(
            array if is_float else checked_for_false_ties(_as_doubles(array), array.flat)
        )
    if kind in ("labels", "groups") and array.ndim == 1 and array.dtype.kind in "OU":
        return encode_texts(array, kind == "groups")
    if kind in ("scores", "amounts") or array.dtype.kind not in "biuf" or not array.size:
        return decode_list(_python_values(array), kind)
    if array.ndim != (2 if kind == "tags" else 1):
        # The shape is wrong, and the first row is enough for decode_list to say so.
        return decode_list(array[:1].tolist(), kind)
    column = _encode_numbers(array.ravel(), kind == "groups")
    if kind == "tags":
        column = replace(column, lengths=np.full(len(array), array.shape[1]), header=())
    if array.dtype.kind != "f":
        # Any integer or boolean is a label.
        check_distinct(len(column.values), kind == "groups")
        return column
    return checked_labels(column, kind == "groups")


def _encode_numbers(array: NDArray[Any], groups: bool) -> Labels:
    numbers = array.view(np.uint8) if array.dtype.kind == "b" else array
    low, high = np.fmin.reduce(numbers).item(), np.fmax.reduce(numbers).item()
    if high - low < NARROW_SPAN and abs(high) < 2**31:
        label_type = bool if array.dtype.kind == "b" else int
        values = [label_type(value) for value in range(int(low), int(high) + 1)]
        if array.dtype.kind == "f":
            column = _encode_whole_floats(array, values)
        else:
            offsets = numbers.astype(np.int64) - low if low else numbers
            column = Labels(offsets.astype(np.min_scalar_type(high - low), copy=False), values)
        if column is not None:
            # The lowest and the highest value are held, but any other may not be.
            return column.held() if len(column.values) > len({low, high}) else column
    # Probabilities sent as labels are refused on the first rows, before sorting them all.
    decode_list(_python_values(array[:1000]), "groups" if groups else "labels")
    distinct, codes = np.unique(array, return_inverse=True)
    check_distinct(len(distinct), groups)
    return Labels(codes, _python_values(distinct))


def _encode_whole_floats(array: NDArray[Any], values: list[int]) -> Labels | None:
    """None if one has a fraction. NaN, which is a missing label, gets the code after the last."""
    codes = np.empty(len(array), np.min_scalar_type(len(values)))
    for start in range(0, len(array), PIECE):
        numbers = array[start : start + PIECE]
        if (np.floor(numbers) < numbers).any():
            return None
        offsets = np.subtract(numbers, values[0], dtype=np.float64)
        codes[start : start + PIECE] = np.fmin(offsets, len(values), out=offsets)
    return Labels(codes, [*values, None])


def _python_values(array: NDArray[Any]) -> list[Any]:
    if array.dtype.kind == "f":
        array = np.where(array == np.rint(array), array, as_written(array)).astype(np.float64)
    elif array.dtype.kind == "M":
        array = np.where(np.isnat(array), None, np.datetime_as_string(array, "auto"))  # type: ignore[call-overload]
    values: list[Any] = array.tolist()
    return values
