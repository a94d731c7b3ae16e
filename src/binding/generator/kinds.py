"""The kinds of parameter: their C types, and the checks that follow from them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Handle:
    """A handle that the core takes as a pointer to an MPIR_`struct`."""

    struct: str
    null: str
    error_class: str
    # False if only outputs are converted, and the core looks inputs up itself.
    looked_up: bool = True
    # In C it is a pointer, whose value is the integer handle.
    boxed: bool = False


@dataclass(frozen=True)
class Kind:
    c_type: str
    # The type in the _c twin. The core takes such a kind as MPI_Count.
    large_type: str | None = None
    # Passed by address even as an input.
    indirect: bool = False
    # An input may be a null pointer.
    may_be_null: bool = False
    # The error class of a negative input.
    negative: str | None = None
    # The function in check.h for an input, and whether it also takes the communicator.
    check: str | None = None
    check_takes_comm: bool = False
    handle: Handle | None = None


_COMM = Handle("Comm", "MPI_COMM_NULL", "MPI_ERR_COMM")


def _object(name: str, error_class: str) -> Kind:
    return Kind(f"MPI_{name}", handle=Handle(name, f"MPI_{name.upper()}_NULL", error_class))


def _request(name: str) -> Kind:
    null = f"MPI_{name.upper()}_NULL"
    return Kind(f"MPI_{name}", handle=Handle(name, null, "MPI_ERR_REQUEST", looked_up=False))


KINDS = {
    # Integers of one width
    "int": Kind("int"),
    "logical": Kind("int"),
    "unsigned": Kind("unsigned"),
    "keyval": Kind("int"),
    "natural": Kind("int", negative="MPI_ERR_ARG"),
    "length": Kind("int", negative="MPI_ERR_COUNT"),
    "fint": Kind("MPI_Fint"),
    "aint": Kind("MPI_Aint"),
    "memory": Kind("MPI_Aint", negative="MPI_ERR_SIZE"),
    "offset": Kind("MPI_Offset"),
    "large": Kind("MPI_Count"),
    "large_count": Kind("MPI_Count", negative="MPI_ERR_COUNT"),
    "double": Kind("double"),
    # Integers with a large form
    "count": Kind("int", "MPI_Count", negative="MPI_ERR_COUNT"),
    "size": Kind("int", "MPI_Count", negative="MPI_ERR_ARG"),
    "stride": Kind("int", "MPI_Count"),
    "span": Kind("MPI_Aint", "MPI_Count", negative="MPI_ERR_ARG"),
    "extent": Kind("MPI_Aint", "MPI_Count"),
    "displ": Kind("int", "MPI_Aint"),
    # Ranks and tags
    "rank": Kind("int"),
    "range": Kind("int"),
    "dest": Kind("int", check="MPIB_check_dest", check_takes_comm=True),
    "source": Kind("int", check="MPIB_check_source", check_takes_comm=True),
    "root": Kind("int", check="MPIB_check_root", check_takes_comm=True),
    "tag": Kind("int", negative="MPI_ERR_TAG"),
    "any_tag": Kind("int", check="MPIB_check_any_tag"),
    # Handles
    "comm": Kind("MPI_Comm", handle=_COMM),
    "intracomm": Kind("MPI_Comm", handle=_COMM, check="MPIB_check_intracomm"),
    "intercomm": Kind("MPI_Comm", handle=_COMM, check="MPIB_check_intercomm"),
    "topocomm": Kind("MPI_Comm", handle=_COMM),
    "datatype": _object("Datatype", "MPI_ERR_TYPE"),
    "errhandler": _object("Errhandler", "MPI_ERR_ERRHANDLER"),
    "file": Kind("MPI_File", handle=Handle("File", "MPI_FILE_NULL", "MPI_ERR_FILE", boxed=True)),
    "group": _object("Group", "MPI_ERR_GROUP"),
    "info": _object("Info", "MPI_ERR_INFO"),
    "op": _object("Op", "MPI_ERR_OP"),
    "session": _object("Session", "MPI_ERR_SESSION"),
    "win": _object("Win", "MPI_ERR_WIN"),
    "message": _request("Message"),
    "request": _request("Request"),
    # Memory
    "data": Kind("void", indirect=True, may_be_null=True),
    "bytes": Kind("void", indirect=True, may_be_null=True),
    "location": Kind("void", indirect=True, may_be_null=True),
    "address": Kind("void", indirect=True, may_be_null=True),
    "attribute": Kind("void", indirect=True, may_be_null=True),
    "string": Kind("char", indirect=True),
    "status": Kind("MPI_Status", indirect=True, check="MPIB_check_status"),
    "f_status": Kind("MPI_Fint", indirect=True),
    "f08_status": Kind("MPI_F08_status", indirect=True),
    # The row gives the C type: callback(MPI_User_function), c(MPI_T_enum).
    "callback": Kind("", indirect=True),
    "c": Kind(""),
    "void": Kind("void"),
    "varargs": Kind("..."),
}

# Kinds whose inputs C does not declare const.
NEVER_CONST = {"address", "attribute", "callback"}
