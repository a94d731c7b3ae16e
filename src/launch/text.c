#include "launch/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

char text_line_break[] = "\n";

char *text_read(const char *kind, const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = allocate(TEXT_SIZE_MAX + 1, 1);
    size_t size = file ? fread(text, 1, TEXT_SIZE_MAX + 1, file) : 0;
    if (!file || ferror(file))
        die(STATUS_USAGE, "cannot read the %s %s: %s", kind, path, strerror(errno));
    fclose(file);
    if (memchr(text, '\0', size))
        die(STATUS_USAGE, "the %s %s is not plain text; if it is UTF-16, save it as UTF-8", kind,
            path);
    if (size > TEXT_SIZE_MAX)
        die(STATUS_USAGE, "the %s %s is larger than %d MiB", kind, path, TEXT_SIZE_MAX >> 20);
    text_tidy(text);
    return text;
}

void text_tidy(char *text)
{
    static const struct {
        const char *from, *to;
    } changes[] = {{"\xef\xbb\xbf", ""}, {"\r\n", "\n"}, {"\r", "\n"}, {"\xc2\xa0", " "}};

    char *to = text;
    while (*text) {
        size_t i = 0;
        while (i < MPIU_LENGTH(changes) &&
               strncmp(text, changes[i].from, strlen(changes[i].from)) != 0)
            i++;
        if (i == MPIU_LENGTH(changes)) {
            *to++ = *text++;
        } else {
            text += strlen(changes[i].from);
            to = mempcpy(to, changes[i].to, strlen(changes[i].to));
        }
    }
    *to = '\0';
}

/* Copies a word without its quotes, and gives its end in both places. */
static bool unquote(const char **from, char **to)
{
    char quote = '\0';
    const char *at = *from;
    for (; *at && *at != '\n' && (quote || !strchr(TEXT_BLANKS, *at)); at++) {
        bool escapes = *at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\\n", at[1]));
        if (escapes) {
            if (*++at != '\n')
                *(*to)++ = *at;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && strchr("'\"", *at)) {
            quote = *at;
        } else {
            *(*to)++ = *at;
        }
    }
    *from = at;
    return !quote;
}

bool text_split(const char *text, Strings *words)
{
    char *to = NULL;
    bool new_line = false;
    while (*(text += strspn(text, TEXT_BLANKS))) {
        if (*text == '#') {
            text = strchrnul(text, '\n');
        } else if (*text == '\n') {
            new_line = words->count > 0;
            text++;
        } else if (text[0] == '\\' && text[1] == '\n') {
            text += 2;
        } else {
            if (new_line)
                strings_append(words, text_line_break);
            new_line = false;
            to = to ? to + 1 : allocate(strlen(text) + 1, 1);
            strings_append(words, to);
            if (!unquote(&text, &to))
                return false;
        }
    }
    return true;
}
