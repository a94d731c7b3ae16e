/* file.h - files. An MPI_File is a pointer in name only: its value is a pool handle, or 0. */
#pragma once

#include "mpir/errhandler.h"
#include "mpir/info.h"
#include "mpir/request.h"

/* What the bindings need of a file. mpir/io/internal.h has the rest. */
typedef struct MPIR_File {
    MPIU_Object object;
    MPIR_Comm *comm; /* its own duplicate, which has the file's error handler */
    struct Io_file *open;
} MPIR_File;

MPIU_EXTERN MPIU_Pool MPIR_file_pool;

MPIU_INLINE MPI_Fint MPIR_File_c2f(MPI_File handle)
{
    return (MPI_Fint)(intptr_t)handle;
}

MPIU_INLINE MPI_File MPIR_File_f2c(MPI_Fint handle)
{
    return (MPI_File)(intptr_t)handle;
}

MPIU_INLINE MPIR_File *MPIR_File_find(MPI_File handle)
{
    return MPIU_pool_find(&MPIR_file_pool, MPIR_File_c2f(handle));
}

MPIU_INLINE void MPIR_File_hold(MPIR_File *file)
{
    MPIU_object_hold(&file->object);
}

void MPIR_File_release(MPIR_File *file);

/* Forgets the data representations and the default error handler. */
void MPIR_file_finalize(void);

/* Where a file's error handler is kept. Here and in the next calls, NULL is MPI_FILE_NULL. */
MPIR_Errhandler **MPIR_File_errhandler(MPIR_File *file);

/* As MPIR_Errhandler_invoke. */
int MPIR_File_raise(MPIR_File *fh, const char *call, int code);

int MPIR_File_create_errhandler(MPI_File_errhandler_function *function, MPIR_Errhandler **out,
                                const MPIR_Dialect *dialect);
int MPIR_File_set_errhandler(MPIR_File *file, MPIR_Errhandler *errhandler);
int MPIR_File_get_errhandler(MPIR_File *file, MPIR_Errhandler **out);
int MPIR_File_call_errhandler(MPIR_File *file, int code);

int MPIR_File_open(MPIR_Comm *comm, const char *name, int amode, const MPIR_Info *info,
                   MPIR_File **out);
int MPIR_File_close(MPIR_File *fh);
int MPIR_File_delete(const char *name, const MPIR_Info *info);
int MPIR_File_sync(MPIR_File *fh);
int MPIR_File_set_size(MPIR_File *fh, MPI_Offset size);
int MPIR_File_preallocate(MPIR_File *fh, MPI_Offset size);
int MPIR_File_get_size(MPIR_File *fh, MPI_Offset *size);
int MPIR_File_get_group(MPIR_File *fh, MPIR_Group **out);
int MPIR_File_get_amode(MPIR_File *fh, int *amode);
int MPIR_File_set_atomicity(MPIR_File *fh, int flag);
int MPIR_File_get_atomicity(MPIR_File *fh, int *flag);
int MPIR_File_set_info(MPIR_File *fh, const MPIR_Info *info);
int MPIR_File_get_info(MPIR_File *fh, MPIR_Info **out);

int MPIR_File_set_view(MPIR_File *fh, MPI_Offset disp, MPIR_Datatype *etype,
                       MPIR_Datatype *filetype, const char *datarep, const MPIR_Info *info);
int MPIR_File_get_view(MPIR_File *fh, MPI_Offset *disp, MPIR_Datatype **etype,
                       MPIR_Datatype **filetype, char *datarep);
int MPIR_File_get_byte_offset(MPIR_File *fh, MPI_Offset offset, MPI_Offset *disp);
int MPIR_File_seek(MPIR_File *fh, MPI_Offset offset, int whence);
int MPIR_File_seek_shared(MPIR_File *fh, MPI_Offset offset, int whence);
int MPIR_File_get_position(MPIR_File *fh, MPI_Offset *offset);
int MPIR_File_get_position_shared(MPIR_File *fh, MPI_Offset *offset);

int MPIR_File_get_type_extent(MPIR_File *fh, MPIR_Datatype *type, MPI_Count *extent);
int MPIR_datarep_register(bool large, const char *name, MPIR_Callback *read, MPIR_Callback *write,
                          MPI_Datarep_extent_function *extent, void *state,
                          const MPIR_Dialect *dialect);
#define MPIR_Register_datarep(name, read, write, ...) \
    MPIR_datarep_register(false, name, (MPIR_Callback *)(read), (MPIR_Callback *)(write), \
                          __VA_ARGS__)
#define MPIR_Register_datarep_c(name, read, write, ...) \
    MPIR_datarep_register(true, name, (MPIR_Callback *)(read), (MPIR_Callback *)(write), \
                          __VA_ARGS__)

/* ---- Data access. Four functions serve all the calls, which differ in these flags. */

enum {
    MPIR_IO_READ = 0,
    MPIR_IO_WRITE = 1,
    MPIR_IO_OWN = 0,    /* at the individual pointer */
    MPIR_IO_AT = 2,     /* at `offset` */
    MPIR_IO_SHARED = 4, /* at the shared pointer */
    MPIR_IO_ALL = 8,    /* collective */
    MPIR_IO_AT_ALL = MPIR_IO_AT | MPIR_IO_ALL,
    MPIR_IO_ORDERED = MPIR_IO_SHARED | MPIR_IO_ALL
};

