#include "launch/hostlist.h"

#include "launch/text.h"
#include "pmi/wire.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define DIGITS "0123456789"

enum {
    NAME_LENGTH_MAX = 255,
    RANGE_DIGITS_MAX = 9,
    UNSAID = -1
};

typedef struct {
    const char *user; /* or NULL */
    int slots, max_slots;
} Fields;

static char problem[512];

static MPIU_PRINTF(1) bool refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_plain(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && (at == name || !strchr("-.", *at)))
            return false;
    return *name;
}

static bool is_ipv6(const char *name)
{
    struct in6_addr address;
    return inet_pton(AF_INET6, name, &address) == 1;
}

static bool append(Host_list *list, const char *host, const Fields *fields)
{
    /* No host is named by digits alone: that is a count that has strayed. */
    if (!is_ipv6(host) && (!is_plain(host) || !host[strspn(host, DIGITS)]))
        return refuse("'%.80s' is not a host name, which is made of letters, digits, '_' and, "
                      "after the first, '-' and '.'",
                      host);
    if (fields->slots > RANKS_MAX - list->slots)
        return refuse("the hosts have more than %d slots", RANKS_MAX);

    if ((list->count & (list->count - 1)) == 0)
        list->entries =
            must_have(reallocarray(list->entries, 2 * list->count + 1, sizeof *list->entries));
    char *name = fields->user ? formatted("%s@%s", fields->user, host) : formatted("%s", host);
    list->entries[list->count++] = (Host_entry){name, fields->slots, fields->max_slots};
    list->slots += fields->slots;
    return true;
}

static bool read_bound(const char **at, int *bound)
{
    size_t digits = strspn(*at, DIGITS);
    *bound = (int)strtol(*at, NULL, 10);
    *at += digits;
    return digits > 0 && digits <= RANGE_DIGITS_MAX;
}

/* Appends each name that is `length` characters of `name` followed by a match of the pattern. */
static bool expand(Host_list *list, char *name, int length, const char *pattern,
                   const Fields *fields)
{
    int literal = (int)strcspn(pattern, "[");
    if (literal > NAME_LENGTH_MAX - length)
        return refuse("a host name has at most %d characters", NAME_LENGTH_MAX);
    length += sprintf(name + length, "%.*s", literal, pattern);
    if (!pattern[literal])
        return append(list, name, fields);

    const char *at = pattern + literal, *end = strchr(at, ']');
    do {
        int width = (int)strspn(++at, DIGITS), low, high;
        bool valid = read_bound(&at, &low);
        high = low;
        if (valid && *at == '-') {
            at++;
            valid = read_bound(&at, &high);
        }
        if (!valid || !end || high < low || (at != end && *at != ','))
            return refuse("'%.80s' is not a range such as [01-04,9]", pattern + literal);
        for (int number = low; number <= high; number++)
            if (!expand(list, name, length + sprintf(name + length, "%0*d", width, number), end + 1,
                        fields))
                return false;
    } while (at != end);
    return true;
}

static bool read_slots(const char *text, int *slots)
{
    int earlier = *slots;
    if (!MPIU_wire_number(text, slots) || *slots < 0 || *slots > RANKS_MAX)
        return refuse("'%.80s' is not a number of slots, from 0 to %d", text, RANKS_MAX);
    return earlier == UNSAID || earlier == *slots ||
           refuse("the slots are given as both %d and %d", earlier, *slots);
}

static bool is_one_of(const char *word, const char *const names[])
{
    while (*names && strcasecmp(word, *names) != 0)
        names++;
    return *names;
}

static bool read_field(char *word, Fields *fields)
{
    static const char *const slots[] = {"slots", "slot", "cpu", "count", NULL};
    static const char *const max_slots[] = {"max_slots", "max-slots", NULL};
    static const char *const user[] = {"user", "username", NULL};

    char *value = word;
    strsep(&value, "=");
    if (!value && !word[strspn(word, DIGITS)])
        return read_slots(word, &fields->slots);
    if (value && is_one_of(word, slots))
        return read_slots(value, &fields->slots);
    if (value && is_one_of(word, max_slots))
        return read_slots(value, &fields->max_slots);
    if (!value || !is_one_of(word, user))
        return refuse("expected slots=N, max_slots=N or user=NAME after the host, not '%.80s'",
                      word);
    fields->user = value;
    return true;
}

/* Takes away the blanks around each '=' and ':'. */
static void close_gaps(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t gap = strspn(from, TEXT_BLANKS);
        if (!gap)
            *to++ = *from++;
        else if (to > text && !strchr("=:", to[-1]) && !strchr("=:", from[gap]))
            *to++ = ' ';
        from += gap;
    }
    *to = '\0';
}

static bool add_entry(Host_list *list, char *text)
{
    close_gaps(text);
    if (!*text)
        return true;

    Fields fields = {.slots = UNSAID, .max_slots = UNSAID};
    char *pattern = strsep(&text, " ");
    if (strchr(pattern, '@'))
        fields.user = strsep(&pattern, "@");
    char *count = is_ipv6(pattern) ? NULL : pattern;
    strsep(&count, ":");
    if (count && !read_slots(count, &fields.slots))
        return false;
    while (text)
        if (!read_field(strsep(&text, " "), &fields))
            return false;

    if (fields.user && !is_plain(fields.user))
        return refuse("'%.80s' is not a user name", fields.user);
    if (fields.slots == UNSAID)
        fields.slots = fields.max_slots == UNSAID ? 1 : fields.max_slots;
    if (fields.max_slots == UNSAID)
        fields.max_slots = 0;
    else if (fields.max_slots < fields.slots)
        return refuse("max_slots=%d is less than the %d slots", fields.max_slots, fields.slots);

    char name[NAME_LENGTH_MAX + RANGE_DIGITS_MAX + 1];
    return fields.slots == 0 || expand(list, name, 0, pattern, &fields);
}

const char *hostlist_add(Host_list *list, char *text)
{
    bool in_range = false;
    for (char *at = text; *at; at++) {
        in_range = *at == '[' || (in_range && *at != ']');
        if (*at != ',' || in_range)
            continue;
        *at = '\0';
        if (!add_entry(list, text))
            return problem;
        text = at + 1;
    }
    return add_entry(list, text) ? NULL : problem;
}

const char *hostlist_add_lines(Host_list *list, char *text, int *line)
{
    for (*line = 1; text; ++*line) {
        char *entry = strsep(&text, "\n");
        if (!add_entry(list, strsep(&entry, "#")))
            return problem;
    }
    return NULL;
}

bool host_is_this_one(const char *name)
{
    static const char *const loopback[] = {"localhost", "127.0.0.1", "::1", NULL};
    static struct utsname self;
    if (!*self.nodename)
        uname(&self);
    size_t length = strlen(name);
    return is_one_of(name, loopback) ||
           (strncasecmp(name, self.nodename, length) == 0 && strchr(".", self.nodename[length]));
}
