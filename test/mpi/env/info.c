/* Info objects, before MPI_Init, while MPI runs, and after MPI_Finalize. */
// ranks: 2
#include "../binding/rejects.h"

static bool holds(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    if (!expected)
        return !found && length == sizeof value;
    return found && strcmp(value, expected) == 0 && length == (int)strlen(expected) + 1;
}

/* Its keys, each of one letter, in order. */
static bool lists(MPI_Info info, const char *keys)
{
    int count;
    MPI_Info_get_nkeys(info, &count);
    for (int n = 0; n < count && keys[n]; n++) {
        char key[MPI_MAX_INFO_KEY + 1];
        MPI_Info_get_nthkey(info, n, key);
        if (key[0] != keys[n] || key[1])
            return false;
    }
    return count == (int)strlen(keys);
}

static void setting_and_copying(void)
{
    MPI_Info info, copy;
    MPI_Info_create(&info);
    EXPECT(lists(info, ""));
    MPI_Info_set(info, "b", "1");
    MPI_Info_set(info, "a", "");
    MPI_Info_set(info, "c", " 3 ");
    MPI_Info_set(info, "b", "longer");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "a");
    EXPECT(lists(info, "bc") && holds(info, "a", NULL) && holds(info, "B", NULL));
    MPI_Info_free(&info);
    EXPECT_EQ(info, MPI_INFO_NULL);
    EXPECT(lists(copy, "bac"));
    EXPECT(holds(copy, "a", "") && holds(copy, "b", "longer") && holds(copy, "c", " 3 "));

    char value[] = "#####";
    int length = 0, found;
    MPI_Info_get_string(copy, "b", &length, NULL, &found);
    EXPECT(found && length == 7);
    length = 3;
    MPI_Info_get_string(copy, "b", &length, value, &found);
    EXPECT(length == 7 && memcmp(value, "lo\0##", 5) == 0);
    MPI_Info_get(copy, "b", 3, value, &found);
    EXPECT(found && memcmp(value, "lon\0#", 5) == 0);
    MPI_Info_get_valuelen(copy, "b", &length, &found);
    EXPECT(found && length == 6);
    MPI_Info_free(&copy);
}

static void limits(void)
{
    char key[MPI_MAX_INFO_KEY + 2] = "", value[MPI_MAX_INFO_VAL + 2] = "";
    memset(key, 'k', sizeof key - 1);
    memset(value, 'v', sizeof value - 1);
    MPI_Info info, env = MPI_INFO_ENV;
    MPI_Info_create(&info);
    REJECTS(MPI_Info_set(info, key, "v"), MPI_ERR_INFO_KEY, "256 characters");
    REJECTS(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY, "0 characters");
    REJECTS(MPI_Info_set(info, "k", value), MPI_ERR_INFO_VALUE, "1025 characters");
    REJECTS(MPI_Info_set(info, "k", NULL), MPI_ERR_ARG, "value is NULL");
    REJECTS(MPI_Info_delete(info, "k"), MPI_ERR_INFO_NOKEY, "\"k\"");
    REJECTS(MPI_Info_get_nthkey(info, 0, key), MPI_ERR_ARG, "n is 0");
    REJECTS(MPI_Info_free(&env), MPI_ERR_INFO, "MPI_INFO_ENV");
    MPI_Info_set(info, key + 1, value + 1);
    EXPECT(holds(info, key + 1, value + 1));
    MPI_Info_free(&info);
}

static void given_arguments(void)
{
    char long_argument[2 * MPI_MAX_INFO_VAL] = "";
    memset(long_argument, 'x', sizeof long_argument - 1);
    char *argv[] = {"solve", "-n", "3", long_argument, "last", NULL};
    MPI_Info info;
    MPI_Info_create_env(3, argv, &info);
    EXPECT(holds(info, "command", "solve") && holds(info, "argv", "-n 3"));
    MPI_Info_free(&info);

    int length, found;
    MPI_Info_create_env(5, argv, &info);
    MPI_Info_get_valuelen(info, "argv", &length, &found);
    EXPECT(found && length == MPI_MAX_INFO_VAL);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    setting_and_copying();
    given_arguments();
    EXPECT(argc == 1 && holds(MPI_INFO_ENV, "command", argv[0]));

    start_mpi_returning_errors();
    limits();
    char text[MPI_MAX_INFO_VAL + 1];
    EXPECT(holds(MPI_INFO_ENV, "maxprocs", "2") && holds(MPI_INFO_ENV, "argv", NULL));
    EXPECT(holds(MPI_INFO_ENV, "wdir", getcwd(text, sizeof text)));
    gethostname(text, sizeof text);
    EXPECT(holds(MPI_INFO_ENV, "host", text));

    MPI_Info survivor;
    MPI_Info_create(&survivor);
    MPI_Info_set(survivor, "a", "1");
    MPI_Finalize();
    EXPECT(holds(survivor, "a", "1"));
    MPI_Info_free(&survivor);
    setting_and_copying();
}
