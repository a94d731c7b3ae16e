"""mpif.h and the modules: constants, handle types and interfaces, put into their templates."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from .constants import Section
from .fortran_entry import bound_source, entry_source
from .fortran_rows import Form, forms, is_buffer, is_string
from .table import Chapter, Parameter

HANDLES = "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()
INTEGERS = {
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "double": "real(8)",
}
# Arguments that may be a special variable, or that the call need not set.
NO_INTENT = {"array_of_errcodes", "destweights", "sourceweights", "status", "array_of_statuses"}
# The types that MPI_SIZEOF takes, by the names that MPICH gives their procedures.
SIZED = {
    "character": "character(*)", "logical": "logical",
    **{f"xlogical{8 * kind}": f"logical({kind})" for kind in (1, 2, 8)},
    **{f"xint{8 * kind}": f"integer({kind})" for kind in (1, 2, 4, 8, 16)},
    **{f"xreal{8 * kind}": f"real({kind})" for kind in (4, 8, 16)},
    **{f"xcomplex{8 * kind}": f"complex({kind})" for kind in (4, 8, 16)},
}  # fmt: skip
# What @name@ and @type@ stand for in the templates' loops.
LOOPS = {
    "attribute_owner": {"Comm": "Comm", "Type": "Datatype", "Win": "Win"},
    "count": {"": "integer", "_c": INTEGERS["MPI_Count"]},
    "errhandler_owner": dict.fromkeys(("Comm", "File", "Session", "Win"), ""),
    "handle": dict.fromkeys(HANDLES, ""),
    "sized": SIZED,
}


def wrapped(line: str) -> str:
    return " &\n    ".join(textwrap.wrap(line, 96, break_long_words=False))


def indented(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "  ") for line in lines]


# Constants


def constants(sections: list[Section]) -> Iterator[tuple[str, str, int]]:
    """The C type, name and Fortran value of each constant that is a number in both languages."""
    for section in sections:
        if section.c_type not in ("int", "MPI_Offset", *(f"MPI_{h}" for h in HANDLES)):
            continue
        for name, text in section.values.items():
            value = (int(text, 0) + 2**31) % 2**32 - 2**31
            if name in ("MPI_F_SOURCE", "MPI_F_TAG", "MPI_F_ERROR", "MPI_F_STATUS_SIZE"):
                name, value = name.replace("_F_", "_"), value + (not name.endswith("SIZE"))
            elif section.title == "Attribute keys" and name != "MPI_KEYVAL_INVALID":
                value += 1
            elif name.startswith("MPI_MAX_"):
                value -= 1  # no terminator
            if not name.startswith(("MPI_T_", "MPIX_")):
                yield section.c_type, name, value


def header_constants(sections: list[Section]) -> str:
    """In statements that fit both source forms."""
    return "\n".join(
        f"      {INTEGERS.get(c_type, 'integer')} {name}\n      parameter ({name}={value})"
        for c_type, name, value in constants(sections)
    )


def f08_constants(sections: list[Section]) -> str:
    return "\n".join(
        f"  {INTEGERS.get(c_type, 'integer')}, parameter :: {name} = {value}"
        if c_type in ("int", "MPI_Offset")
        else f"  type({c_type}), parameter :: {name} = {c_type}({value})"
        for c_type, name, value in constants(sections)
    )


def repeated(template: str) -> str:
    """Writes the lines between `!for each X` and `!end for` once for each entry of LOOPS[X]."""
    first, *loops = template.split("!for each ")
    for loop in loops:
        table, _, rest = loop.partition("\n")
        body, _, after = rest.partition("!end for\n")
        for name, declared in LOOPS[table].items():
            first += body.replace("@name@", name).replace("@type@", declared)
        first += after
    return first


# Interfaces


def type_of(form: Form, p: Parameter) -> str:
    if is_string(p):
        return "character(*)"
    if p.kind_name == "logical":
        return "logical"
    if p.kind_name == "f08_status" or (p.kind_name == "status" and form.f08):
        return "type(MPI_Status)"
    if p.kind.handle and form.f08:
        return f"type({p.kind.c_type})"
    if p.name in ("baseptr", "buffer_addr"):
        return "type(c_ptr)" if form.f08 else INTEGERS["MPI_Aint"]
    return INTEGERS.get(form.c_type(p), "integer")


def shape_of(form: Form, p: Parameter) -> str:
    lengths = {"range": ["3"], "f_status": ["MPI_STATUS_SIZE"]}.get(p.kind_name, [])
    if p.kind_name == "status" and not form.f08:
        lengths = ["MPI_STATUS_SIZE"]
    if p.name == "array_of_argv":
        lengths = ["count"]
    lengths += ["*"] * (p.is_array or p.name == "array_of_statuses")
    return f"({', '.join(lengths)})" if lengths else ""


def intent_of(form: Form, p: Parameter) -> str:
    """The older bindings have none."""
    direction = {"Cancel": "in", "Type_commit": "inout"}.get(form.name, p.direction)
    if not form.f08 or (direction == "out" and p.name in NO_INTENT):
        return ""
    # Programs preset an attribute, and expect it to stay if none is found.
    if direction == "free" or (direction == "out" and p.kind_name == "attribute"):
        return ", intent(inout)"
    return f", intent({direction})"


def declaration(form: Form, p: Parameter) -> list[str]:
    """Buffers are targets, so that the compiler expects later calls to use them."""
    if is_buffer(p) and form.f08:
        only_read = p.direction == "in" and p.name not in ("base", "location")
        pending = form.keeps_buffers() or form.name.endswith(("_end", "Free_mem"))
        attributes = ", intent(in)" * only_read + ", asynchronous" * pending
        return [f"type(*), dimension(..), target{attributes} :: {p.name}"]
    unused = p.name == "buffer_addr" and not form.f08
    if is_buffer(p) or unused or p.name in ("logical_true", "logical_false"):
        return [f"!GCC$ attributes no_arg_check :: {p.name}", f"type(*), target :: {p.name}(*)"]
    if p.kind_name == "callback":
        return [f"procedure({p.kind.c_type}) :: {p.name}" if form.f08 else f"external {p.name}"]
    return [f"{type_of(form, p)}{intent_of(form, p)} :: {p.name}{shape_of(form, p)}"]


def interface_body(form: Form, twin: str, c_pointer: bool = False) -> list[str]:
    returns = form.procedure.returns
    name = form.specific(twin) + "_cptr" * c_pointer
    lines = [line for p in form.parameters for line in declaration(form, p)]
    if c_pointer:
        lines = ["type(c_ptr) :: baseptr" if ":: baseptr" in line else line for line in lines]
    if returns:
        lines.append(f"{INTEGERS.get(returns.kind.c_type, 'integer')} :: {name}")
    if form.has_ierror:
        optional = form.f08 or form.chapter == "convert"
        lines.append(f"integer{', optional, intent(out)' * optional} :: ierror")
    arguments = [p.name for p in form.parameters] + ["ierror"] * form.has_ierror
    head = f"{'function' if returns else 'subroutine'} {name}({', '.join(arguments)})"
    if bound := form.bound_name(twin):
        head += f' BOUND("{bound}")'
    return [wrapped(head), *indented(["import", *lines]), "end"]


def is_distinct(form: Form) -> bool:
    """A large form that only trades addresses for counts has the small one's argument types."""
    return not form.large or any(
        p.kind.large_type and p.kind.c_type == "int" for p in form.parameters
    )


