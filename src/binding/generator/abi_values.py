"""Values that the two ABIs spell differently: which parameters carry them, and C that maps them."""

import re
from dataclasses import dataclass

from .constants import Section
from .table import Parameter, Procedure


@dataclass(frozen=True)
class Family:
    """Constants of which an integer holds one or, with `bits`, several."""

    name: str
    # A pattern for their names, after MPI_.
    constants: str
    # A pattern for "Procedure.parameter:kind".
    parameters: str
    bits: bool = False


def named(parameters: str) -> str:
    return rf"\w+\.({parameters}):\w+"


FAMILIES = [
    Family("rank", "ANY_SOURCE|PROC_NULL|ROOT", r".*:(dest|source|root|rank)"),
    Family("tag", "ANY_TAG", r".*:any_tag"),
    Family("keyval", "KEYVAL_INVALID|TAG_UB|HOST|IO|WTIME_IS_GLOBAL|UNIVERSE_SIZE|LASTUSEDCODE|"
           "APPNUM|WIN_(BASE|SIZE|DISP_UNIT|CREATE_FLAVOR|MODEL)", r".*:keyval"),
    Family("class", r"(T_)?ERR_\w+", ""),
    Family("flavor", r"WIN_FLAVOR_\w+", ""),
    Family("model", "WIN_SEPARATE|WIN_UNIFIED", ""),
    Family("thread", r"THREAD_\w+", named("required|provided")),
    Family("order", r"ORDER_\w+", named("order")),
    Family("distribution", "DISTRIBUTE_(BLOCK|CYCLIC|NONE)", named("array_of_distribs")),
    Family("darg", "DISTRIBUTE_DFLT_DARG", named("array_of_dargs")),
    Family("combiner", r"COMBINER_\w+", named("combiner")),
    Family("typeclass", r"TYPECLASS_\w+", named("typeclass")),
    Family("comparison", "IDENT|CONGRUENT|SIMILAR|UNEQUAL", r"\w+_compare\.result:\w+"),
    Family("split", r"COMM_TYPE_\w+", named("split_type")),
    Family("topology", "GRAPH|CART|DIST_GRAPH", r"Topo_test\.status:\w+"),
    Family("lock", r"LOCK_\w+", named("lock_type")),
    Family("assertion", r"MODE_NO\w+", named("assert"), bits=True),
    Family("amode", r"MODE_(?!NO)\w+", named("amode"), bits=True),
    Family("whence", r"SEEK_\w+", named("whence")),
    Family("verbosity", r"T_VERBOSITY_\w+", named("verbosity")),
    Family("bind", r"T_BIND_\w+", named("bind")),
    Family("scope", r"T_SCOPE_\w+", named("scope")),
    Family("var_class", r"T_PVAR_CLASS_\w+", named("var_class")),
    Family("safety", r"T_CB_\w+", named("cb_safety")),
    Family("ordering", r"T_SOURCE_\w+", named("ordering")),
]  # fmt: skip

# Members of C enumerations, which the header's template declares: MPICH's value, the standard's.
ENUMERATORS = {
    "MPI_T_CB_REQUIRE_NONE": (0, 0),
    "MPI_T_CB_REQUIRE_MPI_RESTRICTED": (1, 3),
    "MPI_T_CB_REQUIRE_THREAD_SAFE": (2, 15),
    "MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE": (3, 63),
    "MPI_T_SOURCE_ORDERED": (0, 1),
    "MPI_T_SOURCE_UNORDERED": (1, 2),
}

HANDLE_TYPES = "MPI_(Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Win)"


def family_of(procedure: Procedure, p: Parameter) -> str | None:
    """The X of the functions MPIA_X_in and MPIA_X_out that translate the parameter's integers."""
    if p.kind.handle:
        return "handle"
    # A status keeps the program's values, and these calls only copy them.
    if procedure.name.startswith("Status_"):
        return None
    if p.name in ("errorcode", "errorclass") and procedure.name != "Abort":
        return "error"
    described = f"{procedure.name}.{p.name}:{p.kind_name}"
    return next((f.name for f in FAMILIES if re.fullmatch(f.parameters, described)), None)


def function(name: str, lines: list[str]) -> str:
    return "\n".join([f"static inline int MPIA_{name}(int value)", "{", *lines, "}"])


def switch(name: str, mapping: dict[int, int]) -> str:
    """Other values stay, but for those that would look like a constant: they take a free place."""
    free = sorted(mapping.keys() - mapping.values())
    mapping = mapping | dict(zip(sorted(set(mapping.values()) - mapping.keys()), free))
    lines = ["    if (likely(value >= 0))", "        return value;"] * (max(mapping) < 0)
    lines += ["    switch (value) {"]
    lines += [f"    case {key}: return {to};" for key, to in mapping.items() if key != to]
    return function(name, [*lines, "    default: return value;", "    }"])


def bit_by_bit(name: str, mapping: dict[int, int]) -> str:
    lines = [f"        | (value & {key} ? {to} : 0)" for key, to in mapping.items()]
    return function(name, [f"    return (value & ~{sum(mapping)} ? 1 << 30 : 0)", *lines, "    ;"])


def values_header(sections: list[Section]) -> str:
    """ABI_X is the standard ABI's MPI_X, as an integer."""
    pairs = ENUMERATORS.copy()
    handles = {}
    for section in sections:
        for name, value in section.standard.items():
            pairs[name] = int(section.values[name], 0), int(value)
            if re.fullmatch(HANDLE_TYPES, section.c_type):
                handles[value] = f"X({value}, (int){section.values[name]})"

    blocks = [
        "/* Generated from src/binding/constants.def. Do not edit. */\n#pragma once",
        '#include "util/compiler.h"',
        "\n".join(f"#define ABI{name[3:]} ({value})" for name, (_, value) in pairs.items()),
    ]
    # MPICH gives MPI_REQUEST_NULL the value of MPI_MESSAGE_NULL.
    del handles[str(pairs["MPI_MESSAGE_NULL"][1])]
    blocks.append(" \\\n    ".join(["#define MPIA_PREDEFINED_HANDLES(X)", *handles.values()]))
    for family in FAMILIES:
        out = dict(pair for n, pair in pairs.items() if re.fullmatch(family.constants, n[4:]))
        write = bit_by_bit if family.bits else switch
        blocks.append(write(f"{family.name}_in", {to: key for key, to in out.items()}))
        blocks.append(write(f"{family.name}_out", out))
    return "\n\n".join(blocks) + "\n"
