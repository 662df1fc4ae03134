# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo export`: CSV, Parquet and the decision tree."""
import csv
from collections import defaultdict

import numpy as np
import pytest

from made_up import CALLS, HOSTILE, MadeUpRun, kernel, noisy, with_hostile_names
from parquet_reader import read_parquet

TYPES = {
    "schedules": "rank:string hash:string samples:uint32 cost:double undisturbed:uint32 "
                 "median:double deviation:double",
    "samples": "rank:string cost:double disturbed:uint32 causes:uint32 time:double ticks:uint64",
    "tree": "node:uint64 parent:uint64 depth:uint32 instruction:string schedules:uint32 "
            "cost:double",
}


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def counted_run(source, events=("stalls",)):
    costs = noisy(np.linspace(90, 120, source.count), 4)
    counts = {name: np.round(costs * 9) + i for i, name in enumerate(events)}
    return MadeUpRun(source, costs, counts)


@pytest.mark.parametrize("name", TYPES)
def test_parquet_has_the_same_values_as_csv(ordo, name):
    # More than 14 columns take Thrift's long form of a list.
    events = [f"événement{i}" for i in range(12)]
    run = counted_run(kernel("addmul-u2-2c"), events).write(ordo.folder / "run")
    for kind in ("csv", "parquet"):
        ordo("export", run, "--format", kind, "--tree", "-o", "out")
    table = read_parquet(ordo.folder / "out" / f"{name}.parquet")
    assert table.types == [*(tuple(column.split(":")) for column in TYPES[name].split()),
                           *((event, "double") for event in events)]
    parsers = {"string": str, "double": float, "uint32": int, "uint64": int}
    parse = {column: parsers[kind] for column, kind in table.types}
    assert table.rows() == [{column: parse[column](text) for column, text in row.items()}
                            for row in read_csv(ordo.folder / "out" / f"{name}.csv")]


def test_many_samples_take_several_row_groups(plain_ordo):
    ordo = plain_ordo
    made_up = MadeUpRun(kernel("error-u2-2c"), noisy([100] * 448, 320))
    ordo("export", made_up.write(ordo.folder / "run"), "--format", "parquet", "-o", "out")
    table = read_parquet(ordo.folder / "out" / "samples.parquet")
    assert table.row_groups > 1
    assert table.columns["cost"] == [cost for batch in made_up.batches() for cost in batch[2]]


def test_a_table_without_rows_can_be_read(ordo):
    run = MadeUpRun(kernel("addmul-u2-2c"), np.zeros((0, 1))).write(ordo.folder / "run")
    ordo("export", run, "--format", "parquet", "--tree", "-o", "out")
    table = read_parquet(ordo.folder / "out" / "tree.parquet")
    assert len(table.types) == 6 and table.rows() == []


@pytest.mark.parametrize("blocks", ["1", "all"])
def test_a_node_holds_the_unweighted_mean_of_its_children(ordo, blocks):
    source = kernel("addmul-u2-2c", "--block", blocks)
    made_up = counted_run(source)
    made_up.chosen = np.random.default_rng(1).permutation(source.count)
    made_up.costs[::3] = np.nan
    ordo("export", made_up.write(ordo.folder / "run"), "--tree", "-o", "out")

    owners = [block for block in source.space["blocks"] for _ in block["instructions"]]
    texts = [tuple(block["instructions"][i]["text"] for block, i in zip(owners, order))
             for order in source.orders]
    level = {texts[rank]: (costs.mean(), counts.mean() / CALLS)
             for rank, costs, counts in zip(made_up.chosen, made_up.groups(),
                                            made_up.groups(made_up.events["stalls"])) if len(costs)}
    expected = dict(level)
    for _ in owners:
        children = defaultdict(list)
        for path, values in level.items():
            children[path[:-1]].append(values)
        level = {path: tuple(np.mean(values, axis=0)) for path, values in children.items()}
        expected.update(level)

    rows = sorted(read_csv(ordo.folder / "out" / "tree.csv"), key=lambda row: int(row["node"]))
    assert [int(row["node"]) for row in rows] == list(range(len(expected)))
    assert int(rows[0]["schedules"]) == source.count * 2 // 3
    paths = {"0": ()}
    for row in rows:
        path = paths.setdefault(row["node"], (*paths[row["parent"]], row["instruction"]))
        assert len(path) == int(row["depth"])
        assert (float(row["cost"]), float(row["stalls"])) == pytest.approx(expected.pop(path))


def test_names_stay_text_in_csv(ordo):
    made_up = with_hostile_names(counted_run(kernel("addmul-u2-2c"), ["=1+1", "a,b"]))
    ordo("export", made_up.write(ordo.folder / "run"), "--tree", "-o", "out")
    rows = read_csv(ordo.folder / "out" / "tree.csv")
    assert list(rows[0])[-2:] == ["'=1+1", "a,b"]
    assert {"'=1+1", HOSTILE} <= {row["instruction"] for row in rows}


def test_a_failed_export_leaves_the_old_table(plain_ordo):
    run = counted_run(kernel("addmul-u2-2c")).write(plain_ordo.folder / "run")
    plain_ordo("export", run, "-o", "out")
    before = {path: path.read_bytes() for path in (plain_ordo.folder / "out").iterdir()}
    limited = type(plain_ordo)("prlimit", plain_ordo.folder)
    said = limited.error("--fsize=999", plain_ordo.binary, "export", run, "-o", "out")
    assert "cannot write" in said
    assert {path: path.read_bytes() for path in (plain_ordo.folder / "out").iterdir()} == before
