"""The entry points of libmpifort: C functions that convert Fortran's arguments and call C's.

An MPI_ entry point calls the MPI_ function and a PMPI_ one the PMPI_ function, so a tool sees each
call once in whichever languages it wraps. In the code, `x_` is the C form of the argument `x`.
"""

from .c_syntax import call, is_pointer, prototype
from .fortran_rows import OLD, STATUS_CONVERSIONS, Form, is_buffer, is_string
from .table import Parameter

HEAD = """/* Generated from src/binding/api. Do not edit. */
#include "binding/fortran/entry.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
"""

# Arguments in which an address has a special meaning, with the function that knows it.
SPECIAL = {
    "array_of_errcodes": "MPIF_errcodes",
    "array_of_statuses": "MPIF_statuses",
    "destweights": "MPIF_weights",
    "read_conversion_fn": "MPIF_conversion",
    "sourceweights": "MPIF_weights",
    "weights": "MPIF_weights",
    "write_conversion_fn": "MPIF_conversion",
}
# Calls whose buffers are just places, or the single items there.
PLACE_ONLY = {"Compare_and_swap", "Fetch_and_op", "Free_mem", "Get_address", "Win_detach"}
# Strings whose leading blanks count.
VERBATIM = {"comm_name", "string", "type_name", "win_name"}
# The function that converts each list of strings, and what it takes besides the list.
STRING_LISTS = {
    "argv": ("MPIF_argv", ""),
    "array_of_argv": ("MPIF_argvs", ", *count"),
    "array_of_commands": ("MPIF_commands", ", *count"),
}
# Lengths of an output string that count its terminator in C only.
STRING_ROOM = {"buflen", "pset_len"}
# The argument by which the core recognises a call that is lent Fortran's dialect.
SUBJECTS = ("dtype_file_extent_fn", "copy_fn", "copy_attr_fn", "errhandler_fn", "function")


