#include "launch/tree.h"

#include "launch/sink.h"
#include "launch/starter.h"

#include <ctype.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORDS_MAX = 1000,      /* of a starter's last */
    LAST_READS_MAX = 32,   /* from a dead starter's pipes, which its children may be filling */
    CLOSING_TIME_MS = 2000 /* before starters are killed */
};

/* A proxy that writes to a link. Only srun's link has more than one. */
typedef struct {
    Bytes frames;
    int silent_beats;
    bool heard;
} Speaker;

typedef struct {
    int first, count; /* hosts */
    const char *command;
    pid_t pid; /* 0 once reaped */
    bool open;
    Sink down;
    Watch up, errors;
    Bytes lines;
    Bytes words; /* what it printed besides frames, to explain a failure */
    Speaker *speakers;
    int speaker_count, speakers_heard;
} Link;

static const Job *job;
static void (*deliver)(const Frame *frame);
static Link *links;
static int link_count, starters_running;

static void keep_words(Link *link, const char *text, size_t size)
{
    Bytes *words = &link->words;
    for (size_t i = size - MPIU_MIN(size, WORDS_MAX); i < size; i++) {
        bool is_gap = text[i] == ' ' || iscntrl((unsigned char)text[i]);
        if (!is_gap || (words->size && words->data[words->size - 1] != ' '))
            bytes_append(words, is_gap ? " " : &text[i], 1);
    }
    bytes_consume(words, words->size - MPIU_MIN(words->size, WORDS_MAX));
}

static void close_link(Link *link)
{
    link->open = false;
    watch_close(&link->down.watch);
}

/* `speaker` is the one to blame, or -1 for the starter. */
static void lose(Link *link, int speaker, const char *cause)
{
    if (!link->open)
        return;
    close_link(link);
    if (link->pid)
        kill(link->pid, SIGTERM);

    if (!link->speakers_heard)
        keep_words(link, link->lines.data, link->lines.size);
    Bytes *words = &link->words;
    int length = (int)words->size - (words->size && words->data[words->size - 1] == ' ');
    bool heard = speaker < 0 ? link->speakers_heard : link->speakers[speaker].heard;
    bool is_step = speaker < 0 && link->speaker_count > 1;
    char *text = formatted("%s %s%s: %s%s%.*s", heard ? "lost" : "cannot start",
                           is_step ? "the Slurm step" : "the proxy on ",
                           is_step ? "" : job->hosts.items[link->first + MPIU_MAX(speaker, 0)],
                           cause, length ? ": " : "", length, length ? words->data : "");
    deliver(&(Frame){FRAME_HOST_FAILED, link->first, .number = STATUS_FAILED, .detail = link->count,
                     .size = (int)strlen(text) + 1, .data = text});
    free(text);
}

static bool hear(Link *link, const Line *line)
{
    int index = line->sender - link->first;
    if (index < 0 || index >= link->speaker_count)
        return false;
    Speaker *speaker = &link->speakers[index];
    if (!speaker->heard && ++link->speakers_heard == link->speaker_count)
        bytes_consume(&link->words, link->words.size); /* greetings explain nothing */
    speaker->heard = true;
    speaker->silent_beats = 0;
    bytes_append(&speaker->frames, line->data, line->size);

    int end = line->sender + link->count / link->speaker_count;
    Frame frame;
    Read_result result = READ_INCOMPLETE;
    while (link->open &&
           (result = frame_read(&speaker->frames, GOING_UP, job, &frame)) == READ_DONE) {
        if (frame.host < line->sender || frame.host + frame_hosts(&frame) > end)
            return false;
        if (frame.kind != FRAME_ALIVE)
            deliver(&frame);
    }
    return result != READ_MALFORMED;
}

static bool read_frames(Link *link)
{
    if (!watch_read(&link->up, &link->lines))
        return false;
    Line line;
    for (Read_result result; (result = frames_unwrap(&link->lines, &line)) != READ_INCOMPLETE;) {
        keep_words(link, line.chatter, line.chatter_size);
        if (result == READ_MALFORMED || (link->open && line.sender >= 0 && !hear(link, &line)))
            lose(link, -1, "it sent something that is not a valid message");
    }
    return true;
}

static bool read_errors(Link *link)
{
    static Bytes text;
    bool more = watch_read(&link->errors, &text);
    keep_words(link, text.data, text.size);
    bytes_consume(&text, text.size);
    return more;
}

static void up_ready(Watch *watch)
{
    read_frames(MPIU_CONTAINER(watch, Link, up));
}

/* srun outlives a task, and only says "srun: error: n2: task 1: Killed". Asked to end the step
 * itself, it would signal the other proxies first, and they would be blamed. */
static bool tells_of_dead_task(const Bytes *words)
{
    char text[WORDS_MAX + 1];
    snprintf(text, sizeof text, "%.*s", (int)words->size, words->size ? words->data : "");
    return fnmatch("*srun: error: *: task*", text, 0) == 0;
}

