/* descriptor.h - passing a descriptor over a Unix socket, for the library and the launcher. */
#pragma once

#include <sys/types.h>

/* Whether the other end belongs to this process's user. */
bool MPIU_is_same_user(int connection);

/* Sends a few bytes, and with them the descriptor unless that is -1. False, with errno, if not. */
bool MPIU_send_descriptor(int connection, const void *data, size_t bytes, int descriptor);

/* As read. Sets the descriptor to the one that came with the bytes; else to -1, and errno to why.
 */
ssize_t MPIU_receive_descriptor(int connection, void *data, size_t bytes, int *descriptor);
