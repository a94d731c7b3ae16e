"""The function that all forms of a procedure share: it checks, converts, and calls the core.

It runs under the lock, takes every count at full width, and returns an error code. In it, `x_` is
the object behind the handle `x`.
"""

from itertools import groupby

from .buffers import Buffers
from .c_syntax import call, declaration, is_pointer, is_view, view
from .c_watch import can_leak, watched_call
from .kinds import Handle
from .table import Parameter, Procedure


def served_parameters(procedure: Procedure) -> list[Parameter]:
    return [p for p in procedure.parameters if p.kind_name != "varargs"]


def is_widened(p: Parameter) -> bool:
    return not p.is_array and p.kind.large_type is not None


def wide_declaration(p: Parameter) -> str:
    if is_view(p):
        return f"MPIR_Counts {p.name}"
    if is_widened(p):
        return f"MPI_Count {'*' * is_pointer(p)}{p.name}"
    return declaration(p, large=True)


def converted(p: Parameter) -> Handle | None:
    """The parameter's handle, if the core takes a pointer in its place."""
    handle = None if p.is_array and p.kind_name == "info" else p.kind.handle
    return handle if handle and (handle.looked_up or p.direction == "out") else None


class Body:
    def __init__(self, procedure: Procedure) -> None:
        self.procedure = procedure
        self.parameters = served_parameters(procedure)
        self.buffers = Buffers(procedure)
        # Statements, each with the conditions under which it runs.
        self.steps: list[tuple[list[str], str]] = []

    def do(self, p: Parameter, statement: str) -> None:
        self.steps.append((self.buffers.significance(p), statement))

    def require(self, p: Parameter, function: str, *arguments: str) -> None:
        listed = ", ".join([f'"{p.name}"', *arguments])
        self.do(p, f"MPIR_TRY({function}({listed}));")

    def check_pointer(self, p: Parameter) -> None:
        if p.modifiers & {"optional", "large_only"} or p.kind_name in ("data", "bytes"):
            return
        if is_pointer(p) and not (p.kind.may_be_null and p.direction == "in"):
            self.require(p, "MPIB_check_pointer", f"{p.name} != NULL")

    def find_handle(self, p: Parameter, handle: Handle) -> None:
        value = "*" * is_pointer(p) + p.name
        if users := self.buffers.described_by(p):
            count = users[0].count
            self.require(p, "MPIB_find_committed", value, "1" if count.is_array else count.name,
                         f"&{p.name}_")  # fmt: skip
            if not count.is_array:
                self.require(count, "MPIB_check_total", count.name, f"{p.name}_")
            return
        self.do(p, f"{p.name}_ = MPIR_{handle.struct}_find({value});")
        if "unchecked" not in p.modifiers:
            found = f"{p.name}_" + f" || {value} == {handle.null}" * ("optional" in p.modifiers)
            number = f"MPIR_{handle.struct}_c2f({value})" if handle.boxed else value
            self.require(p, "MPIB_check_handle", number, found, handle.error_class)
        if p.kind.check:
            self.require(p, p.kind.check, f"{p.name}_")
        if p.kind_name == "topocomm":
            self.do(p, "MPIR_Neighbors neighbors;")
            self.do(p, f"MPIR_TRY(MPIR_Topo_neighbors({p.name}_, &neighbors));")

    def check_scalar(self, p: Parameter) -> None:
        self.check_pointer(p)
        if p.direction == "out":
            return
        if handle := converted(p):
            self.find_handle(p, handle)
        elif p.kind.check:
            self.require(p, p.kind.check, p.name, *[self.buffers.comm] * p.kind.check_takes_comm)
        elif p.kind.negative and p.direction == "in":
            self.require(p, "MPIB_check_not_negative", p.name, p.kind.negative)

    def has_room(self, p: Parameter) -> bool:
        """Whether the array's length is an `inout`, which comes in as its room."""
        return any(q.name == p.length and q.direction == "inout" for q in self.parameters)

    def check_array(self, p: Parameter) -> None:
        length = self.buffers.length(p)
        if not length:
            return
        if self.has_room(p):
            if p.kind_name != "datatype":
                return
            self.do(p, f"int {p.name}_room = {length} ? *{length} : 0;")
            length = f"{p.name}_room"
        if "optional" not in p.modifiers:
            values = p.name + ".values" * is_view(p)
            self.require(p, "MPIB_check_pointer", f"{values} != NULL || {length} == 0")
        if p.kind_name == "datatype" and p.direction == "out":
            self.do(p, f"MPIR_TRY(MPIB_types_reserve(&{p.name}_, {length}));")
        elif p.kind_name == "datatype":
            users = self.buffers.described_by(p)
            counts = f"&{users[0].count.name}" if users else "NULL"
            self.require(p, "MPIB_types_find", p.name, length, counts, f"&{p.name}_")
        elif p.kind.negative and p.direction == "in":
            self.require(p, "MPIB_check_elements", view(p), length, p.kind.negative)

    def check_all(self) -> None:
        """The communicator and root come first, as they say which other arguments matter."""
        procedure = self.procedure
        leading = [p for p in (procedure.comm, procedure.first("root")) if p]
        for p in leading + [p for p in self.parameters if p not in leading and not p.is_array]:
            self.check_scalar(p)
        for p in self.parameters:
            if p.is_array:
                self.check_array(p)
            elif p.kind_name == "bytes" and (size := procedure.first("size", "span", after=p)):
                self.require(p, "MPIB_check_bytes", p.name, size.name)
        # Accumulates allow other operations than reductions do, and check them in the core.
        if self.buffers.all and (op := procedure.first("op")) and not procedure.first("win"):
            datatype = self.buffers.all[-1].datatype
            self.do(datatype, f"MPIR_TRY(MPIR_Op_check({op.name}_, {datatype.name}_));")
        self.steps += [(when, f"MPIR_TRY({check});") for when, check in self.buffers.checks()]

    def locals(self) -> list[str]:
        lines = []
        for p in self.parameters:
            if handle := converted(p):
                pointer = f"MPIR_{handle.struct} *{p.name}_ = NULL;"
                lines.append(f"MPIB_TYPES({p.name}_);" if p.is_array else pointer)
        return lines

    def clear_outputs(self) -> list[str]:
        """Programs written for MPICH may look at a new communicator to see if its call failed."""
        made = [p for p in self.parameters if p.direction == "out" and p.kind.c_type == "MPI_Comm"]
        return [f"if ({p.name}) *{p.name} = MPI_COMM_NULL;" for p in made]

    def argument(self, p: Parameter) -> str:
        if converted(p):
            return f"{p.name}_.items" if p.is_array else "&" * (p.direction == "out") + f"{p.name}_"
        if is_view(p) and (conditions := self.buffers.significance(p)):
            return f"{' && '.join(conditions)} ? {p.name} : (MPIR_Counts){{0}}"
        return p.name

    def hand_over(self, p: Parameter, handle: Handle) -> str:
        if p.is_array:
            length = f"{p.name}_room" if self.has_room(p) else self.buffers.length(p)
            if "optional" in p.modifiers:
                length = f"{p.name} ? {length} : 0"
            return f"MPIB_types_give(&{p.name}_, {length}, {p.name});"
        give = f"MPIU_handle_give(&{p.name}_->object)"
        if handle.boxed:
            give = f"MPIR_{handle.struct}_f2c({give})"
        if p.kind_name == "request":
            return f"*{p.name} = {give};"
        if "optional" in p.modifiers:
            release = f"MPIR_{handle.struct}_release({p.name}_)"
            return f"if ({p.name}) *{p.name} = {give}; else {release};"
        return f"*{p.name} = {p.name}_ ? {give} : {handle.null};"

    def call_core(self) -> list[str]:
        arguments = [self.argument(p) for p in self.parameters]
        arguments += ["large"] * ("tells_form" in self.procedure.flags)
        arguments += ["&MPIB_dialect"] * ("dialect" in self.procedure.flags)
        core = f"{self.procedure.core_name}({', '.join(arguments)})"
        handles = [(p, handle) for p in self.parameters if (handle := converted(p))]
        made = [f"{p.name}_" for p, _ in handles if can_leak(p)]
        serve = [f"int code = {core};"]
        if not self.procedure.flags.keys() & {"tool", "unlocked"}:
            serve = watched_call(self.procedure, self.buffers, core, [*made, "NULL"][0])
        for p, handle in handles:
            if p.direction == "free":
                # The extra reference keeps the object until its handle has been withdrawn.
                return [
                    f"MPIR_{handle.struct}_hold({p.name}_);",
                    *serve,
                    "if (!code) {",
                    f"    MPIU_handle_take(&{p.name}_->object);",
                    f"    *{p.name} = {handle.null};",
                    "}",
                    f"MPIR_{handle.struct}_release({p.name}_);",
                    "return code;",
                ]
        outputs = [self.hand_over(p, handle) for p, handle in handles if p.direction == "out"]
        return [*serve, "MPIR_TRY(code);", *outputs, "return MPI_SUCCESS;"]

    def lines(self) -> list[str]:
        lines = self.locals() + self.clear_outputs()
        # No communicator is valid unless MPI is running, so its lookup is check enough.
        comm = self.procedure.comm
        has_comm = comm and not comm.modifiers & {"optional", "unchecked"}
        if not has_comm and not self.procedure.flags.keys() & {"anytime", "hot"}:
            lines.append("MPIR_TRY(MPIB_check_active());")
        if "tool" in self.procedure.flags:
            lines.append("MPIR_TRY(MPIR_T_is_active() ? MPI_SUCCESS : MPI_T_ERR_NOT_INITIALIZED);")
        self.check_all()
        for conditions, steps in groupby(self.steps, key=lambda step: step[0]):
            statements = [statement for _, statement in steps]
            if conditions:
                indented = [f"    {statement}" for statement in statements]
                statements = [f"if ({' && '.join(conditions)}) {{", *indented, "}"]
            lines += statements
        return lines + self.call_core()


def body_name(procedure: Procedure) -> str:
    return f"serve_{procedure.name}"


def body_function(procedure: Procedure) -> str:
    """A hot one is inlined without watchers, and has a twin for threads that lack the bias."""
    name, served = body_name(procedure), served_parameters(procedure)
    parameters = [wide_declaration(p) for p in served]
    parameters += ["bool large"] * ("tells_form" in procedure.flags)
    body = ["{", *(f"    {line}" for line in Body(procedure).lines()), "}"]
    if "hot" not in procedure.flags:
        return "\n".join([call(f"static int {name}", parameters or ["void"]), *body])
    arguments = ", ".join([*(p.name for p in served), "MPIR_watching"])
    return "\n".join([
        call(f"MPIU_INLINE int {name}", [*parameters, "bool watched"]), *body, "",
        call(f"static MPIU_NOINLINE int {name}_by_mutex", parameters),
        "{", "    MPID_lock_mutex();", f"    return {name}({arguments});", "}",
    ])  # fmt: skip
