"""The exported C functions: they lock, widen and narrow counts, and send errors to a handler."""

from .c_body import body_function, body_name, is_widened, served_parameters
from .c_syntax import is_pointer, is_view, prototype
from .source import TableError
from .table import Chapter, Parameter, Procedure


def failure(procedure: Procedure, large: bool, code: str) -> str:
    """The call that raises `code` on the right error handler, and releases the lock."""
    start = f'"{procedure.symbol(large)}", {code}'
    target = procedure.flags.get("errors")
    if target in ("request", "return"):
        return f"MPIB_fail_{target}({start})"
    usual = procedure.comm or procedure.first("win") or procedure.first("session", "group")
    owner = procedure.first(target) if target else usual
    if target == "file" and not owner:
        return f"MPIB_fail_file({start}, MPI_FILE_NULL)"
    if target and not owner:
        raise TableError(procedure.where, f"errors({target}) names no kind of parameter")
    if not owner or not owner.kind.handle:
        return f"MPIB_fail_comm({start}, MPI_COMM_NULL)"
    handle, name = owner.kind.handle, owner.name
    value = f"{name} ? *{name} : {handle.null}" if is_pointer(owner) else name
    return f"MPIB_fail_{handle.struct.lower()}({start}, {value})"


def is_narrowed(p: Parameter, large: bool) -> bool:
    """Whether the body's MPI_Count must be copied back to an output of another type."""
    c_type = p.kind.large_type if large else p.kind.c_type
    return is_widened(p) and is_pointer(p) and c_type != "MPI_Count"


def served_lines(procedure: Procedure, large: bool) -> list[str]:
    before, arguments, after = [], [], []
    for p in served_parameters(procedure):
        name = p.name
        if "large_only" in p.modifiers and not large:
            arguments.append("NULL" if is_pointer(p) else "0")
        elif is_narrowed(p, large):
            initial = f"{name} ? *{name} : 0" if p.direction == "inout" else "0"
            before.append(f"MPI_Count {name}_ = {initial};")
            arguments.append(f"{name} ? &{name}_ : NULL")
            after.append(f"MPIB_NARROW({name}, {name}_);")
        else:
            arguments.append(f"MPIR_COUNTS({name})" if is_view(p) else name)
    if "tells_form" in procedure.flags:
        arguments.append("true" if large else "false")

    serve = f"int code = {body_name(procedure)}({', '.join(arguments)});"
    fail = f"    return {failure(procedure, large, 'code')};"
    if "unlocked" in procedure.flags:
        middle = [serve, "if (unlikely(code)) {", "    MPID_lock();", fail, "}"]
    elif "hot" in procedure.flags:
        name, listed = body_name(procedure), ", ".join(arguments)
        serve = f"int code = MPID_lock_by_bias() ? {name}({listed}, false)"
        middle = [serve, f"    : {name}_by_mutex({listed});", "if (unlikely(code))", fail]
        middle.append("MPID_unlock();")
    else:
        middle = ["MPID_lock();", serve, "if (unlikely(code))", fail, "MPID_unlock();"]
    return [*before, *middle, *after, "return MPI_SUCCESS;"]


def entry_lines(procedure: Procedure, large: bool) -> list[str]:
    if procedure.returns:
        arguments = ", ".join(p.name for p in procedure.parameters)
        if "identity" in procedure.flags:
            return [f"return {arguments};"]
        return [f"return {procedure.core_name}({arguments});" if procedure.built else "return 0;"]
    if not procedure.built:
        return [f"return {failure(procedure, large, 'MPIB_enter_unbuilt()')};"]
    return served_lines(procedure, large)


def entry_function(procedure: Procedure, large: bool) -> str:
    lines = [f"    {line}" for line in entry_lines(procedure, large)]
    head = "MPIB_EXPORT " + prototype(procedure, large, "P")
    name = procedure.symbol(large)
    # A third name for the standard ABI, whose library gives the other two to its own functions.
    namesake = f'MPIU_EXTERN typeof(P{name}) MPIB_{name} __attribute__((alias("P{name}")));'
    return "\n".join([head, "{", *lines, "}", f"MPIB_WEAK_TWIN({name});", namesake])


def chapter_source(chapter: Chapter) -> str:
    in_use = any(p.built and "identity" not in p.flags for p in chapter.procedures)
    headers = ["binding/check.h", "binding/entry.h", *(chapter.includes if in_use else [])]
    blocks = [
        f"/* Generated from src/binding/api/{chapter.name}.def. Do not edit. */",
        "\n".join(f'#include "{header}"' for header in headers),
        '#pragma GCC diagnostic ignored "-Wunused-parameter" /* in unbuilt calls */',
    ]
    for procedure in chapter.procedures:
        if procedure.built and not procedure.returns:
            blocks.append(body_function(procedure))
        blocks += [entry_function(procedure, large) for large in procedure.widths]
    return "\n\n".join(blocks) + "\n"
