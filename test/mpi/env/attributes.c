/* Attributes of communicators and datatypes. Callbacks write what they see to a log. */
// ranks: 1 2
#include "../binding/rejects.h"

static char log_text[32];
static int verdict = MPI_SUCCESS; /* what callbacks return */
static char letters[] = "abcdef";
static char *const a = &letters[0], *const b = &letters[1], *const c = &letters[2];

static bool logged(const char *expected)
{
    bool same = strcmp(log_text, expected) == 0;
    log_text[0] = '\0';
    return same;
}

static char *value_of(MPI_Comm comm, int keyval)
{
    char *value;
    int found;
    EXPECT_EQ(MPI_Comm_get_attr(comm, keyval, &value, &found), MPI_SUCCESS);
    return found ? value : NULL;
}

/* The copy of a letter is the next one. Only "c" is not copied. */
static int copy_next(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *keep)
{
    EXPECT(state == letters && value_of(comm, keyval) == value);
    *(char **)copy = (char *)value + 1;
    *keep = value != c;
    return verdict;
}

static int log_deletion(MPI_Comm owner, int keyval, void *value, void *state)
{
    EXPECT(owner && keyval != MPI_KEYVAL_INVALID && state == letters);
    strncat(log_text, value, 1);
    return verdict;
}

static int new_keyval(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *erase)
{
    int keyval;
    MPI_Comm_create_keyval(copy, erase, &keyval, letters);
    return keyval;
}

static void copying_and_deleting(void)
{
    int keys[] = {new_keyval(copy_next, log_deletion), new_keyval(MPI_COMM_DUP_FN, log_deletion),
                  new_keyval(copy_next, log_deletion), new_keyval(MPI_COMM_NULL_COPY_FN, NULL)};
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, keys[0], c);
    MPI_Comm_set_attr(comm, keys[0], a);
    EXPECT(logged("c"));
    MPI_Comm_set_attr(comm, keys[1], &letters[4]);
    MPI_Comm_set_attr(comm, keys[2], c);
    MPI_Comm_set_attr(comm, keys[3], a);

    MPI_Comm_dup(comm, &copy);
    EXPECT(value_of(copy, keys[0]) == b && value_of(copy, keys[1]) == &letters[4]);
    EXPECT(!value_of(copy, keys[2]) && !value_of(copy, keys[3]));
    MPI_Comm_delete_attr(comm, keys[1]);
    EXPECT(logged("e") && !value_of(comm, keys[1]));

    /* Freed keys still serve the attributes that have them, however often they are freed. */
    int stale = keys[0];
    for (int i = 0; i < LENGTH(keys); i++) {
        int same = keys[i];
        MPI_Comm_free_keyval(&keys[i]);
        EXPECT_EQ(keys[i], MPI_KEYVAL_INVALID);
        EXPECT_EQ(MPI_Comm_free_keyval(&same), MPI_SUCCESS);
    }
    MPI_Comm_free(&copy);
    EXPECT(logged("eb"));
    MPI_Comm_free(&comm);
    EXPECT(logged("ca"));
    REJECTS(MPI_Comm_free_keyval(&stale), MPI_ERR_KEYVAL, "has been freed");
}

static void failing_callbacks(void)
{
    int first = new_keyval(MPI_COMM_DUP_FN, NULL), keyval = new_keyval(copy_next, log_deletion);
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, first, a);
    MPI_Comm_set_attr(comm, keyval, a);

    verdict = MPI_ERR_QUOTA;
    EXPECT_CLASS(MPI_Comm_dup(comm, &copy), MPI_ERR_QUOTA);
    EXPECT_CLASS(MPI_Comm_set_attr(comm, keyval, b), MPI_ERR_QUOTA);
    EXPECT_CLASS(MPI_Comm_delete_attr(comm, keyval), MPI_ERR_QUOTA);
    EXPECT_CLASS(MPI_Comm_free(&comm), MPI_ERR_QUOTA);
    EXPECT(logged("aaa") && value_of(comm, keyval) == a);

    verdict = MPI_SUCCESS;
    MPI_Comm_free(&comm);
    EXPECT(logged("a"));
    MPI_Comm_free_keyval(&first);
    MPI_Comm_free_keyval(&keyval);
}

static int victim;

static int delete_self_and_victim(MPI_Comm comm, int keyval, void *value, void *state)
{
    EXPECT(value_of(comm, keyval) == value);
    MPI_Comm_delete_attr(comm, keyval);
    MPI_Comm_delete_attr(comm, victim);
    MPI_Comm_free_keyval(&keyval);
    return log_deletion(comm, victim, value, state);
}

static void meddling_callback(void)
{
    victim = new_keyval(NULL, log_deletion);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_attr(comm, victim, a);
    MPI_Comm_set_attr(comm, new_keyval(NULL, delete_self_and_victim), b);
    MPI_Comm_free(&comm);
    EXPECT(logged("ab"));
    MPI_Comm_free_keyval(&victim);
}

static void on_datatypes(void)
{
    int keyval, found;
    char *value;
    MPI_Datatype type, copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, (MPI_Type_delete_attr_function *)log_deletion, &keyval,
                           letters);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, keyval, a);
    MPI_Type_dup(type, &copy);
    MPI_Type_get_attr(copy, keyval, &value, &found);
    EXPECT(found && value == a);
    MPI_Type_free(&copy);
    MPI_Type_free(&type);
    EXPECT(logged("aa"));

    MPI_Type_set_attr(MPI_INT, keyval, b);
    MPI_Type_delete_attr(MPI_INT, keyval);
    EXPECT(logged("b"));
    REJECTS(MPI_Comm_set_attr(MPI_COMM_SELF, keyval, a), MPI_ERR_KEYVAL, "made for a datatype");
    MPI_Type_free_keyval(&keyval);
}

static void predefined(void)
{
    EXPECT_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_TAG_UB), 2147483647);
    EXPECT_EQ(*(int *)value_of(MPI_COMM_SELF, MPI_TAG_UB), 2147483647);
    EXPECT_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_HOST), MPI_PROC_NULL);
    EXPECT_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_IO), MPI_ANY_SOURCE);
    EXPECT_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL), false);
    EXPECT_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_APPNUM), 0);
    const int *universe = (int *)value_of(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE);
    EXPECT(universe && *universe >= world_size);
    REJECTS(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, a), MPI_ERR_KEYVAL, "is predefined");
    REJECTS(MPI_Attr_delete(MPI_COMM_WORLD, MPI_KEYVAL_INVALID), MPI_ERR_KEYVAL, "INVALID");
}

static int use_mpi_at_the_end(MPI_Comm comm, int keyval, void *value, void *state)
{
    int finalized;
    MPI_Finalized(&finalized);
    EXPECT(!finalized && MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
    return log_deletion(comm, keyval, value, state);
}

int main(void)
{
    start_mpi_returning_errors();
    copying_and_deleting();
    failing_callbacks();
    meddling_callback();
    on_datatypes();
    predefined();

    for (int i = 0; i < 3; i++) {
        int keyval;
        MPI_Keyval_create(MPI_NULL_COPY_FN, use_mpi_at_the_end, &keyval, letters);
        MPI_Attr_put(MPI_COMM_SELF, keyval, &letters[i]);
        MPI_Keyval_free(&keyval);
    }
    MPI_Finalize();
    EXPECT(logged("cba"));
}
