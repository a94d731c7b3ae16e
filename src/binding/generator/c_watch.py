"""Describes a call to `mpiexec --check` and `--profile`, as mpir/watch.h asks."""

from .buffers import Buffer, Buffers
from .c_syntax import view
from .table import Parameter, Procedure

FINDINGS = ("flag", "outcount")


def can_leak(p: Parameter) -> bool:
    """The other kinds may be freed after MPI has ended."""
    outlives_mpi = p.kind_name in ("errhandler", "info", "session")
    return p.direction == "out" and not p.is_array and not outlives_mpi


def describe_buffer(procedure: Procedure, buffers: Buffers, b: Buffer) -> str:
    """Its fields are set even where it is not significant, since they say what sort it is."""
    fields = [f".base = {b.data.name}"]
    if conditions := buffers.significance(b.data):
        fields.append(f".unused = !({' && '.join(conditions)})")
    if b.data.direction != "in":
        fields.append(".written = true")
    if b.data.direction != "out":
        fields.append(".read = true")

    if "own_block" in b.data.modifiers:
        fields.append(f".count = MPIR_counts_at({b.count.name}, {buffers.comm}->rank)")
    elif b.count.is_array:
        fields += [".varies = true", f".counts = {b.count.name}"]
        fields += [f".displs = {view(b.displs)}"] if b.displs else []
    else:
        fields.append(f".count = {b.count.name}")
    is_split = b.count.is_array and "own_block" not in b.data.modifiers
    if blocks := buffers.length(b.count if is_split else b.data):
        fields += [".per_peer = true", f".blocks = {blocks}"]
    types = f"{b.datatype.name}_"
    fields.append(f".types = {types}.items" if b.datatype.is_array else f".type = {types}")

    # The one buffer of Sendrecv_replace has both peers.
    replaces = b.data.direction == "inout"
    peers = [procedure.first("dest"), procedure.first("source")] if replaces else [b.peer]
    for peer in filter(None, peers):
        side = "from" if b.data.direction == "out" or peer.kind_name == "source" else "to"
        tag = procedure.first("tag", "any_tag", after=peer)
        fields.append(f".{side} = {{true, {peer.name}, {tag.name if tag else 0}}}")
    return "{" + ", ".join(fields) + "}"


def describe(procedure: Procedure, buffers: Buffers) -> list[str]:
    """The statements that fill in `call_`."""
    fields = [f'.name = "{procedure.symbol()}"']
    fields += [f".comm = {buffers.comm}"] * bool(procedure.comm)
    if op := procedure.first("op"):
        fields.append(f".op = {op.name}_")
    if buffers.all and (win := procedure.first("win")):
        fields.append(f".win_comm = {win.name}_->comm")
    fields += [".is_persistent = true"] * procedure.name.endswith("_init")
    polls = procedure.first("request", "source") or procedure.name == "Win_test"
    fields += [f".found = {p.name}" for p in procedure.parameters if polls and p.name in FINDINGS]
    fields += [f".has_root = true, .root = {buffers.root}"] * bool(buffers.root)
    fields += [".is_collective = true"] * ("three_forms" in procedure.flags)
    fields += [".is_neighborly = true"] * bool(procedure.first("topocomm"))
    fields += [".is_partitioned = true"] * procedure.name.startswith(("Psend", "Precv"))
    for p in procedure.parameters:
        if p.is_array:
            continue
        if p.kind_name in ("request", "message") and p.direction == "out":
            fields.append(f".new_{p.kind_name} = &{p.name}_")
        elif p.kind_name == "message" and p.direction == "inout":
            fields.append(f".message = *{p.name}")
        elif p.kind_name == "status" and p.direction == "out" and (buffers.all or procedure.comm):
            fields.append(f".status = &{p.name}")
    if buffers.all:
        described = [describe_buffer(procedure, buffers, b) for b in buffers.all]
        fields += [f".buffer_count = {len(described)}", ".buffers = buffers_"]
        fills = [f"buffers_[{i}] = (MPIR_Watched_buffer){d};" for i, d in enumerate(described)]
    else:
        fills = []
    return [*fills, f"call_ = (MPIR_Watched){{{', '.join(fields)}}};"]


def watched_call(procedure: Procedure, buffers: Buffers, core: str, made: str) -> list[str]:
    """Statements that leave the core's result in `code`. `made` is the new object, or NULL."""
    if strict := procedure.flags.get("strict"):
        strict_core = core.replace(procedure.core_name, f"MPIR_{strict}", 1)
        core = f"unlikely(watched) && MPIR_cvar.check ? {strict_core} : {core}"
    return [
        *["bool watched = MPIR_watching;"] * ("hot" not in procedure.flags),
        "MPIR_Watched call_;",
        *[f"MPIR_Watched_buffer buffers_[{len(buffers.all)}];"] * bool(buffers.all),
        "if (unlikely(watched)) {",
        *(f"    {statement}" for statement in describe(procedure, buffers)),
        "    MPIR_watch_begin(&call_);",
        "}",
        f"int code = {core};",
        "if (unlikely(watched))",
        f"    MPIR_watch_end(&call_, code, {made});",
    ]
