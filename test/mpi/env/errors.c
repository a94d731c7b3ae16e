/* Which handler gets an error; and the classes and strings of codes, ours and the user's. */
// ranks: 1
#include "../binding/rejects.h"

#include <mpix.h>

static int calls, last_owner, last_code;

/* Serves communicators and sessions. It calls MPI, so it must run without the lock. */
static void record(int *owner, int *code, ...)
{
    calls++;
    last_owner = *owner;
    last_code = *code;
    EXPECT(class_of(*code) > 0);
}

#define RAISES_ON(call, owner) \
    do { \
        calls = 0; \
        int code_ = (call); \
        EXPECT(code_ != MPI_SUCCESS && calls == 1 && last_code == code_); \
        EXPECT_EQ(last_owner, owner); \
    } while (0)

static void communicators(void)
{
    MPI_Errhandler handler, again;
    MPI_Comm parent, comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_create_errhandler(record, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Errhandler_set(MPI_COMM_SELF, handler);
    MPI_Comm_get_errhandler(parent, &again);
    EXPECT_EQ(again, handler);
    MPI_Errhandler_free(&again);
    again = handler;
    MPI_Errhandler_free(&handler);
    EXPECT_EQ(handler, MPI_ERRHANDLER_NULL);
    MPI_Comm_dup(parent, &comm);
    MPI_Comm_free(&parent);

    int values[2] = {0};
    RAISES_ON(MPI_Comm_size(comm, NULL), comm);
    RAISES_ON(MPI_Errhandler_free(&again), MPI_COMM_SELF);
    RAISES_ON(MPI_Barrier(MPI_COMM_NULL), MPI_COMM_SELF);
    RAISES_ON(MPI_Type_size(MPI_INT, NULL), MPI_COMM_SELF);
    RAISES_ON(MPI_Get_version(NULL, NULL), MPI_COMM_SELF);

    MPI_Request request;
    MPI_Irecv(values, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 0, comm);
    RAISES_ON(MPI_Wait(&request, MPI_STATUS_IGNORE), comm);
    EXPECT_CLASS(last_code, MPI_ERR_TRUNCATE);

    EXPECT_EQ(MPI_Comm_call_errhandler(comm, MPI_ERR_IO), MPI_SUCCESS);
    EXPECT(last_owner == comm && last_code == MPI_ERR_IO);
    MPI_Comm_free(&comm);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_get_errhandler(MPI_COMM_SELF, &handler);
    EXPECT_EQ(handler, MPI_ERRORS_RETURN);
    EXPECT_EQ(MPI_Errhandler_free(&handler), MPI_SUCCESS);
}

static void sessions(MPI_Errhandler handler)
{
    MPI_Session session;
    MPI_Group group;
    RAISES_ON(MPI_Session_init(MPI_INFO_NULL, handler, NULL), MPI_SESSION_NULL);
    MPI_Session_init(MPI_INFO_NULL, handler, &session);
    RAISES_ON(MPI_Session_get_info(session, NULL), session);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    RAISES_ON(MPI_Group_size(group, NULL), session);
    MPI_Group_free(&group);

    MPI_Session_call_errhandler(session, MPI_ERR_IO);
    EXPECT(last_owner == session && last_code == MPI_ERR_IO);
    MPI_Session_set_errhandler(session, MPI_ERRORS_RETURN);
    MPI_Errhandler current;
    MPI_Session_get_errhandler(session, &current);
    EXPECT_EQ(current, MPI_ERRORS_RETURN);
    MPI_Session_finalize(&session);
}

static const char *string_of(int code)
{
    static char string[MPI_MAX_ERROR_STRING];
    int length;
    EXPECT_EQ(MPI_Error_string(code, string, &length), MPI_SUCCESS);
    EXPECT_EQ(length, strlen(string));
    return string;
}

static void predefined_codes(void)
{
    for (int code = MPI_SUCCESS; code <= MPI_ERR_ABI; code++)
        EXPECT(class_of(code) == code && strstr(string_of(code), "(MPI_"));
    EXPECT(strstr(string_of(MPI_ERR_RMA_SYNC), "(MPI_ERR_RMA_SYNC)"));
    int error_class;
    REJECTS(MPI_Error_class(-1, &error_class), MPI_ERR_ARG, "errorcode is -1");

    /* A code outlives its message, and then has its class's. */
    int old = MPI_Send(NULL, 0, MPI_INT, 0, -9, MPI_COMM_SELF);
    for (int i = 0; i < 1000; i++)
        MPI_Comm_size(MPI_COMM_SELF, NULL);
    EXPECT(class_of(old) == MPI_ERR_TAG && strstr(string_of(old), "(MPI_ERR_TAG)"));
}

static int last_used(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &found);
    return *value;
}

static void user_codes(void)
{
    int first, second, code, in_predefined;
    EXPECT_EQ(last_used(), MPI_ERR_LASTCODE);
    MPI_Add_error_class(&first);
    MPI_Add_error_code(first, &code);
    MPI_Add_error_class(&second);
    MPI_Add_error_code(MPI_ERR_IO, &in_predefined);
    EXPECT(first > MPI_ERR_LASTCODE && second > first && last_used() == second);
    EXPECT(class_of(first) == first && class_of(code) == first);
    EXPECT_CLASS(in_predefined, MPI_ERR_IO);

    EXPECT(strcmp(string_of(code), "") == 0);
    MPI_Add_error_string(code, "replaced");
    MPI_Add_error_string(code, "100%s mine");
    EXPECT(strcmp(string_of(code), "100%s mine") == 0);

    char too_long[MPI_MAX_ERROR_STRING + 1] = "";
    memset(too_long, 'x', MPI_MAX_ERROR_STRING);
    REJECTS(MPI_Add_error_string(code, too_long), MPI_ERR_ARG, "512 characters");
    REJECTS(MPI_Add_error_string(MPI_ERR_IO, "x"), MPI_ERR_ARG, "errorcode is 32");
    REJECTS(MPI_Add_error_code(code, &code), MPI_ERR_ARG, "not an error class");
    REJECTS(MPI_Remove_error_class(first), MPI_ERR_ARG, "still has the code");
    REJECTS(MPI_Remove_error_code(first), MPI_ERR_ARG, "errorcode");
    REJECTS(MPI_Remove_error_code(code), MPI_ERR_ARG, "still has a string");
    MPI_Add_error_string(second, "mine too");
    REJECTS(MPI_Remove_error_class(second), MPI_ERR_ARG, "still has a string");
    MPI_Remove_error_string(second);

    MPIX_Delete_error_string(code);
    EXPECT(strcmp(string_of(code), "") == 0);
    REJECTS(MPI_Remove_error_string(code), MPI_ERR_ARG, "has no string");
    MPI_Remove_error_class(second);
    EXPECT_EQ(last_used(), first);
    MPIX_Delete_error_code(code);
    MPIX_Delete_error_class(first);
    EXPECT(last_used() == MPI_ERR_LASTCODE && class_of(code) == -1);
}

int main(void)
{
    MPI_Errhandler for_sessions;
    MPI_Session_create_errhandler(record, &for_sessions);
    start_mpi_returning_errors();
    REJECTS(MPI_Comm_set_errhandler(MPI_COMM_SELF, for_sessions), MPI_ERR_ARG, "for a session");
    communicators();
    sessions(for_sessions);
    predefined_codes();
    user_codes();
    MPI_Finalize();
    MPI_Errhandler_free(&for_sessions);
}
