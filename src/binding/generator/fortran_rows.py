"""Which rows Fortran has, under which names, and how their parameters differ from C's."""

from dataclasses import dataclass

from .c_syntax import value_type
from .table import Chapter, Parameter, Procedure

# Calls of MPI 1 that mpi_f08 lacks. They take addresses and attributes as default integers.
OLD = {
    "Address", "Attr_delete", "Attr_get", "Attr_put", "Errhandler_create", "Errhandler_get",
    "Errhandler_set", "Keyval_create", "Keyval_free", "Type_extent", "Type_hindexed",
    "Type_hvector", "Type_lb", "Type_struct", "Type_ub",
}  # fmt: skip
STATUS_CONVERSIONS = {"Status_f082f", "Status_f2f08"}
# Those whose argc and argv only C has.
WITH_COMMAND_LINE = {"Init", "Init_thread", "Info_create_env"}
# Parameters of a memory kind that are no choice buffers.
NOT_BUFFERS = {"baseptr", "buffer_addr", "extra_state", "logical_false", "logical_true"}


@dataclass(frozen=True)
class Form:
    """One specific procedure."""

    chapter: str
    procedure: Procedure
    f08: bool
    large: bool

    @property
    def name(self) -> str:
        return self.procedure.name

    @property
    def parameters(self) -> list[Parameter]:
        return [
            p
            for p in self.procedure.parameters
            if p.kind_name != "varargs"
            and (self.large or "large_only" not in p.modifiers)
            and not (self.name in WITH_COMMAND_LINE and p.name in ("argc", "argv"))
        ]

    def find(self, name: str) -> Parameter | None:
        return next((p for p in self.parameters if p.name == name), None)

    @property
    def has_ierror(self) -> bool:
        return not self.procedure.returns and self.name != "Pcontrol"

    @property
    def suffix(self) -> str:
        if not self.f08:
            return ""
        return "_f08ts" if any(map(is_buffer, self.parameters)) else "_f08"

    def specific(self, twin: str) -> str:
        """Its name in a module. `twin` is "P" for the profiling name."""
        symbol = self.procedure.symbol(self.large)
        if twin and self.f08:
            symbol = symbol.replace("_", "R_", 1)
        return twin + symbol + self.suffix

    def c_type(self, p: Parameter) -> str:
        """The C type that holds one integer or handle as Fortran does."""
        wide = p.kind_name == "attribute" or p.name == "extra_state"
        c_type = "MPI_Aint" if wide else value_type(p, self.large)
        narrow = c_type == "MPI_File" or (c_type == "MPI_Aint" and self.name in OLD)
        return "MPI_Fint" if narrow else c_type

    def is_later(self) -> bool:
        """Whether it may use its buffers after it has returned, with no request to say when."""
        keeps = "attach" in self.name or self.name in ("Psend_init", "Precv_init")
        pending = self.chapter == "rma" or self.name.endswith("_begin")
        return keeps or (pending and not self.find("request"))

    def keeps_buffers(self) -> bool:
        """Whether its buffers' addresses matter after it has returned."""
        lasting = self.is_later() or bool(self.find("request")) or self.name == "Get_address"
        return lasting and any(map(is_buffer, self.parameters))

    def bound_name(self, twin: str) -> str | None:
        """The name of a second entry point, which takes C's array descriptors."""
        bound = self.f08 and self.keeps_buffers() and self.procedure.prefix == "MPI_"
        return self.specific(twin).lower() + "_cfi" if bound else None


def is_buffer(p: Parameter) -> bool:
    return p.kind_name in ("data", "bytes", "address", "location") and p.name not in NOT_BUFFERS


def is_string(p: Parameter) -> bool:
    return p.kind.c_type.startswith("char")


def in_fortran(chapter: Chapter, procedure: Procedure) -> bool:
    if chapter.name in ("tool", "convert"):
        return procedure.name in STATUS_CONVERSIONS
    # Blue Gene's coordinates, and extensions that take C functions or structures.
    only_c = any(
        p.kind_name == "unsigned" or p.name.endswith(("_fn", "_thing", "iov"))
        or p.name in ("greq_class", "iov_len")
        for p in procedure.parameters
    )  # fmt: skip
    return procedure.prefix == "MPI_" or not only_c


def forms(chapters: list[Chapter]) -> list[list[Form]]:
    """For each procedure, its form in mpif.h and `use mpi`, then those in mpi_f08."""
    groups = []
    for chapter in chapters:
        for procedure in filter(lambda p: in_fortran(chapter, p), chapter.procedures):
            shapes = [] if procedure.name.endswith("_c") else [(False, False)]
            if procedure.name not in OLD:
                shapes += [(True, large) for large in procedure.widths]
            groups.append([Form(chapter.name, procedure, *shape) for shape in shapes])
    return groups
