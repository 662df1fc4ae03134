"""A seeded slice of `make bench BENCH=matrix`."""
import functools
import sys

import pytest

from support import BUILD, ROOT

sys.path.append(str(ROOT / "scripts/bench"))
from matrix_parts.cells import AXES, COMPILERS, LINKERS, PRODUCTS, draw_cells  # noqa: E402
from matrix_parts.trial import Trial, enough_changed  # noqa: E402

CELLS = draw_cells(20, seed=1)
# One worker takes them all, so that each cell is tried once.
pytestmark = pytest.mark.xdist_group("matrix")


@pytest.fixture(scope="module")
def outcome_of(tmp_path_factory):
    return functools.cache(
        lambda cell: Trial(BUILD / "ordo", cell, tmp_path_factory.mktemp("cell")).run())


def test_the_slice_has_every_choice():
    assert {choice for cell in CELLS for choice in cell.choices} == set().union(*AXES)
    assert {(cell.addressing, cell.product) for cell in CELLS} == set(PRODUCTS)
    assert {cell.linker for cell in CELLS} == set(LINKERS)
    assert {cell.compiler for cell in CELLS} == set(COMPILERS)


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_cell(outcome_of, cell):
    if cell.missing_tools:
        pytest.skip(f"needs {' and '.join(cell.missing_tools)}")
    outcome = outcome_of(cell)
    if outcome.unbuildable:
        pytest.skip(f"fails without ordo: {outcome.unbuildable}")
    if outcome.faults:
        pytest.fail("\n".join(outcome.faults), pytrace=False)


def test_enough_cells_changed_code(outcome_of):
    assert enough_changed([outcome_of(cell) for cell in CELLS if not cell.missing_tools])