static void errors_ready(Watch *watch)
{
    Link *link = MPIU_CONTAINER(watch, Link, errors);
    read_errors(link);
    if (job->launcher.kind == LAUNCHER_SLURM && tells_of_dead_task(&link->words))
        lose(link, -1, "a proxy has died");
}

/* Counts beats rather than time, which also passes while the job is suspended. */
static void check_silence(void);
static Timer beat = {.expired = check_silence};

static void check_silence(void)
{
    char cause[64];
    snprintf(cause, sizeof cause, "no answer for %d s (see -launcher-timeout)",
             job->launcher.timeout);
    for (Link *link = links; link < links + link_count; link++)
        for (int i = 0; link->open && i < link->speaker_count; i++)
            if (++link->speakers[i].silent_beats > BEATS_PER_TIMEOUT)
                lose(link, i, cause);
    timer_start(&beat, tree_beat_ms(job));
}

static void open_link(Launcher_kind kind, int first, int count)
{
    Starter starter = starter_run(job, kind, first, count);
    int speakers = kind == LAUNCHER_SLURM ? count : 1;
    Link *link = &links[link_count++];
    *link = (Link){.first = first,
                   .count = count,
                   .command = kind == LAUNCHER_FORK ? "it" : job->launcher.command.items[0],
                   .pid = starter.pid,
                   .open = true,
                   .up = {.fd = starter.output, .ready = up_ready},
                   .errors = {.fd = starter.errors, .ready = errors_ready},
                   .speakers = allocate(speakers, sizeof *link->speakers),
                   .speaker_count = speakers};
    starters_running++;
    sink_open(&link->down, starter.input, NULL);
    watch_for(&link->up, EPOLLIN);
    watch_for(&link->errors, EPOLLIN);
}

void tree_start(const Job *given_job, int first, int count, int here,
                void (*given_deliver)(const Frame *))
{
    job = given_job;
    deliver = given_deliver;
    timer_start(&beat, tree_beat_ms(job));
    int fanout = MPIU_MIN(job->launcher.fanout, count);
    links = allocate(fanout + 2, sizeof *links); /* `here` has one, and may cut a range in two */
    if (job->launcher.kind == LAUNCHER_SLURM) {
        open_link(LAUNCHER_SLURM, first, count);
        return;
    }

    int share = (count - (here >= first) + fanout - 1) / fanout;
    for (int host = first, end = first + count, hosts; host < end; host += hosts) {
        hosts = host == here ? 1 : MPIU_MIN(share, (host < here ? here : end) - host);
        open_link(host == here ? LAUNCHER_FORK : job->launcher.kind, host, hosts);
    }
}

static void flush(void)
{
    for (Link *link = links; link < links + link_count; link++)
        if (link->open)
            sink_flush(&link->down);
}

static bool ends_job(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

void tree_send(const Frame *frame)
{
    static Timer end_of_turn = {.expired = flush};
    for (Link *link = links; link < links + link_count; link++) {
        if (frame->kind == FRAME_SIGNAL && ends_job(frame->number) && !link->speakers_heard)
            lose(link, -1, "the job ended first");
        bool leads_there = frame->host >= link->first && frame->host < link->first + link->count;
        if (link->open && (frame->host == ALL_HOSTS || leads_there))
            frame_write(&link->down.queue, frame);
    }
    if (frame->kind == FRAME_SIGNAL) /* mpiexec may be about to stop */
        flush();
    else if (!end_of_turn.running)
        timer_start(&end_of_turn, 0);
}

static void bury(Link *link, int status)
{
    link->pid = 0;
    starters_running--;
    for (int i = 0; i < LAST_READS_MAX && read_frames(link); i++)
        continue;
    for (int i = 0; i < LAST_READS_MAX && read_errors(link); i++)
        continue;
    watch_close(&link->up);
    watch_close(&link->errors);

    char *cause = WIFSIGNALED(status)
                      ? formatted("%s was killed by signal %d", link->command, WTERMSIG(status))
                      : formatted("%s exited with status %d", link->command, WEXITSTATUS(status));
    lose(link, -1, cause);
    free(cause);
}

void tree_reap(void)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        for (Link *link = links; link < links + link_count; link++)
            if (link->pid == child)
                bury(link, status);
}

static void kill_starters(void)
{
    for (Link *link = links; link < links + link_count; link++)
        if (link->pid)
            kill(-link->pid, SIGKILL);
}

void tree_close(void)
{
    static Timer closing = {.expired = kill_starters};
    for (Link *link = links; link < links + link_count; link++)
        close_link(link);
    timer_start(&closing, CLOSING_TIME_MS);
}

bool tree_is_gone(void)
{
    return !starters_running;
}
