"""The functions of the standard ABI. Each translates, and calls its namesake in the MPICH ABI.

In them, `x_` is the parameter `x` as that namesake takes it.
"""

import re
from dataclasses import dataclass, field

from .abi_values import HANDLE_TYPES, family_of
from .c_syntax import call, declaration, is_pointer, prototype, return_type
from .source import TableError
from .table import Chapter, Parameter, Procedure

# The function in abi/translate.h for other inputs, by a pattern for "Procedure.parameter:kind".
INPUTS = {
    r".*:data": "MPIA_data",
    r"(Buffer_attach|\w+_attach_buffer)\.buffer:\w+": "MPIA_attached",
    r"Dist_graph\w+\.\w*weights:\w+": "MPIA_weights",
    r"File_set_view\.disp:\w+": "MPIA_displacement",
    r"T_pvar_(?!handle_)\w+\.handle:\w+": "MPIA_pvar_handle",
}
# What mends the outputs of some calls after they have succeeded. See abi/calls.c.
AFTERWARDS = {
    "Abi_get_version": "MPIA_version_out(abi_major, abi_minor)",
    "Attr_get": "MPIA_attribute_out(keyval, attribute_val, *flag)",
    "Comm_get_attr": "MPIA_attribute_out(comm_keyval, attribute_val, *flag)",
    "Win_get_attr": "MPIA_attribute_out(win_keyval, attribute_val, *flag)",
    r"Buffer_detach|\w+_detach_buffer": "MPIA_detached(buffer_addr)",
    "Type_get_contents": "MPIA_contents_out(datatype, array_of_integers)",
}
# Rows whose namesake is reached through a function of abi/dialect.c.
WRAPPED = {"MPI_Grequest_start"}


def in_standard_abi(procedure: Procedure) -> bool:
    """It leaves the conversions for Fortran to a library above it."""
    return not re.search("2f|f2c|f082", procedure.name)


def matching(patterns: dict[str, str], text: str) -> str | None:
    return next((to for pattern, to in patterns.items() if re.fullmatch(pattern, text)), None)


def standard_types(text: str) -> str:
    text = re.sub(rf"\b{HANDLE_TYPES}\b", "MPIA_Handle", text)
    return re.sub(r"\bMPI_Status\b", "MPIA_Status", text)


