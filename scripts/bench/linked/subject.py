# SPDX-License-Identifier: GPL-2.0-or-later
"""A function of a C file, and how objects that hold it become ones that the judge can call."""
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import LLVM, execute, ordo

# Calls in a row, so that the caller's own cost is small beside a short function's.
CALLS = 32
# For each kind of buffer in --args: its element, and what fills it.
BUFFERS = {"buf": ("unsigned char", "draw() >> 8"), "zero": ("unsigned char", "0"),
           "f32": ("float", "draw() / 32768.0 - 1"), "f64": ("double", "draw() / 32768.0 - 1")}
CALLER = """
static unsigned long seed;
static inline unsigned long draw(void) {{ return (seed = seed * 6364136223846793005 + 1) >> 48; }}
{buffers}
extern {returns} subject({types});
void prepare(void) {{ seed = 1; {fills} }}
__attribute__((aligned(64), section(".text.caller"))) long compute(void)
{{
    union {{ long word; {stored} value; }} result = {{ 0 }};

    for (int call = 0; call < {calls}; call++)
        {assign} subject({values});
    return result.word {ends};
}}
"""


@dataclass(frozen=True)
class Subject:
    """
    Without `arguments` the file is a kernel, with `prepare` and `compute`. Otherwise `function`,
    which may be static, is called again and again on one input. The arguments are as for --args:
    integers, reals, and buf:, zero:, f32: or f64: with a plain number. `returns` is a type of C.
    """

    source: Path
    function: str = "compute"
    arguments: str | None = None
    returns: str = "void"
    cflags: str = ""

    def options(self) -> list[object]:
        """For ordo, without --args."""
        return [self.source, "--function", self.function,
                *([f"--cflags={self.cflags}"] if self.cflags else [])]

    def baseline_command(self) -> str:
        compiler = ordo("show", *self.options(), "--json").json()["compiler"]
        return f"{compiler['command']} {compiler['flags']}"

    def compile(self, command: str, scratch: Path) -> Path:
        """The command has all the flags, `cflags` included."""
        folder = Path(tempfile.mkdtemp(dir=scratch))
        name, *words = shlex.split(command)
        unit = self.source
        if self.arguments is not None:
            unit = folder / "unit.c"
            unit.write_text(f'#include "{self.source.resolve()}"\n'
                            f"void *const kept_by_the_judge = {self.function};\n")
        execute(shutil.which(name, path=LLVM) or name, "-fPIE", *words, "-c", unit,
                "-o", folder / "compiled.o")
        return folder / "compiled.o"

    def caller(self) -> str:
        buffers, fills, types, values, ends = [], [], [], [], []
        for number, word in enumerate((self.arguments or "").replace(",", " ").split()):
            kind, _, count = word.partition(":")
            if not count:
                types.append("double" if "." in word else "long")
                values.append(word)
                continue
            if kind not in BUFFERS or not count.isdigit():
                raise ValueError(f"the judge cannot make the argument '{word}'")
            name, (element, value) = f"argument{number}", BUFFERS[kind]
            buffers.append(f"static _Alignas(64) {element} {name}[{count} + 8];")
            fills.append(f"for (long i = 0; i < {count}; i++) {name}[i] = {value};")
            types.append("void *")
            values.append(name)
            ends.append(f"+ *(unsigned long *){name}"
                        f" + *(unsigned long *)&{name}[{max(int(count) - 8, 0)}]")
        has_result = self.returns != "void"
        return CALLER.format(
            buffers="\n".join(buffers), fills=" ".join(fills), types=", ".join(types) or "void",
            values=", ".join(values), ends=" ".join(ends), calls=CALLS, returns=self.returns,
            stored=self.returns if has_result else "long",
            assign="result.value =" if has_result else "",
        )

    def as_kernel(self, path: Path, scratch: Path) -> Path:
        """An object with `prepare` and `compute`, from one that has the function."""
        if self.arguments is None:
            return path
        folder = Path(tempfile.mkdtemp(dir=scratch))
        own, caller, kernel = (folder / name for name in ("own.o", "caller.c", "kernel.o"))
        execute("objcopy", f"--redefine-sym={self.function}=subject", "--globalize-symbol=subject",
                path, own)
        execute("objcopy", "-G", "subject", own)
        caller.write_text(self.caller())
        execute("gcc", "-O2", "-fPIE", "-fno-strict-aliasing", "-r", "-nostdlib", own, caller,
                "-o", kernel)
        return kernel
