"""Procedures and parameters as C declares them."""

import textwrap

from .kinds import NEVER_CONST
from .table import Chapter, Parameter, Procedure

COLUMNS = 100


def declare(c_type: str, name: str) -> str:
    return c_type + name if c_type.endswith("*") else f"{c_type} {name}"


def value_type(p: Parameter, large: bool) -> str:
    return (large and p.kind.large_type) or p.kind.c_type


def is_pointer(p: Parameter) -> bool:
    """Whether a scalar is passed by address."""
    return p.kind.indirect or p.direction != "in" or "by_pointer" in p.modifiers


def is_view(p: Parameter) -> bool:
    """Whether the core takes the array as MPIR_Counts."""
    return p.is_array and p.direction == "in" and p.kind.large_type is not None


def view(p: Parameter) -> str:
    return p.name if is_view(p) else f"MPIR_COUNTS({p.name})"


def declaration(p: Parameter, large: bool) -> str:
    if p.kind_name == "varargs":
        return "..."
    c_type = value_type(p, large)
    if p.direction == "in" and (p.is_array or p.kind.indirect):
        if "mutable" not in p.modifiers and p.kind_name not in NEVER_CONST:
            c_type = "const " + c_type
    # Compilers take MPI_STATUSES_IGNORE for an array that is too short, unless told of a pointer.
    if p.is_array and p.kind_name != "status":
        return declare(c_type, p.name + ("[][3]" if p.kind_name == "range" else "[]"))
    return declare(declare(c_type, "*") if is_pointer(p) else c_type, p.name)


def call(start: str, arguments: list[str], end: str = "", indent: str = "") -> str:
    """`start(arguments)end`, broken between arguments to fit the line."""
    line = ", ".join(argument.replace(" ", "\0") for argument in arguments)
    wrapped = textwrap.fill(
        f"{start.replace(' ', chr(0))}({line}){end}",
        COLUMNS,
        initial_indent=indent,
        subsequent_indent=indent + " " * 8,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace("\0", " ")


def prototype(procedure: Procedure, large: bool, twin: str = "", end: str = "") -> str:
    """The head of one form. `twin` is "P" for the profiling name."""
    returns = procedure.returns
    c_type = returns.kind.c_type + " *" * returns.kind.indirect if returns else "int"
    parameters = [
        declaration(p, large)
        for p in procedure.parameters
        if large or "large_only" not in p.modifiers
    ]
    return call(declare(c_type, twin + procedure.symbol(large)), parameters or ["void"], end)


def header_prototypes(chapters: list[Chapter], prefix: str) -> str:
    """Every standard procedure, but only the extensions that work, as builds probe for those."""
    blocks = []
    for twin in ("", "P"):
        for chapter in chapters:
            heads = [
                prototype(procedure, large, twin, ";")
                for procedure in chapter.procedures
                if procedure.prefix == prefix and (procedure.built or prefix == "MPI_")
                for large in procedure.widths
            ]
            if heads:
                title = f"/* {'Profiling twins' if twin else 'Procedures'}: {chapter.name} */"
                blocks.append("\n".join([title, *heads]))
    return "\n\n".join(blocks)
