/* values.h - reads the values of options. A bad one ends mpiexec, with `where` in the message. */
#pragma once

#include "launch/layout.h"

/* From 1 to RANKS_MAX. */
int parse_count(const char *where, const char *text);

/* These cut up the text. */
void parse_bind_to(const char *where, char *text, Placement *placement);
void parse_map_by(const char *where, char *text, Placement *placement, Layout *layout);
void parse_hosts(const char *where, char *text, Host_list *list);

void parse_host_file(const char *path, Host_list *list);
Launcher_kind parse_launcher(const char *where, const char *text);

const char *level_name(Level level);
