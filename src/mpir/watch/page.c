/* page.c - brings all ranks' figures to rank 0, which writes them into page.html. */
#include "mpir/watch/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

static const char profile_page[] = {
#embed "page.html"
    , 0};

static const char marker[] = "@PROFILE@";
static FILE *page;

/* Escapes '<' too, so that no name can end the script that holds it. */
void json_string(FILE *json, const char *text)
{
    fputc('"', json);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(json, *c < ' ' || strchr("\"\\<", *c) ? "\\u%04x" : "%c", *c);
    fputc('"', json);
}

[[noreturn]] static void fail(void)
{
    MPIR_fatal("--profile: cannot write %s: %s", MPIR_cvar_string(MPIR_cvar.profile),
               strerror(errno));
}

static int open_for_writing(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

/* Early, so that a bad path costs no run. An older page stays until there is a new one. */
void page_open(void)
{
    if (MPIU_job.rank != 0)
        return;
    const char *path = MPIR_cvar_string(MPIR_cvar.profile);
    int fd = open_for_writing(path);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        /* Another job has it, such as the one that spawned this. */
        char beside[PATH_MAX + 32];
        snprintf(beside, sizeof beside, "%s.%d.html", path, getpid());
        close(fd);
        fd = open_for_writing(beside);
    }
    if (fd < 0 || !(page = fdopen(fd, "w")))
        fail();
}

static MPID_Envelope from_rank(int rank)
{
    return (MPID_Envelope){MPID_CONTEXT_WATCH, rank, 1};
}

static void copy_figures(int rank)
{
    MPID_Status found;
    for (MPID_Waiter waiter = {0}; !MPID_probe(from_rank(rank), &found);)
        MPID_wait_turn(&waiter);
    char *figures = watch_allocate(found.bytes);
    MPID_recv(rank, from_rank(rank), MPIU_contiguous(figures, found.bytes));
    fputc(',', page);
    fwrite(figures, 1, found.bytes, page);
    free(figures);
}

static void send_figures(void)
{
    char *figures;
    size_t bytes;
    FILE *json = open_memstream(&figures, &bytes);
    if (!json)
        fail();
    profile_write(json);
    if (fclose(json))
        fail();
    MPID_send(0, from_rank(MPIU_job.rank), MPIU_contiguous(figures, bytes), true);
    free(figures);
}

void page_write(void)
{
    if (MPIU_job.rank != 0) {
        send_figures();
        return;
    }
    const char *place = strstr(profile_page, marker);
    fwrite(profile_page, 1, place - profile_page, page);
    fputs("{\"program\":", page);
    json_string(page, program_invocation_short_name);
    fprintf(page, ",\"simulated\":%s,\"ranks\":[", MPID_simulated ? "true" : "false");
    profile_write(page);
    for (int rank = 1; rank < MPIU_job.size; rank++)
        copy_figures(rank);
    fprintf(page, "]}%s", place + strlen(marker));

    /* A pipe or a device cannot be truncated, and need not be. */
    if (fflush(page) || (ftruncate(fileno(page), ftello(page)) && errno != EINVAL) || fclose(page))
        fail();
}
