/* error_code.c - the classes and strings of error codes, ours and the user's.
 *
 * Ours are at most MPI_ERR_LASTCODE (util/error.h). The user's classes and codes follow it, each an
 * index into one table.
 */
#include "mpir/errhandler.h"
#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CLASS(name, meaning) [name] = meaning " (" #name ")"

static const char *const class_texts[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_ABI, "the ABI does not allow this"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "invalid access mode"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    CLASS(MPI_ERR_BASE, "invalid base address"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_CONVERSION, "a conversion callback failed"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_DISP, "invalid displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation is already registered"),
    CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    CLASS(MPI_ERR_FILE, "invalid file handle"),
    CLASS(MPI_ERR_FILE_EXISTS, "the file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_INFO, "invalid info object"),
    CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_IN_STATUS, "a request failed: see its status"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    CLASS(MPI_ERR_NAME, "no such service name"),
    CLASS(MPI_ERR_NOT_SAME, "the processes' arguments differ"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NO_SPACE, "out of disk space"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_OP, "invalid operation"),
    CLASS(MPI_ERR_OTHER, "error of no particular class"),
    CLASS(MPI_ERR_PENDING, "the request is still pending"),
    CLASS(MPI_ERR_PORT, "invalid port name"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    CLASS(MPI_ERR_QUOTA, "over quota"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_READ_ONLY, "the file is read-only"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "accesses to a window conflict"),
    CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavour of window"),
    CLASS(MPI_ERR_RMA_RANGE, "the access lies outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "wrong synchronisation of a window"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_SERVICE, "invalid service name"),
    CLASS(MPI_ERR_SESSION, "invalid session"),
    CLASS(MPI_ERR_SIZE, "invalid size"),
    CLASS(MPI_ERR_SPAWN, "the processes could not be spawned"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    CLASS(MPI_ERR_TRUNCATE, "the message was truncated"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value is too large to store"),
    CLASS(MPI_ERR_WIN, "invalid window"),
    CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot start"),
    CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can never be set"),
    CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface"),
    CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid tool handle"),
    CLASS(MPI_T_ERR_INVALID_INDEX, "invalid tool index"),
    CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item of an enumeration"),
    CLASS(MPI_T_ERR_INVALID_NAME, "no such variable or category"),
    CLASS(MPI_T_ERR_INVALID_SESSION, "invalid tool session"),
    CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "not accessible now"),
    CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface has not been started"),
    CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface does not support this"),
    CLASS(MPI_T_ERR_OUT_OF_HANDLES, "out of tool handles"),
    CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "out of tool sessions"),
    CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset"),
};

enum {
    FIRST_USER_CODE = MPI_ERR_LASTCODE + 1,
    NOT_IN_USE = -1
};

/* A class is its own class. */
typedef struct {
    int error_class;
    char *string;
} User_code;

static User_code *user_codes;
static int user_code_count;

int MPIR_last_used_class = MPI_ERR_LASTCODE;

static User_code *find_user_code(int code)
{
    if (code < FIRST_USER_CODE || code - FIRST_USER_CODE >= user_code_count)
        return NULL;
    User_code *entry = &user_codes[code - FIRST_USER_CODE];
    return entry->error_class == NOT_IN_USE ? NULL : entry;
}

/* NOT_IN_USE if there is no such code. */
static int class_of(int code)
{
    if (code == MPI_SUCCESS || code == MPI_ERR_LASTCODE)
        return code;
    if (code >= FIRST_USER_CODE)
        return find_user_code(code) ? find_user_code(code)->error_class : NOT_IN_USE;
    unsigned error_class = code & MPIR_ERROR_CLASS_MASK;
    bool known = code > 0 && error_class > 0 && error_class < MPIU_LENGTH(class_texts);
    return known ? (int)error_class : NOT_IN_USE;
}

/* The ABI leaves gaps between its classes. */
static const char *class_text(int error_class)
{
    bool named = (unsigned)error_class < MPIU_LENGTH(class_texts) && class_texts[error_class];
    return class_texts[named ? error_class : MPI_ERR_UNKNOWN];
}

int MPIR_Error_class(int code, int *error_class)
{
    if (class_of(code) == NOT_IN_USE)
        return MPIR_Error(MPI_ERR_ARG, "errorcode is %d, which is not an error code", code);
    *error_class = class_of(code);
    return MPI_SUCCESS;
}

static void write_string(int code, char string[MPI_MAX_ERROR_STRING])
{
    const User_code *entry = find_user_code(code);
    const char *text = class_text(class_of(code));
    if (entry)
        snprintf(string, MPI_MAX_ERROR_STRING, "%s", entry->string ? entry->string : "");
    else if (MPIR_error_message(code, string))
        snprintf(string + strlen(string), MPI_MAX_ERROR_STRING - strlen(string), " %s",
                 strchr(text, '('));
    else
        snprintf(string, MPI_MAX_ERROR_STRING, "%s", text);
}

int MPIR_Error_string(int code, char *string, int *length)
{
    int error_class;
    MPIR_TRY(MPIR_Error_class(code, &error_class));
    write_string(code, string);
    *length = (int)strlen(string);
    return MPI_SUCCESS;
}

int MPIR_error_describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    int error_class = class_of(code);
    write_string(code, text);
    if (error_class == NOT_IN_USE || !text[0])
        snprintf(text, MPI_MAX_ERROR_STRING, "error code %d", code);
    return error_class > 0 && error_class < MPI_ERR_LASTCODE ? error_class : MPI_ERR_OTHER;
}

int MPIR_error_in_call(const char *call, int code)
{
    char message[MPI_MAX_ERROR_STRING];
    if (!MPIR_error_message(code, message))
        return code;
    return MPIR_Error(code & MPIR_ERROR_CLASS_MASK, "%s: %s", call, message);
}

/* Takes the lowest free number, so that processes that add alike get the same ones. */
static int new_user_code(int *code)
{
    int index = 0;
    while (index < user_code_count && user_codes[index].error_class != NOT_IN_USE)
        index++;
    if (index == user_code_count) {
        User_code *grown = reallocarray(user_codes, (size_t)index + 1, sizeof *grown);
        if (!grown)
            return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another error code");
        user_codes = grown;
        user_code_count++;
    }
    *code = FIRST_USER_CODE + index;
    user_codes[index] = (User_code){.error_class = *code};
    return MPI_SUCCESS;
}

int MPIR_Add_error_class(int *error_class)
{
    MPIR_TRY(new_user_code(error_class));
    MPIR_last_used_class = MPIU_MAX(MPIR_last_used_class, *error_class);
    return MPI_SUCCESS;
}

int MPIR_Add_error_code(int error_class, int *code)
{
    if (error_class <= MPI_SUCCESS || class_of(error_class) != error_class)
        return MPIR_Error(MPI_ERR_ARG, "errorclass is %d, which is not an error class",
                          error_class);
    MPIR_TRY(new_user_code(code));
    user_codes[*code - FIRST_USER_CODE].error_class = error_class;
    return MPI_SUCCESS;
}

static int not_added(const char *name, int value)
{
    return MPIR_Error(MPI_ERR_ARG, "%s is %d, which the program has not added as one", name, value);
}

static void replace_string(User_code *entry, char *string)
{
    free(entry->string);
    entry->string = string;
}

int MPIR_Add_error_string(int code, const char *string)
{
    User_code *entry = find_user_code(code);
    if (!entry)
        return not_added("errorcode", code);
    if (strlen(string) >= MPI_MAX_ERROR_STRING)
        return MPIR_Error(MPI_ERR_ARG, "string has %zu characters, but may have at most %d",
                          strlen(string), MPI_MAX_ERROR_STRING - 1);
    char *copy = strdup(string);
    if (!copy)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the error string");
    replace_string(entry, copy);
    return MPI_SUCCESS;
}

int MPIR_Remove_error_string(int code)
{
    User_code *entry = find_user_code(code);
    if (!entry)
        return not_added("errorcode", code);
    if (!entry->string)
        return MPIR_Error(MPI_ERR_ARG, "errorcode is %d, which has no string", code);
    replace_string(entry, NULL);
    return MPI_SUCCESS;
}

static int remove_user_code(User_code *entry, const char *name, int value)
{
    if (entry->string)
        return MPIR_Error(MPI_ERR_ARG, "%s is %d, which still has a string", name, value);
    entry->error_class = NOT_IN_USE;
    return MPI_SUCCESS;
}

int MPIR_Remove_error_code(int code)
{
    User_code *entry = find_user_code(code);
    if (!entry || entry->error_class == code)
        return not_added("errorcode", code);
    return remove_user_code(entry, "errorcode", code);
}

int MPIR_Remove_error_class(int error_class)
{
    User_code *entry = find_user_code(error_class);
    if (!entry || entry->error_class != error_class)
        return not_added("errorclass", error_class);
    for (int i = 0; i < user_code_count; i++)
        if (user_codes[i].error_class == error_class && &user_codes[i] != entry)
            return MPIR_Error(MPI_ERR_ARG, "errorclass is %d, which still has the code %d",
                              error_class, FIRST_USER_CODE + i);

    MPIR_TRY(remove_user_code(entry, "errorclass", error_class));
    while (class_of(MPIR_last_used_class) != MPIR_last_used_class)
        MPIR_last_used_class--;
    return MPI_SUCCESS;
}
