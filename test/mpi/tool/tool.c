/* MPI_T: settings before and after MPI_Init, statistics against calls counted here, and events. */
// ranks: 2 3
#include "../expect.h"

#include <mpix.h>

#define OK(call) EXPECT_EQ(call, MPI_SUCCESS)

static MPI_T_cvar_handle setting(const char *name, MPI_Datatype type, MPI_T_enum *keywords)
{
    int index, count;
    MPI_Datatype actual;
    MPI_T_cvar_handle handle;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_get_info(index, NULL, NULL, NULL, &actual, keywords, NULL, NULL, NULL, NULL));
    EXPECT(actual == type);
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    EXPECT(type == MPI_CHAR ? count > 1 : count == 1);
    return handle;
}

static int keyword(MPI_T_enum keywords, const char *wanted)
{
    char name[32];
    int value, length = sizeof name;
    for (int i = 0; !MPI_T_enum_get_item(keywords, i, &value, name, &length); i++) {
        if (strcmp(name, wanted) == 0)
            return value;
        length = sizeof name;
    }
    FAIL("there is no keyword %s", wanted);
}

static void set_before_init(void)
{
    MPI_Count bytes;
    OK(MPI_T_cvar_read(setting("DCMF_REDUCE_REUSE_STORAGE_LIMIT", MPI_COUNT, NULL), &bytes));
    EXPECT_EQ(bytes, 3 << 10);

    MPI_T_enum keywords;
    MPI_T_cvar_handle bcast = setting("DCMF_BCAST", MPI_INT, &keywords);
    EXPECT_EQ(MPI_T_cvar_write(bcast, &(int){1000}), MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(bcast, &(int){keyword(keywords, "BINOM")}));

    char text[4096] = "TZYX";
    MPI_T_cvar_handle mapping = setting("BG_MAPPING", MPI_CHAR, NULL);
    OK(MPI_T_cvar_write(mapping, text));
    memset(text, 0, 4);
    OK(MPI_T_cvar_read(mapping, text));
    EXPECT(strcmp(text, "TZYX") == 0);
    EXPECT_EQ(MPI_T_cvar_write(setting("DCMF_TORUS", MPI_CHAR, NULL), "4xx"), MPI_T_ERR_INVALID);
}

static void set_after_init(void)
{
    char protocol[64];
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPIX_Get_coll_protocol(MPI_COMM_WORLD, protocol, sizeof protocol);
    EXPECT(strncmp(protocol, "binom", 5) == 0);
    EXPECT_EQ(MPI_T_cvar_write(setting("DCMF_BCAST", MPI_INT, NULL), &(int){0}),
              MPI_T_ERR_CVAR_SET_NEVER);

    int value;
    MPI_T_cvar_handle spin = setting("DCMF_SPIN", MPI_INT, NULL), stale = spin;
    OK(MPI_T_cvar_write(spin, &(int){7}));
    EXPECT_EQ(MPI_T_cvar_write(spin, &(int){-1}), MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_read(spin, &value));
    EXPECT_EQ(value, 7);
    OK(MPI_T_cvar_handle_free(&spin));
    EXPECT(spin == MPI_T_CVAR_HANDLE_NULL);
    EXPECT_EQ(MPI_T_cvar_read(stale, &value), MPI_T_ERR_INVALID_HANDLE);
}

