#include "util/lines.h"

#include "util/hash.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

FILE *MPIU_open_regular(const char *path, const char **fault)
{
    struct stat file;
    bool is_special = stat(path, &file) == 0 && !S_ISREG(file.st_mode);
    FILE *stream = is_special ? NULL : fopen(path, "re");
    if (!stream)
        *fault = is_special ? "it is not a regular file" : strerror(errno);
    return stream;
}

static char *fail(MPIU_Lines *lines, const char *fault)
{
    lines->fault = fault;
    return NULL;
}

char *MPIU_next_line(MPIU_Lines *lines)
{
    if (lines->fault || feof(lines->stream))
        return NULL;
    char *text = lines->text;
    size_t length = 0;
    lines->number++;
    int c;
    while ((c = getc(lines->stream)) != EOF && c != '\n' && c != '\r') {
        if (!c)
            return fail(lines, "this is not plain text; save the file as UTF-8");
        if (length == MPIU_LONGEST_LINE)
            return fail(lines, "the line is longer than 8192 bytes");
        if (c == 0xa0 && length && text[length - 1] == '\xc2') /* a no-break space */
            text[length - 1] = ' ';
        else
            text[length++] = (char)c;
    }
    if (c == '\r' && (c = getc(lines->stream)) != '\n' && c != EOF)
        ungetc(c, lines->stream);
    if (ferror(lines->stream))
        return fail(lines, strerror(errno));
    text[length] = '\0';
    text[strcspn(text, "#")] = '\0';
    return text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3);
}

char *MPIU_next_field(char **row)
{
    return strtok_r(*row, " \t,;|\"'", row);
}

uint64_t MPIU_table_digest(const char *path)
{
    MPIU_Lines lines = {0};
    if (!(lines.stream = MPIU_open_regular(path, &lines.fault)))
        return 0;
    uint64_t digest = 1;
    for (char *row; (row = MPIU_next_line(&lines));) {
        for (char *field; (field = MPIU_next_field(&row)); digest = MPIU_hash(digest, 0))
            for (; *field; field++)
                digest = MPIU_hash(digest, (uint64_t)tolower((unsigned char)*field));
    }
    fclose(lines.stream);
    return digest;
}
