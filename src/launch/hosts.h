/* hosts.h - host lists and host files. Every host must be this one; names are never resolved. */
#pragma once

/* Both return the slots of all hosts added so far, and end mpiexec on an error. */
int hosts_add_list(const char *option, char *list);
int hosts_add_file(const char *path);
