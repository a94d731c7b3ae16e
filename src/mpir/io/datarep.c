/* datarep.c - data representations. Data that needs converting passes through a packed copy. */
#include "mpir/datatype/external.h"
#include "mpir/datatype/stored.h"
#include "mpir/io/internal.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <utlist.h>

struct Io_datarep {
    char name[MPI_MAX_DATAREP_STRING];
    /* The rest is for the user's. */
    MPIR_Callback *convert[2]; /* for reading and for writing; NULL if there is nothing to do */
    MPIR_Callback *extent;
    void *state;
    const MPIR_Dialect *dialect;
    bool large;
    Io_datarep *next;
};

const Io_datarep io_native = {.name = "native"};
static const Io_datarep internal = {.name = "internal"}, external32 = {.name = "external32"};
static Io_datarep *registered;

static const Io_datarep *find(const char *name)
{
    const Io_datarep *const predefined[] = {&io_native, &internal, &external32};
    for (size_t i = 0; i < MPIU_LENGTH(predefined); i++)
        if (strcasecmp(name, predefined[i]->name) == 0)
            return predefined[i];
    const Io_datarep *datarep = registered;
    while (datarep && strcmp(name, datarep->name) != 0)
        datarep = datarep->next;
    return datarep;
}

int io_datarep_find(const char *name, const Io_datarep **out)
{
    *out = find(name);
    if (!*out)
        return MPIR_Error(MPI_ERR_UNSUPPORTED_DATAREP, "no data representation is called '%s'",
                          name);
    return MPI_SUCCESS;
}

const char *io_datarep_name(const Io_datarep *datarep)
{
    return datarep->name;
}

int MPIR_datarep_register(bool large, const char *name, MPIR_Callback *read, MPIR_Callback *write,
                          MPI_Datarep_extent_function *extent, void *state,
                          const MPIR_Dialect *dialect)
{
    dialect = MPIR_dialect_take((intptr_t)extent, dialect);
    if (!name[0] || strlen(name) >= MPI_MAX_DATAREP_STRING)
        return MPIR_Error(MPI_ERR_ARG, "datarep has %zu characters, but must have from 1 to %d",
                          strlen(name), MPI_MAX_DATAREP_STRING - 1);
    if (find(name))
        return MPIR_Error(MPI_ERR_DUP_DATAREP, "the data representation '%s' exists already", name);
    Io_datarep *datarep = malloc(sizeof *datarep);
    if (!datarep)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another data representation");
    *datarep =
        (Io_datarep){"", {read, write}, (MPIR_Callback *)extent, state, dialect, .large = large};
    stpcpy(datarep->name, name);
    LL_PREPEND(registered, datarep);
    return MPI_SUCCESS;
}

void io_datareps_free(void)
{
    while (registered) {
        Io_datarep *datarep = registered;
        registered = datarep->next;
        free(datarep);
    }
}

/* ---- Types in the file */

static int size_in_file(const void *context, MPIR_Datatype *basic, MPI_Count *size)
{
    const Io_datarep *datarep = context;
    MPI_Aint extent = (MPI_Aint)basic->external_size;
    int code = MPI_SUCCESS;
    if (datarep->extent) {
        MPID_unlock();
        code = datarep->dialect->file_extent(datarep->extent, basic->object.handle, &extent,
                                             datarep->state);
        MPID_lock();
    }
    if (code || extent <= 0)
        return MPIR_Error(!code && extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE
                                                           : MPI_ERR_CONVERSION,
                          "the extent function of '%s' returned %d and an extent of %lld for %s",
                          datarep->name, code, (long long)extent, MPIR_Datatype_label(basic));
    *size = extent;
    return MPI_SUCCESS;
}

int io_stored_type(const Io_datarep *datarep, MPIR_Datatype *type, MPIR_Datatype **out)
{
    if (datarep != &io_native && datarep != &internal)
        return MPIR_Datatype_stored(type, size_in_file, datarep, out);
    MPIR_Datatype_hold(type);
    *out = type;
    return MPI_SUCCESS;
}

int MPIR_File_get_type_extent(MPIR_File *fh, MPIR_Datatype *type, MPI_Count *extent)
{
    MPIR_Datatype *stored;
    MPIR_TRY(io_stored_type(fh->open->view.datarep, type, &stored));
    *extent = stored->extent;
    MPIR_Datatype_release(stored);
    return MPI_SUCCESS;
}

/* ---- Converting */

/* The bytes of so many basic elements of a type's stream. */
static size_t bytes_of(MPIR_Datatype *type, MPI_Count elements)
{
    MPI_Status status = {0};
    MPIR_Status_set_elements(&status, type, elements);
    return MPIR_Status_bytes(&status);
}

/* How many basic elements lie wholly in the start of a type's stream. */
static MPI_Count elements_in(MPIR_Datatype *type, size_t bytes)
{
    MPI_Count elements = MPI_UNDEFINED;
    for (MPI_Status status = {0}; elements == MPI_UNDEFINED; bytes--) {
        MPIR_Status_set_bytes(&status, (MPI_Count)bytes);
        MPIR_Get_elements(&status, type, &elements);
    }
    return elements;
}

static int call_converter(const Io_access *access, MPI_Count elements)
{
    const Io_datarep *datarep = access->file->view.datarep;
    MPI_Count most = datarep->large ? elements : INT_MAX;
    int code = MPI_SUCCESS;
    /* The user may have freed the type while a request used it. */
    MPI_Datatype handle = MPIU_handle_give(&access->type->object);
    for (MPI_Count done = 0; done < elements && !code; done += most) {
        char *packed = access->memory.base + bytes_of(access->stored, done);
        MPID_unlock();
        code = datarep->dialect->convert_data(datarep->convert[access->writing], datarep->large,
                                              access->buf, handle, MPIU_MIN(most, elements - done),
                                              packed, done, datarep->state);
        MPID_lock();
    }
    MPIU_handle_take(&access->type->object);
    if (code)
        return MPIR_Error(MPI_ERR_CONVERSION, "the %s conversion function of '%s' returned %d",
                          access->writing ? "write" : "read", datarep->name, code);
    return MPI_SUCCESS;
}

int io_stage(Io_access *access)
{
    const Io_datarep *datarep = access->file->view.datarep;
    access->memory = MPIR_buffer(access->buf, access->count, access->type);
    if (!access->memory.bytes || (datarep != &external32 && !datarep->convert[access->writing]))
        return MPI_SUCCESS;

    MPIR_TRY(io_stored_type(datarep, access->type, &access->stored));
    access->memory = MPIU_contiguous(reallocarray(NULL, access->count, access->stored->size),
                                     (size_t)access->count * access->stored->size);
    if (!access->memory.base)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for %lld items of %lld bytes in '%s'",
                          access->count, access->stored->size, datarep->name);
    if (!access->writing)
        return MPI_SUCCESS;
    if (datarep == &external32)
        return MPIR_external_pack(access->buf, access->count, access->type, access->memory.base);
    return call_converter(access, access->count * access->type->elements);
}

int io_unstage(Io_access *access, size_t *bytes)
{
    *bytes = access->done;
    if (!access->stored)
        return MPI_SUCCESS;

    MPI_Count elements = elements_in(access->stored, access->done);
    *bytes = bytes_of(access->type, elements);
    int err = MPI_SUCCESS;
    if (!access->writing && access->file->view.datarep == &external32)
        MPIR_external_unpack(access->buf, (MPI_Count)*bytes, access->type, access->memory.base);
    else if (!access->writing)
        err = call_converter(access, elements);
    free(access->memory.base);
    MPIR_Datatype_release(access->stored);
    return err;
}
