"""`ordo rewrite` on finished executables."""
import pytest

from emit_support import PROGRAMS, output_of
from support import KERNELS, run

PLACEMENTS = [("-fPIE", "-pie"), ("-fno-pie", "-no-pie")]


def link(ordo, unrolling, flags=()):
    sources = KERNELS / "etreorder-main.c", KERNELS / f"etreorder-u{unrolling}.s"
    return output_of(ordo.folder, "gcc", *flags, *sources)


@pytest.mark.parametrize("unrolling, count", [(1, "3"), (2, "30"), (4, "138600")])
def test_the_published_counts(ordo, unrolling, count):
    link(ordo, unrolling)
    model = ("--block", "all", "--no-rename", "--flags", "strict")
    for source in (KERNELS / f"etreorder-u{unrolling}.s", "program"):
        assert ordo.json("show", source, *model)["schedules"] == count


@pytest.mark.parametrize("flags", PLACEMENTS + [("-static",)])
def test_all_thirty_print_the_same(ordo, flags):
    expected = link(ordo, 2, flags)
    assert expected == f"{3 * sum(range(4096))}\n"
    assert "30 schedules" in ordo("rewrite", "program", "compute", "out").stdout
    outputs = [ordo.folder / f"out{i}" for i in range(30)]
    assert set(ordo.folder.glob("out*")) == {*outputs, ordo.folder / "out-o"}
    assert len({path.read_bytes() for path in outputs}) == 30
    original = (ordo.folder / "program").read_bytes()
    assert outputs[0].read_bytes() == (ordo.folder / "out-o").read_bytes() == original
    assert {run(path).stdout for path in outputs} == {expected}


def test_options(ordo):
    link(ordo, 4)
    done = ordo("rewrite", "-q", "program", "compute", "few", "--limit", "3")
    assert done.stdout == done.stderr == "" and len(list(ordo.folder.glob("few*"))) == 4
    told = ordo("rewrite", "-v", "program", "compute", "some", "--sample", "5").stdout
    assert told.index("MB of disk") < told.index("some0: rank") and "some5" not in told


def test_refusals(ordo):
    link(ordo, 1)
    assert "ordo emit" in ordo.error("rewrite", KERNELS / "etreorder-u1.s", "compute", "out")
    assert "no function" in ordo.error("rewrite", "program", "absent", "out")
    assert "missing" in ordo.error("rewrite", "program", "compute", "missing/out")
    (ordo.folder / "program").rename(ordo.folder / "out1")
    assert "is the input" in ordo.error("rewrite", "out1", "compute", "out")


@pytest.mark.parametrize("flags", PLACEMENTS)
def test_compiled_functions_behave_as_before(plain_ordo, flags):
    ordo, sources = plain_ordo, (PROGRAMS / "features.c", PROGRAMS / "driver.c")
    expected = output_of(ordo.folder, "gcc", "-O2", *flags, *sources)
    assert "--sample" in ordo.error("rewrite", "program", "crowded", "out", "--flags", "live")
    for function in ("jump_table computed_goto cold_part variables number_as_pointer escaping_slot "
                     "thread_local_data").split():
        ordo("rewrite", "program", function, "out", "--sample", "5", "--flags", "live")
        assert {run(ordo.folder / f"out{i}").stdout for i in range(5)} == {expected}, function


def test_an_address_beside_a_variable_still_leads_to_it(ordo):
    """The end of the last variable lies in no section at all."""
    ordo.write("end.s", ".globl main\nmain: lea last+64(%rip),%rax\nmovl $1,last(%rip)\n"
               "mov -64(%rax),%eax\ndec %eax\nret\n.size main,.-main\n.bss\n.balign 64\n"
               'last: .zero 64\n.section .note.GNU-stack,""\n')
    output_of(ordo.folder, "gcc", "end.s")
    assert "has 2 schedules" in ordo("rewrite", "program", "main", "out").stdout
    for name in ("out0", "out1"):
        run(ordo.folder / name)


def test_what_the_loader_patches_stays_in_place(ordo):
    ordo.write("patched.s", ".globl main\nmain: xor %ecx,%ecx\nmovabs $zero,%rax\ninc %edx\n"
               'mov (%rax),%eax\nret\n.size main,.-main\n.data\nzero: .long 0\n'
               '.section .note.GNU-stack,""\n')
    run("gcc", "-pie", "-Wl,-z,notext", "patched.s", "-o", "program", cwd=ordo.folder)
    assert "has 2 schedules" in ordo("rewrite", "program", "main", "out").stdout
    for name in ("out0", "out1"):
        run(ordo.folder / name)