def interface(group: list[Form], twin: str) -> list[str]:
    bodies = [interface_body(form, twin) for form in group if is_distinct(form)]
    if not group[0].f08 and group[0].find("baseptr"):
        bodies.append(interface_body(group[0], twin, c_pointer=True))
    generic = f" {twin}{group[0].procedure.symbol()}" * (group[0].f08 or len(bodies) > 1)
    lines = [line for body in bodies for line in body]
    return [f"interface{generic}", *indented(lines), "end interface"]


def interfaces(groups: list[list[Form]], f08: bool) -> str:
    """As in C, only the extensions that work are declared."""
    lines = []
    for group in groups:
        procedure, chosen = group[0].procedure, [form for form in group if form.f08 == f08]
        if chosen and (procedure.built or procedure.prefix == "MPI_"):
            lines += interface(chosen, "") + interface(chosen, "P")
    return "\n".join(indented(lines))


def fortran_outputs(top: Path, sections: list[Section], chapters: list[Chapter]) -> dict[str, str]:
    groups = forms(chapters)

    def template(name: str) -> str:
        return repeated((top / f"src/binding/fortran/{name}.in").read_text(encoding="utf-8"))

    names = template("names.h").replace("@constants@", header_constants(sections))
    older, newer = interfaces(groups, f08=False), interfaces(groups, f08=True)
    texts = {
        "base.f90": template("base.f90").replace("@constants@", f08_constants(sections)),
        "mpi.f90": template("mpi.f90").replace("@interfaces@", older),
        "mpi_f08.f90": template("mpi_f08.f90").replace("@interfaces@", newer),
        "mpif.h": template("mpif.h"),
        "bound_entries.c": bound_source(groups),
        "mpi_entries.c": entry_source(groups, ""),
        "pmpi_entries.c": entry_source(groups, "P"),
    }
    return {
        f"src/binding/generated/fortran/{name}": text.replace("@names@", names)
        for name, text in texts.items()
    }
