# SPDX-License-Identifier: GPL-2.0-or-later
"""Parquet files, as a reader that shares nothing with the tool sees them."""
import json
from dataclasses import dataclass

import pytest

from support import BUILD, run

READER = BUILD / "parquet-reader" / "read_parquet.mjs"
TYPES = {("BYTE_ARRAY", "UTF8"): "string", ("INT32", "UINT_32"): "uint32",
         ("INT64", "UINT_64"): "uint64", ("DOUBLE", None): "double"}


@dataclass
class Table:
    types: list
    columns: dict
    row_groups: int

    def rows(self):
        return [dict(zip(self.columns, values)) for values in zip(*self.columns.values())]


def read_parquet(path):
    if not READER.exists():
        pytest.skip("needs hyparquet, which 'make test' installs where there is npm")
    read = json.loads(run("node", READER, path).stdout)
    table = Table([], {}, read["row_groups"])
    for column in read["columns"]:
        name, kind = column["name"], TYPES[column["type"], column.get("converted_type")]
        assert column["repetition_type"] == "REQUIRED"
        table.types.append((name, kind))
        table.columns[name] = [int(v) if kind == "uint64" else v for v in column["values"]]
    return table
