/* ask.h - a short-lived helper program's answer. */
#pragma once

/* The command's standard output, as far as it comes in time. Empty if it cannot be started. */
char *ask_command(char *const arguments[], int milliseconds);
