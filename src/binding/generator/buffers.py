"""Message buffers: which arguments describe each, where they matter, and how C checks them."""

from dataclasses import dataclass

from .c_syntax import view
from .source import TableError
from .table import Parameter, Procedure


@dataclass(frozen=True)
class Buffer:
    """A `data` parameter, with the next count and datatype in its row."""

    data: Parameter
    count: Parameter
    datatype: Parameter
    displs: Parameter | None
    peer: Parameter | None


def find_buffers(procedure: Procedure) -> list[Buffer]:
    buffers = []
    for data in (p for p in procedure.parameters if p.kind_name == "data"):
        count = procedure.first("count", "large_count", after=data)
        datatype = procedure.first("datatype", after=data)
        if not count or not datatype:
            raise TableError(procedure.where, f"no count and datatype follow '{data.name}'")
        displs = procedure.first("displ", "aint", after=data) if count.is_array else None
        # A buffer that is both sent and received has no one peer.
        peer = procedure.first("dest", "source", "rank", after=data)
        peer = None if data.direction == "inout" else peer
        buffers.append(Buffer(data, count, datatype, displs, peer))
    return buffers


class Buffers:
    """C expressions about a procedure's buffers. `x_` is the object behind the handle `x`."""

    def __init__(self, procedure: Procedure) -> None:
        self.all = find_buffers(procedure)
        self.comm = f"{procedure.comm.name}_" if procedure.comm else "NULL"
        self.root = root.name if (root := procedure.first("root")) else None

    def described_by(self, p: Parameter) -> list[Buffer]:
        return [b for b in self.all if p in (b.count, b.datatype, b.displs)]

    def length(self, p: Parameter) -> str:
        sizes = {
            "peers": f"{self.comm}->remote_size",
            "members": f"{self.comm}->size",
            "in_neighbors": "neighbors.indegree",
            "out_neighbors": "neighbors.outdegree",
        }
        return sizes.get(p.length or "", p.length or "")

    def place(self, p: Parameter) -> list[str]:
        """The conditions under which this rank reads the parameter."""
        if p.place == "@operand":
            return ["op != MPI_NO_OP"]
        if p.place == "@after_first":
            return [f"({self.comm}->rank > 0 || {self.all[0].data.name} == MPI_IN_PLACE)"]
        return [f"MPIB_is_{p.place[1:]}({self.comm}, {self.root})"] if p.place else []

    def significance(self, p: Parameter) -> list[str]:
        """As `place`, but a buffer's count and datatype matter only where the buffer does."""
        users = self.described_by(p)
        if len(users) == 1:
            return self.significance(users[0].data)
        if users:
            places = [self.place(b.data) for b in users]
            return [f"({' || '.join(place[0] for place in places)})"] if all(places) else []
        return self.place(p) + [f"{p.name} != MPI_IN_PLACE"] * ("in_place" in p.modifiers)

    def starts_at_base(self, b: Buffer) -> str:
        """Whether the buffer has data at its very address, so that it cannot be MPI_BOTTOM."""
        count, datatype = b.count.name, f"{b.datatype.name}_"
        if "own_block" in b.data.modifiers:
            count = f"MPIR_counts_at({count}, {self.comm}->rank)"
        elif b.count.is_array:
            displs = view(b.displs) if b.displs else "(MPIR_Counts){0}"
            types = f"{datatype}.items, true" if b.datatype.is_array else f"&{datatype}, false"
            return f"MPIB_blocks_start_at_base({self.length(b.count)}, {count}, {displs}, {types})"
        terms = [f"MPIB_starts_at_base({count}, {datatype})"]
        terms += [f"{self.length(b.data)} > 0"] if b.data.length else []
        terms += [f"{b.peer.name} != MPI_PROC_NULL"] if b.peer else []
        return " && ".join(terms)

    def checks(self) -> list[tuple[list[str], str]]:
        """Calls that check the buffers, each with the conditions under which it is made."""
        checks = []
        for b in self.all:
            name, significant = b.data.name, self.significance(b.data)
            if "in_place" in b.data.modifiers:
                root = self.root or f"{self.comm}->rank"
                in_place = [*self.place(b.data), f"{name} == MPI_IN_PLACE"]
                checks.append((in_place, f'MPIB_check_in_place("{name}", {self.comm}, {root})'))
            special = [*significant, f"MPIB_is_special({name})"]
            starts = self.starts_at_base(b)
            checks.append((special, f'MPIB_check_special("{name}", {name}, {starts})'))

        # Point-to-point and neighbourhood calls may well leave one of their two buffers untouched.
        if len(self.all) == 2 and (
            any("in_place" in b.data.modifiers for b in self.all) or self.comm == "NULL"
        ):
            one, other = (b.data.name for b in self.all)
            same = [f"unlikely({one} == {other})"]
            for b in self.all:
                # Rank 0 of an exclusive scan has to fail with the others, though it gets nothing.
                same += self.significance(b.data) if b.data.place != "@after_first" else []
                same.append(self.starts_at_base(b))
            checks.append((same, f'MPIB_aliased("{one}", "{other}", {one})'))
        return checks + self.own_block_checks()

    def own_block_checks(self) -> list[tuple[list[str], str]]:
        """A gather or scatter must not be given this rank's block of the whole as its other buffer.

        Only rank 0's shares the whole's address, and the other ranks have to fail with it.
        """
        single = next((b for b in self.all if "in_place" in b.data.modifiers), None)
        whole = next((b for b in self.all if b is not single), None)
        if not single or not whole or single.count.is_array or single.count == whole.count:
            return []
        rank, count, datatype = f"{self.comm}->rank", whole.count.name, f"{whole.datatype.name}_"
        displ = f"(uintptr_t){count} * {rank}"
        if whole.displs:
            count = f"MPIR_counts_at({count}, {rank})"
            displ = f"MPIR_counts_at({whole.displs.name}, {rank})"
        conditions = [
            f"!{self.comm}->is_inter",
            *self.significance(single.data),
            *self.significance(whole.data),
            f"MPIB_is_block_of({single.data.name}, {whole.data.name}, {displ}, {datatype})",
            self.starts_at_base(single),
            f"MPIB_starts_at_base({count}, {datatype})",
        ]
        return [(conditions, f'MPIB_own_block("{single.data.name}", "{whole.data.name}")')]
