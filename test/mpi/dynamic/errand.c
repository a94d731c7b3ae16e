/* One job's part in the shell tests. The arguments are steps, done in order:
 *
 *   spawn N STEP... end   start N processes that do those steps; `host=NAME` before it names a host
 *   serve NAME, call NAME publish a port and accept there; look it up and connect
 *   meet                  merge with the other job, and print the hosts and nodes of all
 *   disconnect, wait      end the connection; wait for a message that never comes
 *   free                  free the communicator
 *   post BYTES            start a send from the last rank to the other's, which never receives it
 *   finalize, touch FILE  call MPI_Finalize before the end; make the file, at the last rank
 *   abort N, crash        fail, at the last rank
 *   exit N                give that status after MPI_Finalize
 *   say WORD, await FILE  print a word; sleep until the file exists
 */
#include "jobs.h"

#include <fcntl.h>
#include <signal.h>

static MPI_Comm other;

static void meet(void)
{
    MPI_Comm merged, node;
    int rank, size, node_rank, nodes;
    swap_with_all(other, 1);
    swap_with_all(other, 200000);
    MPI_Intercomm_merge(other, parent_comm() != MPI_COMM_NULL, &merged);
    MPI_Comm_rank(merged, &rank);
    MPI_Comm_size(merged, &size);
    MPI_Comm_split_type(merged, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Allreduce(&(int){node_rank == 0}, &nodes, 1, MPI_INT, MPI_SUM, merged);

    char host[MPI_MAX_PROCESSOR_NAME] = "", (*hosts)[sizeof host] = zeroed(size, sizeof host);
    MPI_Get_processor_name(host, &(int){0});
    MPI_Gather(host, sizeof host, MPI_CHAR, hosts, sizeof host, MPI_CHAR, 0, merged);
    for (int i = 0; rank == 0 && i < size; i++)
        printf("%s ", hosts[i]);
    if (rank == 0)
        printf("are %d on %d nodes\n", size, nodes);
    free(hosts);
    MPI_Comm_free(&node);
    MPI_Comm_free(&merged);
}

static void find_other(const char *service, bool serves)
{
    char port[MPI_MAX_PORT_NAME];
    if (world_rank == 0 && serves) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
        printf("pid %d\n", (int)getpid());
        fflush(stdout);
    } else if (world_rank == 0) {
        MPI_Lookup_name(service, MPI_INFO_NULL, port);
    }
    (serves ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
}

static int number(const char *word)
{
    return (int)strtol(word, NULL, 10);
}

static void post(int bytes)
{
    static char data[1 << 20];
    int remote_size;
    MPI_Request request;
    MPI_Comm_remote_size(other, &remote_size);
    if (world_rank == world_size - 1) {
        MPI_Isend(data, bytes, MPI_BYTE, remote_size - 1, 0, other, &request);
        MPI_Request_free(&request);
    }
}

static void touch(const char *path)
{
    if (world_rank == world_size - 1)
        close(creat(path, S_IRUSR));
}

/* Gives the last word that it has used. */
static char **spawn(char **words, MPI_Info info)
{
    char **end = words;
    while (*end && strcmp(*end, "end") != 0)
        end++;
    EXPECT(*end && end > words);
    int processes = number(*words);
    *end = NULL;
    MPI_Comm_spawn(self_path, words + 1, processes, info, 0, MPI_COMM_WORLD, &other,
                   MPI_ERRCODES_IGNORE);
    return end;
}

int main(int argc __attribute__((unused)), char **argv)
{
    int status = 0;
    MPI_Info info;
    self_path = argv[0];
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Info_create(&info);
    other = parent_comm();
    bool is_last = world_rank == world_size - 1;
    for (char **word = argv + 1, *step; (step = *word); word++) {
        if (strncmp(step, "host=", strlen("host=")) == 0)
            MPI_Info_set(info, "host", step + strlen("host="));
        else if (strcmp(step, "spawn") == 0)
            word = spawn(word + 1, info);
        else if (strcmp(step, "serve") == 0 || strcmp(step, "call") == 0)
            find_other(*++word, *step == 's');
        else if (strcmp(step, "meet") == 0)
            meet();
        else if (strcmp(step, "disconnect") == 0)
            MPI_Comm_disconnect(&other);
        else if (strcmp(step, "free") == 0)
            MPI_Comm_free(&other);
        else if (strcmp(step, "post") == 0)
            post(number(*++word));
        else if (strcmp(step, "finalize") == 0)
            MPI_Finalize();
        else if (strcmp(step, "touch") == 0)
            touch(*++word);
        else if (strcmp(step, "wait") == 0 ||
                 (!is_last && (!strcmp(step, "abort") || !strcmp(step, "crash"))))
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, other == MPI_COMM_NULL ? MPI_COMM_WORLD : other,
                     MPI_STATUS_IGNORE);
        else if (strcmp(step, "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, number(word[1]));
        else if (strcmp(step, "crash") == 0)
            raise(SIGKILL);
        else if (strcmp(step, "exit") == 0)
            status = number(*++word);
        else if (strcmp(step, "say") == 0)
            puts(*++word);
        else if (strcmp(step, "await") == 0)
            for (word++; access(*word, F_OK) != 0;)
                usleep(2000);
        else
            FAIL("no step is called %s", step);
    }
    MPI_Info_free(&info);
    int is_finalized;
    MPI_Finalized(&is_finalized);
    if (!is_finalized)
        MPI_Finalize();
    return status;
}
