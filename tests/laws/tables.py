"""A request as a table, and the fields that name its columns."""

import json

from fourfold.readers.fields import columns_of, with_columns
from tests.files import delimited, parquet


def as_table(fields):
    columns = columns_of(fields)
    names = {path: "_".join(map(str, path)) for path in columns}
    return {names[path]: list(columns[path]) for path in columns}, with_columns(fields, names)


def as_csv(table):
    def cell(value):
        is_missing = value is None or (isinstance(value, list) and None in value)
        return "" if is_missing else json.dumps(value) if isinstance(value, list) else value

    return delimited({name: list(map(cell, values)) for name, values in table.items()})


def saved(folder, name, table):
    path = folder / name
    path.write_bytes(as_csv(table) if path.suffix == ".csv" else parquet(table))
    return path