/* Every variable and event is in exactly one category, and names come back as the standard says. */
static void list_everything(void)
{
    int categories, cvars, pvars, events, n[4], length = 0;
    OK(MPI_T_category_get_num(&categories) | MPI_T_cvar_get_num(&cvars));
    OK(MPI_T_pvar_get_num(&pvars) | MPI_T_event_get_num(&events));
    for (int i = 0; i < pvars; i++) {
        char name[64];
        int var_class, index;
        OK(MPI_T_pvar_get_info(i, name, &(int){sizeof name}, NULL, &var_class, NULL, NULL, NULL,
                               NULL, NULL, NULL, NULL, NULL));
        OK(MPI_T_pvar_get_index(name, var_class, &index));
        EXPECT_EQ(index, i);
    }
    int children = 0;
    for (int i = 0; i < categories; i++) {
        OK(MPI_T_category_get_info(i, NULL, NULL, NULL, NULL, &n[0], &n[1], &n[2]));
        OK(MPI_T_category_get_num_events(i, &n[3]));
        cvars -= n[0], pvars -= n[1], children += n[2], events -= n[3];
    }
    EXPECT(cvars == 0 && pvars == 0 && events == 0 && children == categories - 1);
    EXPECT_EQ(MPI_T_category_get_cvars(categories, 1, n), MPI_T_ERR_INVALID_INDEX);

    char name[5];
    OK(MPI_T_category_get_info(0, NULL, &length, NULL, NULL, NULL, NULL, NULL));
    EXPECT_EQ(length, sizeof "meridian");
    length = sizeof name;
    OK(MPI_T_category_get_info(0, name, &length, NULL, NULL, NULL, NULL, NULL));
    EXPECT(length == sizeof name && strcmp(name, "meri") == 0);
    EXPECT_EQ(MPI_T_cvar_get_index("DCMF_NOTHING", &length), MPI_T_ERR_INVALID_NAME);
    EXPECT_EQ(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle statistic(const char *name, int var_class)
{
    int index, count;
    MPI_T_pvar_handle handle;
    OK(MPI_T_pvar_get_index(name, var_class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void sum(int times)
{
    for (double in[3] = {0}, out[3]; times > 0; times--)
        MPI_Allreduce(in, out, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void count_collectives(void)
{
    sum(300); /* so that shortcuts are in use */
    MPI_T_pvar_handle calls = statistic("allreduce_calls", MPI_T_PVAR_CLASS_COUNTER),
                      bytes = statistic("allreduce_bytes", MPI_T_PVAR_CLASS_AGGREGATE),
                      time = statistic("allreduce_time", MPI_T_PVAR_CLASS_TIMER),
                      binomial = statistic("protocol_binom_calls", MPI_T_PVAR_CLASS_COUNTER);
    sum(1);
    double began = MPI_Wtime(), seconds;
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    sum(5);
    OK(MPI_T_pvar_stop(session, calls));
    sum(2);
    EXPECT_EQ(value_of(calls), 5);
    EXPECT_EQ(value_of(bytes), 7 * 24);
    OK(MPI_T_pvar_readreset(session, time, &seconds));
    EXPECT(seconds > 0 && seconds < MPI_Wtime() - began);
    OK(MPI_T_pvar_read(session, time, &seconds));
    EXPECT(seconds == 0);

    OK(MPI_T_pvar_write(session, binomial, &(unsigned long long){40}));
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    EXPECT_EQ(value_of(binomial), 41);
}

static struct {
    int seen, freed;
    MPI_Count dropped, last_time;
} heard;

static void hear(MPI_T_event_instance event, MPI_T_event_registration registration,
                 MPI_T_cb_safety safety, void *state)
{
    (void)registration, (void)safety;
    MPI_Count all[3], tag, time;
    OK(MPI_T_event_copy(event, all) | MPI_T_event_read(event, 1, &tag));
    OK(MPI_T_event_get_timestamp(event, &time));
    EXPECT(state == &heard && time >= heard.last_time && all[1] == tag);
    heard.last_time = time;
    EXPECT(all[0] == 0 && tag == heard.seen++ && all[2] == 4);
}

static void hear_dropped(MPI_Count count, MPI_T_event_registration registration, int source,
                         MPI_T_cb_safety safety, void *state)
{
    (void)registration, (void)source, (void)safety, (void)state;
    heard.dropped += count;
}

static void hear_freed(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *state)
{
    (void)registration, (void)safety;
    ++*(int *)state;
}

/* Messages to self arrive at once, so their number is known. */
static void watch_queue(int messages)
{
    int index, count = 2;
    MPI_Datatype types[3] = {0};
    MPI_T_event_registration registration;
    OK(MPI_T_event_get_index("unexpected_message", &index));
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, NULL, &count, NULL, NULL, NULL, NULL,
                            NULL));
    EXPECT(count == 3 && types[1] == MPI_COUNT && !types[2]);
    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL,
                                     &heard, hear));
    OK(MPI_T_event_set_dropped_handler(registration, hear_dropped));
    MPI_T_pvar_handle level = statistic("unexpected_queue_length", MPI_T_PVAR_CLASS_LEVEL),
                      most = statistic("unexpected_queue_length", MPI_T_PVAR_CLASS_HIGHWATERMARK);
    EXPECT_EQ(MPI_T_pvar_start(session, level), MPI_T_ERR_PVAR_NO_STARTSTOP);
    EXPECT_EQ(MPI_T_pvar_reset(session, level), MPI_T_ERR_PVAR_NO_WRITE);
    OK(MPI_T_pvar_start(session, most));

    memset(&heard, 0, sizeof heard);
    for (int tag = 0; tag < messages; tag++)
        MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Probe(0, messages - 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT_EQ(value_of(level), messages);
    for (int tag = 0; tag < messages; tag++)
        MPI_Recv(&count, 1, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT(value_of(level) == 0 && value_of(most) == (unsigned)messages);

    OK(MPI_T_event_handle_free(registration, &heard.freed, hear_freed));
    EXPECT(heard.seen + heard.dropped == messages && heard.freed == 1);
    EXPECT(messages > 4096 || heard.dropped == 0);
}

int main(void)
{
    int provided, count;
    setenv("DCMF_REDUCE_REUSE_STORAGE_LIMIT", "3K", 1);
    setenv("DCMF_BCAST", "MPICH", 1);
    EXPECT_EQ(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    set_before_init();
    start_mpi(MPI_THREAD_SINGLE);
    OK(MPI_T_pvar_session_create(&session));
    /* Until rank 0 has counted its own messages, nobody may send it any. */
    if (world_rank == 0) {
        watch_queue(10);
        watch_queue(10000);
    }
    MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    set_after_init();
    list_everything();
    count_collectives();
    MPI_Finalize();

    MPI_T_pvar_session stale = session;
    OK(MPI_T_pvar_session_free(&session));
    EXPECT_EQ(MPI_T_pvar_start(stale, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
    OK(MPI_T_finalize());
    EXPECT_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