class Entry:
    def __init__(self, form: Form, plain: bool = False) -> None:
        self.form = form
        self.plain = plain  # serves only contiguous buffers, and hands others on
        self.before: list[str] = []
        self.after: list[str] = []
        # C arguments that were settled along with another one.
        self.settled: dict[str, str] = {}
        self.found = " && *flag" if form.find("flag") else ""

    def local(self, p: Parameter, c_type: str, value: str) -> str:
        self.before.append(f"{c_type} {p.name}_ = {value};")
        return f"{p.name}_"

    def on_success(self, statement: str, condition: str = "") -> None:
        """A call with a flag has results only if it sets that."""
        self.after += [f"if (!code{self.found}{condition})", f"    {statement}"]

    def items(self, p: Parameter) -> str:
        """The address of the count and datatype that belong to this buffer alone, or NULL."""
        parameters = self.form.parameters
        rest = parameters[parameters.index(p):][1:3]
        own = [q.kind_name for q in rest] == ["count", "datatype"]
        if not own or self.form.chapter in ("coll", "op", "mpix"):
            return "NULL"
        count, datatype = (q.name for q in rest)
        self.before.append(f"MPIF_Items {p.name}_items = {{*{count}, *{datatype}}};")
        self.settled |= {count: f"{p.name}_items.count", datatype: f"{p.name}_items.datatype"}
        return f"&{p.name}_items"

    def section(self, p: Parameter) -> str:
        form = self.form
        if self.plain or form.name in PLACE_ONLY or form.name.endswith("_end"):
            return f"MPIF_f08_buffer({p.name}->base)"
        uses = ["MPIF_WRITES"] * (p.direction != "in")
        if form.is_later():
            uses.append("MPIF_UNTIL_LATER")
        elif form.find("request"):
            uses.append("MPIF_UNTIL_REQUEST")
        arguments = f"&call, {p.name}, {' | '.join(uses) or 0}, {self.items(p)}"
        return self.local(p, "void *", f"MPIF_section({arguments})")

    def buffer(self, p: Parameter) -> str:
        address = self.section(p) if self.form.f08 else f"MPIF_buffer({p.name})"
        attached = p.name == "buffer" and p.kind_name == "bytes"
        return f"MPIF_attached({address})" if attached else address

    def string(self, p: Parameter) -> str:
        text = f"{p.name}, {p.name}_length"
        if p.direction != "in":
            self.before.append(f"char {p.name}_[MPIF_LONGEST];")
            room = next((q.name for q in self.form.parameters if q.name in STRING_ROOM), None)
            wanted = f" && {room}_given > 0" if room else ""
            self.on_success(f"MPIF_give_string({text}, {p.name}_);", wanted)
            return f"{p.name}_"
        if p.name in STRING_LISTS:
            function, more = STRING_LISTS[p.name]
            value = f"MPIF_is_root(*root, *comm) ? {function}(&call, {text}{more}) : NULL"
            return self.local(p, "void *", value)
        function = "MPIF_string" if p.name in VERBATIM else "MPIF_stripped"
        return self.local(p, "char *", f"{function}(&call, {text})")

    def string_room(self, p: Parameter) -> str:
        name = p.name
        self.before.append(f"int {name}_given = *{name};")
        self.on_success(f"*{name} = {name}_ - 1;")
        room = f"*{name} > 0 ? MPIU_MIN(*{name}, MPIF_LONGEST - 1) + 1 : *{name}"
        return "&" + self.local(p, "int", room)

    def file(self, p: Parameter) -> str:
        if p.direction == "in":
            return f"PMPI_File_f2c(*{p.name})"
        self.after.append(f"*{p.name} = PMPI_File_c2f({p.name}_);")
        value = "MPI_FILE_NULL" if p.direction == "out" else f"PMPI_File_f2c(*{p.name})"
        return "&" + self.local(p, "MPI_File", value)

    def output(self, p: Parameter, c_type: str, value: str) -> str:
        """An output that C stores in a local of another type."""
        self.on_success(f"*{p.name} = {value};")
        return "&" + self.local(p, c_type, "0")

    def attribute(self, p: Parameter) -> str:
        keyval = self.form.parameters[1].name
        if p.direction == "in":
            return f"(void *)(MPI_Aint)*{p.name}"
        return self.output(p, "void *", f"MPIF_attribute(*{keyval}, {p.name}_)")

    def old_address(self, p: Parameter) -> str:
        if p.is_array:
            return self.local(p, "MPI_Aint *", f"MPIF_widen(&call, {p.name}, *count)")
        return self.output(p, "MPI_Aint", f"{p.name}_") if p.direction == "out" else f"*{p.name}"

    def detached(self, p: Parameter) -> str:
        """Only mpi_f08 has a pointer to store it in."""
        if self.form.f08:
            return self.output(p, "void *", f"MPIF_detached({p.name}_)")
        return "&(void *){NULL}"

    def generalized(self, p: Parameter) -> str:
        if p.kind_name == "callback":
            return "MPIF_" + p.name
        self.after += ["if (code)", f"    free({p.name}_);"]
        state = f"MPIF_grequest_state(&call, query_fn, free_fn, cancel_fn, {p.name})"
        return self.local(p, "void *", state)

    def indices(self, p: Parameter) -> str:
        count, preset = ("*outcount", "*outcount") if p.is_array else ("1", f"*{p.name}")
        self.before.append(f"{preset} = MPI_UNDEFINED;")
        self.after.append(f"MPIF_count_from_one({p.name}, {count});")
        return p.name

    def argument(self, p: Parameter) -> str:
        form, name = self.form, p.name
        if name in self.settled:
            return self.settled[name]
        if p not in form.parameters:
            return "NULL" if is_pointer(p) or p.is_array else "0"
        if name in SPECIAL:
            return f"{SPECIAL[name]}({name})"
        if p.kind_name == "status":
            return f"MPIF_status({name})"
        if is_buffer(p):
            return self.buffer(p)
        if is_string(p):
            return self.string(p)
        if name in STRING_ROOM:
            return self.string_room(p)
        if (form.name, name) in (("Info_get", "valuelen"), ("Get_coll_protocol", "length")):
            return f"MPIU_MIN(*{name}, MPIF_LONGEST - 1)"
        if p.kind_name == "file":
            return self.file(p)
        if p.kind_name == "attribute":
            return self.attribute(p)
        if p.kind_name == "keyval" and p.direction == "in":
            return f"MPIF_c_keyval(*{name})"
        if form.name == "Grequest_start" and name != "request":
            return self.generalized(p)
        if name == "extra_state":
            return f"(void *)(MPI_Aint)*{name}"
        if name == "buffer_addr":
            return self.detached(p)
        if form.chapter == "request" and name in ("index", "array_of_indices"):
            return self.indices(p)
        if form.name in OLD and p.kind.c_type == "MPI_Aint":
            return self.old_address(p)
        if p.kind_name == "logical" and p.direction == "out" and not p.is_array:
            self.after.insert(0, f"*{name} = {name}_ != 0;")
            return "&" + self.local(p, "int", "0")
        return name if is_pointer(p) or p.is_array else f"*{name}"

    def declaration(self, p: Parameter) -> str:
        if is_buffer(p):
            c_type = "const MPIF_Array" if self.form.f08 else "void"
        elif is_string(p):
            c_type = "char"
        elif p.name == "buffer_addr":
            c_type = "void *"
        elif p.kind_name in ("callback", "range"):
            c_type = "void"
        else:
            c_type = self.form.c_type(p)
        return f"{c_type} *{p.name}"

    def lend_dialect(self) -> None:
        form = self.form
        subject = next((p.name for p in form.parameters if p.name.endswith(SUBJECTS)), None)
        if form.find("attribute_val"):
            subject = "*" + form.parameters[1].name
        if subject:
            old = form.name in OLD and form.chapter == "attr"
            dialect = "&MPIF_old_dialect" if old else "&MPIF_dialect"
            self.before.append(f"MPIR_F_lend_dialect({dialect}, (intptr_t){subject});")
            self.after.append("MPIR_F_lend_dialect(NULL, 0);")

    def guarded(self, c_call: str) -> str:
        """The call, unless an argument could not be converted."""
        procedure = self.form.procedure
        owner = procedure.first("file", "win") or procedure.comm
        kind = owner.kind.handle.struct.upper() if owner and owner.kind.handle else "COMM"
        handle = f"*{owner.name}" if owner else "MPI_COMM_NULL"
        if self.form.chapter == "io" and kind != "FILE":
            kind, handle = "FILE", "0"
        request = "code ? NULL : request" if self.form.find("request") else "NULL"
        self.before.insert(0, "MPIF_Call call = {0};")
        self.after += ["if (call.held)", f"    MPIF_release(&call, {request});"]
        failure = f'MPIF_fail(&call, "{procedure.symbol()}", MPIR_OWNER_{kind}, {handle})'
        return f"unlikely(call.problem) ? {failure}\n            : {c_call}"

    def statements(self, twin: str) -> list[str]:
        form, procedure = self.form, self.form.procedure
        arguments = [
            self.argument(p)
            for p in procedure.parameters
            if p.kind_name != "varargs" and (form.large or "large_only" not in p.modifiers)
        ]
        c_call = f"{twin}{procedure.symbol(form.large)}({', '.join(arguments)})"
        if not form.has_ierror:
            return [f"return {c_call};" if procedure.returns else f"{c_call};"]
        self.lend_dialect()
        if any("&call" in line for line in self.before):
            c_call = self.guarded(c_call)
        finish = ["if (ierror)", "    *ierror = code;"]
        return [*self.before, f"int code = {c_call};", *self.after, *finish]

    def function(self, twin: str) -> str:
        """Its definition, with @ for its name."""
        form, returns = self.form, self.form.procedure.returns
        parameters = [self.declaration(p) for p in form.parameters]
        parameters += ["MPI_Fint *ierror"] * form.has_ierror
        parameters += [f"size_t {p.name}_length" for p in form.parameters if is_string(p)]
        c_type = returns.kind.c_type if returns else "void"
        head = call(f"static MPIU_NOINLINE {c_type} @", parameters or ["void"])
        lines = self.statements(twin)
        if self.plain:
            plain = [f"MPIF_is_plain({p.name})" for p in form.parameters if is_buffer(p)]
            names = ", ".join([*(p.name for p in form.parameters), "ierror"])
            lines[:0] = [f"if (unlikely(!({' && '.join(plain)})))", f"    return @_any({names});"]
        return "\n".join([head, "{", *(f"    {line}" for line in lines), "}"])


