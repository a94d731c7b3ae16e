/* buffered.c - buffered sends, and the buffers of processes, sessions and communicators.
 *
 * An attached buffer is an allowance: messages count against its size but are copied to the heap,
 * so that it never fragments and automatic buffers need no second mechanism.
 */
#include "mpir/pt2pt/internal.h"

#include "mpir/session.h"

#include <stdlib.h>
#include <utlist.h>

/* A message on its way, or a flush that waits for the entries before it. */
typedef struct Entry {
    struct Entry *prev, *next;
    MPIR_Bsend_buffer *buffer;
    MPIR_Request *flush;
    MPID_Request send;
    char data[];
} Entry;

struct MPIR_Bsend_buffer {
    void *address;
    MPI_Count size, used;
    Entry *entries;
};

MPIR_Bsend_buffer *MPIR_process_send_buffer;

static MPI_Count space_for(size_t bytes)
{
    return (MPI_Count)bytes + MPI_BSEND_OVERHEAD;
}

static bool has_space(const MPIR_Bsend_buffer *buffer, size_t bytes)
{
    return buffer->address == MPI_BUFFER_AUTOMATIC ||
           space_for(bytes) <= buffer->size - buffer->used;
}

static void message_has_left(MPID_Request *send)
{
    Entry *entry = MPIU_CONTAINER(send, Entry, send);
    MPIR_Bsend_buffer *buffer = entry->buffer;
    buffer->used -= space_for(send->buffer.bytes);
    do {
        DL_DELETE(buffer->entries, entry);
        if (entry->flush)
            MPIR_Request_complete(entry->flush, MPI_SUCCESS);
        free(entry);
        entry = buffer->entries;
    } while (entry && entry->flush);
}

static MPIR_Bsend_buffer *buffer_for(const MPIR_Comm *comm)
{
    if (comm->send_buffer)
        return comm->send_buffer;
    if (comm->session && comm->session->send_buffer)
        return comm->session->send_buffer;
    return MPIR_process_send_buffer;
}

static int find_space(const MPIR_Comm *comm, size_t bytes, MPIR_Bsend_buffer **out)
{
    MPIR_Bsend_buffer *buffer;
    while ((buffer = buffer_for(comm)) && !has_space(buffer, bytes))
        if (!buffer->used || !(MPID_poll() || MPID_catch_up()))
            return MPIR_Error(MPI_ERR_BUFFER,
                              "the message needs %lld bytes of the attached buffer, which has %lld "
                              "with %lld in use",
                              space_for(bytes), buffer->size, buffer->used);
    if (!buffer)
        return MPIR_Error(MPI_ERR_BUFFER, "no buffer is attached for a message of %zu bytes",
                          bytes);
    *out = buffer;
    return MPI_SUCCESS;
}

int MPIR_Bsend(MPIR_SEND_PARAMETERS)
{
    if (dest == MPI_PROC_NULL)
        return MPI_SUCCESS;
    MPIU_Buffer data = MPIR_buffer(buf, count, type);
    MPIR_Bsend_buffer *buffer;
    MPIR_TRY(find_space(comm, data.bytes, &buffer));

    int peer = MPIR_Comm_peer(comm, dest);
    MPID_Envelope envelope = MPIR_envelope(comm, comm->rank, tag);
    if (MPID_send_now(peer, envelope, data))
        return MPI_SUCCESS;

    Entry *entry = malloc(sizeof *entry + data.bytes);
    if (!entry)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to buffer a message of %zu bytes", data.bytes);
    *entry = (Entry){.buffer = buffer, .send.on_done = message_has_left};
    MPIU_buffer_read(&data, 0, data.bytes, entry->data);
    buffer->used += space_for(data.bytes);
    DL_APPEND(buffer->entries, entry);
    MPIU_Buffer copy = MPIU_contiguous(entry->data, data.bytes);
    MPID_send_start(&entry->send, peer, envelope, &copy, false);
    return MPI_SUCCESS;
}