#define MPIR_IO_PARAMETERS \
    int how, MPIR_File *fh, MPI_Offset offset, const void *buf, MPI_Count count, MPIR_Datatype *type

int MPIR_File_access(MPIR_IO_PARAMETERS, MPI_Status *status);
int MPIR_File_start(MPIR_IO_PARAMETERS, MPIR_Request **request);
int MPIR_File_begin(MPIR_IO_PARAMETERS);
int MPIR_File_end(int how, MPIR_File *fh, const void *buf, MPI_Status *status);

#define MPIR_IO_CALL(form, way, kind, fh, ...) \
    MPIR_File_##form(MPIR_IO_##way | MPIR_IO_##kind, fh, __VA_ARGS__)

#define MPIR_File_read(fh, ...) MPIR_IO_CALL(access, READ, OWN, fh, 0, __VA_ARGS__)
#define MPIR_File_iread(fh, ...) MPIR_IO_CALL(start, READ, OWN, fh, 0, __VA_ARGS__)
#define MPIR_File_read_at(fh, ...) MPIR_IO_CALL(access, READ, AT, fh, __VA_ARGS__)
#define MPIR_File_iread_at(fh, ...) MPIR_IO_CALL(start, READ, AT, fh, __VA_ARGS__)
#define MPIR_File_read_shared(fh, ...) MPIR_IO_CALL(access, READ, SHARED, fh, 0, __VA_ARGS__)
#define MPIR_File_iread_shared(fh, ...) MPIR_IO_CALL(start, READ, SHARED, fh, 0, __VA_ARGS__)
#define MPIR_File_read_all(fh, ...) MPIR_IO_CALL(access, READ, ALL, fh, 0, __VA_ARGS__)
#define MPIR_File_iread_all(fh, ...) MPIR_IO_CALL(start, READ, ALL, fh, 0, __VA_ARGS__)
#define MPIR_File_read_all_begin(fh, ...) MPIR_IO_CALL(begin, READ, ALL, fh, 0, __VA_ARGS__)
#define MPIR_File_read_all_end(fh, ...) MPIR_IO_CALL(end, READ, ALL, fh, __VA_ARGS__)
#define MPIR_File_read_at_all(fh, ...) MPIR_IO_CALL(access, READ, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_iread_at_all(fh, ...) MPIR_IO_CALL(start, READ, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_read_at_all_begin(fh, ...) MPIR_IO_CALL(begin, READ, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_read_at_all_end(fh, ...) MPIR_IO_CALL(end, READ, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_read_ordered(fh, ...) MPIR_IO_CALL(access, READ, ORDERED, fh, 0, __VA_ARGS__)
#define MPIR_File_read_ordered_begin(fh, ...) MPIR_IO_CALL(begin, READ, ORDERED, fh, 0, __VA_ARGS__)
#define MPIR_File_read_ordered_end(fh, ...) MPIR_IO_CALL(end, READ, ORDERED, fh, __VA_ARGS__)

#define MPIR_File_write(fh, ...) MPIR_IO_CALL(access, WRITE, OWN, fh, 0, __VA_ARGS__)
#define MPIR_File_iwrite(fh, ...) MPIR_IO_CALL(start, WRITE, OWN, fh, 0, __VA_ARGS__)
#define MPIR_File_write_at(fh, ...) MPIR_IO_CALL(access, WRITE, AT, fh, __VA_ARGS__)
#define MPIR_File_iwrite_at(fh, ...) MPIR_IO_CALL(start, WRITE, AT, fh, __VA_ARGS__)
#define MPIR_File_write_shared(fh, ...) MPIR_IO_CALL(access, WRITE, SHARED, fh, 0, __VA_ARGS__)
#define MPIR_File_iwrite_shared(fh, ...) MPIR_IO_CALL(start, WRITE, SHARED, fh, 0, __VA_ARGS__)
#define MPIR_File_write_all(fh, ...) MPIR_IO_CALL(access, WRITE, ALL, fh, 0, __VA_ARGS__)
#define MPIR_File_iwrite_all(fh, ...) MPIR_IO_CALL(start, WRITE, ALL, fh, 0, __VA_ARGS__)
#define MPIR_File_write_all_begin(fh, ...) MPIR_IO_CALL(begin, WRITE, ALL, fh, 0, __VA_ARGS__)
#define MPIR_File_write_all_end(fh, ...) MPIR_IO_CALL(end, WRITE, ALL, fh, __VA_ARGS__)
#define MPIR_File_write_at_all(fh, ...) MPIR_IO_CALL(access, WRITE, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_iwrite_at_all(fh, ...) MPIR_IO_CALL(start, WRITE, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_write_at_all_begin(fh, ...) MPIR_IO_CALL(begin, WRITE, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_write_at_all_end(fh, ...) MPIR_IO_CALL(end, WRITE, AT_ALL, fh, __VA_ARGS__)
#define MPIR_File_write_ordered(fh, ...) MPIR_IO_CALL(access, WRITE, ORDERED, fh, 0, __VA_ARGS__)
#define MPIR_File_write_ordered_begin(fh, ...) \
    MPIR_IO_CALL(begin, WRITE, ORDERED, fh, 0, __VA_ARGS__)
#define MPIR_File_write_ordered_end(fh, ...) MPIR_IO_CALL(end, WRITE, ORDERED, fh, __VA_ARGS__)