def definition(form: Form, twin: str) -> str:
    """A hot call keeps what array sections need out of its way."""
    general = Entry(form).function(twin)
    if "hot" not in form.procedure.flags or "MPIF_section" not in general:
        return general
    return general.replace("@", "@_any") + "\n\n" + Entry(form, plain=True).function(twin)


def symbols(form: Form, twin: str) -> list[str]:
    """The standard's name, and the spellings of MPICH 4.0 and 5.0."""
    name = (twin + form.procedure.symbol(form.large)).lower()
    if not form.f08:
        names = [name, f"{name}_cptr"] if form.find("baseptr") else [name]
        return [s for each in names for s in (each, each + "_", each + "__", each.upper())]
    names = sorted({name + form.suffix, form.specific(twin).lower()})
    if form.large:
        names += [each.replace("_c" + form.suffix, form.suffix + "_large") for each in names]
    in_module = [f"__mpi_f08_types_MOD_{name}"] * (form.name in STATUS_CONVERSIONS)
    return [each + "_" for each in names] + in_module


def entry_source(groups: list[list[Form]], twin: str) -> str:
    """Forms that convert alike share a function."""
    blocks = [HEAD]
    for group in groups:
        procedure = group[0].procedure
        if procedure.prefix != "MPI_" and not procedure.built:  # which no header declares
            blocks += [prototype(procedure, large, twin, ";") for large in procedure.widths]
        functions: dict[str, list[Form]] = {}
        for form in group:
            functions.setdefault(definition(form, twin), []).append(form)
        for text, served in functions.items():
            name = "enter_" + served[0].specific(twin)
            aliases = [f"MPIF_ALIAS({name}, {s});" for form in served for s in symbols(form, twin)]
            blocks.append("\n".join([text.replace("@", name), *aliases]))
    return "\n\n".join(blocks) + "\n"


def bound_entry(form: Form, twin: str, name: str) -> str:
    """It goes on to the usual entry point, which a tool may have replaced."""
    usual = form.specific(twin).lower() + "_"
    buffers = [p.name for p in form.parameters if is_buffer(p)]
    names = [*(p.name for p in form.parameters), "ierror"]
    parameters = [f"void *{each}" for each in names]
    arguments = [f"MPIF_from_c({n}, &{n}_)" if n in buffers else n for n in names]
    return "\n".join([
        call(f"void {usual}", parameters, ";"),
        call(f"MPIF_EXPORT void {name}", parameters),
        "{",
        f"    MPIF_Array {', '.join(each + '_' for each in buffers)};",
        "    " + call(usual, arguments, ";"),
        "}",
    ])  # fmt: skip


def bound_source(groups: list[list[Form]]) -> str:
    entries = [
        bound_entry(form, twin, name)
        for group in groups
        for form in group
        for twin in ("", "P")
        if (name := form.bound_name(twin))
    ]
    return "\n\n".join([HEAD, *entries]) + "\n"