int MPIR_Ibsend(MPIR_SEND_PARAMETERS, MPIR_Request **request)
{
    MPIR_TRY(MPIR_Bsend(buf, count, type, dest, tag, comm));
    *request = &MPIR_request_done;
    return MPI_SUCCESS;
}

static int attach(MPIR_Bsend_buffer **slot, void *address, MPI_Count size)
{
    if (*slot)
        return MPIR_Error(MPI_ERR_BUFFER, "a buffer is attached already, at %p", (*slot)->address);
    *slot = malloc(sizeof **slot);
    if (!*slot)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to attach a buffer");
    **slot = (MPIR_Bsend_buffer){address, .size = address == MPI_BUFFER_AUTOMATIC ? 0 : size};
    return MPI_SUCCESS;
}

static int start_flush(MPIR_Bsend_buffer *buffer, MPIR_Comm *comm, MPIR_Request **request)
{
    static const MPIR_Request_ops flush_ops = {0};
    if (!buffer || !buffer->entries) {
        *request = &MPIR_request_done;
        return MPI_SUCCESS;
    }
    Entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to flush a buffer");
    int err = MPIR_Request_create(comm, &flush_ops, NULL, &entry->flush);
    if (err) {
        free(entry);
        return err;
    }
    DL_APPEND(buffer->entries, entry);
    *request = entry->flush;
    return MPI_SUCCESS;
}

static int flush(MPIR_Bsend_buffer *buffer)
{
    MPIR_Request *request;
    MPIR_TRY(start_flush(buffer, NULL, &request));
    return MPIR_Request_await(request, MPI_STATUS_IGNORE);
}

int MPIR_Bsend_buffer_close(MPIR_Bsend_buffer **slot)
{
    MPIR_Bsend_buffer *buffer = *slot;
    *slot = NULL;
    for (MPID_Waiter waiter = {0}; buffer && buffer->entries;)
        MPID_wait_turn(&waiter);
    free(buffer);
    return MPI_SUCCESS;
}

static int detach(MPIR_Bsend_buffer **slot, void *buffer_addr, MPI_Count *size)
{
    void *address = *slot ? (*slot)->address : NULL;
    memcpy(buffer_addr, &address, sizeof address);
    *size = *slot ? (*slot)->size : 0;
    return MPIR_Bsend_buffer_close(slot);
}

int MPIR_Buffer_attach(void *buffer, MPI_Count size)
{
    return attach(&MPIR_process_send_buffer, buffer, size);
}

int MPIR_Buffer_detach(void *buffer_addr, MPI_Count *size)
{
    return detach(&MPIR_process_send_buffer, buffer_addr, size);
}

int MPIR_Buffer_flush(void)
{
    return flush(MPIR_process_send_buffer);
}

int MPIR_Buffer_iflush(MPIR_Request **request)
{
    return start_flush(MPIR_process_send_buffer, NULL, request);
}

int MPIR_Comm_attach_buffer(MPIR_Comm *comm, void *buffer, MPI_Count size)
{
    return attach(&comm->send_buffer, buffer, size);
}

int MPIR_Comm_detach_buffer(MPIR_Comm *comm, void *buffer_addr, MPI_Count *size)
{
    return detach(&comm->send_buffer, buffer_addr, size);
}

int MPIR_Comm_flush_buffer(MPIR_Comm *comm)
{
    return flush(comm->send_buffer);
}

int MPIR_Comm_iflush_buffer(MPIR_Comm *comm, MPIR_Request **request)
{
    return start_flush(comm->send_buffer, comm, request);
}

int MPIR_Session_attach_buffer(MPIR_Session *session, void *buffer, MPI_Count size)
{
    return attach(&session->send_buffer, buffer, size);
}

int MPIR_Session_detach_buffer(MPIR_Session *session, void *buffer_addr, MPI_Count *size)
{
    return detach(&session->send_buffer, buffer_addr, size);
}

int MPIR_Session_flush_buffer(MPIR_Session *session)
{
    return flush(session->send_buffer);
}

int MPIR_Session_iflush_buffer(MPIR_Session *session, MPIR_Request **request)
{
    return start_flush(session->send_buffer, NULL, request);
}