@dataclass
class Translation:
    procedure: Procedure
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def length(self, p: Parameter) -> str:
        """How many elements of the array the call may touch."""
        length = p.length or ""
        comm = self.procedure.comm.name if self.procedure.comm else ""
        if length == "peers" or length.endswith("_neighbors"):
            length = f"MPIA_{length}({comm})"
        elif any(q.name == length and is_pointer(q) for q in self.procedure.parameters):
            length = f"{length} ? *{length} : 0"
        elif not self.procedure.built:
            length = "0"
        elif not length:
            raise TableError(self.procedure.where, f"the standard ABI needs {p.name}'s length")
        if p.place == "@root":
            return f"MPIA_is_root({comm}, root) ? {length} : 0"
        data = self.procedure.first("data")
        if p.name == "sendtypes" and data and "in_place" in data.modifiers:
            return f"(intptr_t){data.name} == ABI_IN_PLACE ? 0 : {length}"
        return length

    def array(self, p: Parameter, family: str) -> str:
        name = p.name
        self.before.append(f"MPIA_ARRAY({name}_, {name}, {self.length(p)}, int);")
        if p.direction == "out":
            self.before.append(f"MPIA_ints_clear(&{name}_);")
        elif family == "handle":
            self.before.append(f"MPIA_handles_in(&{name}_, {name});")
        else:
            self.before.append(f"MPIA_ints_in(&{name}_, {name}, MPIA_{family}_in);")

        if p.direction == "out" and family != "handle":
            self.after.append(f"MPIA_ints_out({name}, &{name}_, MPIA_{family}_out);")
        elif p.direction != "in":
            noun = "requests" if p.kind_name == "request" else "handles"
            self.after.append(f"MPIA_{noun}_out({name}, &{name}_);")
        return f"{name}_.items"

    def scalar(self, p: Parameter, family: str) -> str:
        """An output is stored only if the call has changed it."""
        name, c_type = p.name, p.kind.c_type
        boxed = p.kind.handle and p.kind.handle.boxed
        box, unbox = ("MPIR_File_f2c", "MPIR_File_c2f") if boxed else (f"({c_type})", "")
        if not is_pointer(p):
            return f"{box}(MPIA_{family}_in({name}))" if boxed else f"MPIA_{family}_in({name})"
        given = "MPIA_UNSET" if p.direction == "out" else f"{name} ? MPIA_{family}_in(*{name}) : 0"
        self.before.append(f"{c_type} {name}_ = {box}({given}), {name}_was = {name}_;")
        if p.kind_name in ("request", "message"):
            family = p.kind_name
        self.after.append(f"if ({name}_ != {name}_was)")
        self.after.append(f"    *{name} = MPIA_{family}_out({unbox}({name}_));")
        return f"{name} ? &{name}_ : NULL"

    def status(self, p: Parameter) -> str:
        name = p.name
        if p.is_array:
            self.before.append(f"MPIA_ARRAY({name}_, {name}, {self.length(p)}, MPI_Status);")
            self.before.append(f"if ({name}) MPIA_statuses_clear(&{name}_);")
            self.after.append(f"if ({name}) MPIA_statuses_out({name}, &{name}_);")
            return f"{name} ? {name}_.items : MPI_STATUSES_IGNORE"
        if p.direction == "out":
            self.before.append(f"MPI_Status {name}_ = MPIA_STATUS_UNSET;")
            self.after.append(f"MPIA_status_out({name}, &{name}_);")
        else:
            self.before.append(f"MPI_Status {name}_ = MPIA_status_copy_in({name});")
            if p.direction == "inout":
                self.after.append(f"MPIA_status_copy_out({name}, &{name}_);")
        return f"{name} ? &{name}_ : MPI_STATUS_IGNORE"

    def argument(self, p: Parameter) -> str:
        if p.kind_name == "status":
            return self.status(p)
        family = family_of(self.procedure, p)
        # No constant is valid in an array of ranks that has no length.
        if family and not (family == "rank" and p.length == ""):
            return self.array(p, family) if p.is_array else self.scalar(p, family)
        function = matching(INPUTS, f"{self.procedure.name}.{p.name}:{p.kind_name}")
        return f"{function}({p.name})" if function else p.name

    def lines(self, parameters: list[Parameter], symbol: str) -> list[str]:
        procedure = self.procedure
        if procedure.name.endswith(("_toint", "_fromint")):
            return [f"return (int){parameters[0].name};"]
        arguments = [self.argument(p) for p in parameters if p.kind_name != "varargs"]
        callee = f"MPIA_{procedure.name}" if symbol in WRAPPED else f"MPIB_{symbol}"
        if procedure.returns:
            return [call(f"return {callee}", arguments, ";")]
        if mend := matching(AFTERWARDS, procedure.name):
            self.after += ["if (code == MPI_SUCCESS)", f"    {mend};"]
        serve = call(f"int code = {callee}", arguments, ";")
        return [*self.before, serve, *self.after, "return MPIA_result(code);"]


def entry_function(procedure: Procedure, large: bool) -> str:
    symbol = procedure.symbol(large)
    parameters = [p for p in procedure.parameters if large or "large_only" not in p.modifiers]
    declared = [standard_types(declaration(p, large)) for p in parameters] or ["void"]
    head = call("MPIA_ENTRY", [standard_types(return_type(procedure)), symbol, *declared])
    lines = Translation(procedure).lines(parameters, symbol)
    undeclared = [prototype(procedure, large, "P", ";")] * (not procedure.built)
    return "\n".join([*undeclared, head, "{", *(f"    {line}" for line in lines), "}"])


def abi_source(chapters: list[Chapter]) -> str:
    blocks = ["/* Generated from src/binding/api. Do not edit. */"]
    blocks += ['#include "binding/abi/translate.h"']
    for chapter in chapters:
        for procedure in filter(in_standard_abi, chapter.procedures):
            blocks += [entry_function(procedure, large) for large in procedure.widths]
    return "\n\n".join(blocks) + "\n"
