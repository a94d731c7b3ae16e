"""Procedures and parameters as C declares them."""

import textwrap

from .kinds import NEVER_CONST
from .table import Parameter, Procedure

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
    # Compilers take MPI_STATUSES_IGNORE and the standard ABI's MPI_UNWEIGHTED for arrays that are
    # too short, unless told of a pointer.
    if p.name.endswith("weights"):
        return declare(declare(c_type, "*"), p.name)
    if p.is_array and p.kind_name != "status":
        return declare(c_type, p.name + ("[][3]" if p.kind_name == "range" else "[]"))
    return declare(declare(c_type, "*") if is_pointer(p) else c_type, p.name)


def call(start: str, arguments: list[str], end: str = "", columns: int = COLUMNS) -> str:
    """`start(arguments)end`, broken between arguments to fit the line."""
    line = ", ".join(argument.replace(" ", "\0") for argument in arguments)
    wrapped = textwrap.fill(
        f"{start.replace(' ', chr(0))}({line}){end}",
        columns,
        subsequent_indent=" " * 8,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace("\0", " ")


def return_type(procedure: Procedure) -> str:
    returns = procedure.returns
    return returns.kind.c_type + " *" * returns.kind.indirect if returns else "int"


def prototype(
    procedure: Procedure, large: bool, twin: str = "", end: str = "", columns: int = COLUMNS
) -> str:
    """The head of one form. `twin` is "P" for the profiling name."""
    c_type = return_type(procedure)
    parameters = [
        declaration(p, large)
        for p in procedure.parameters
        if large or "large_only" not in p.modifiers
    ]
    start = declare(c_type, twin + procedure.symbol(large))
    return call(start, parameters or ["void"], end, columns)
