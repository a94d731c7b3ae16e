/* machine_file.c - reads the `key = value` lines of a machine file.
 *
 * Invariant: a file that one release reads, every later one reads with the same meaning. A change
 * of meaning needs a new `format`; a file that names none has format 1.
 */
#include "model/machine.h"
#include "util/lines.h"
#include "util/settings.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

typedef enum {
    SECONDS,
    BYTES,
    RATE,
    SCALE,
    COUNT,
    SWITCH,
    SHAPE,
    OVERHEADS,
    FACTORS
} Kind;

static const char *const forms[] = {
    [SECONDS] = "seconds, such as 2.5e-6",
    [BYTES] = "bytes, such as 65536",
    [RATE] = "bytes per second above 0, such as 1.25e9",
    [SCALE] = "a number from 0 up, such as 0.5",
    [COUNT] = "a whole number from 1 to 1000000",
    [SWITCH] = "yes or no",
    [SHAPE] = "auto or a shape, such as 8x8x16",
    [OVERHEADS] = "seconds, or size:seconds:seconds-per-byte;..., such as 0:1e-6:1e-9;1024:3e-6:0",
    [FACTORS] = "a factor, or size:factor;..., such as 0:0.8;1024:0.95"};

typedef struct {
    const char *name;
    Kind kind;
    size_t offset;
} Key;

/* clang-format off */
#define KEY(name, kind, member) {name, kind, offsetof(Model_machine, member)}
#define KEYS_OF_WAY(prefix, way) \
    KEY(prefix "os", OVERHEADS, ways[way].send), \
    KEY(prefix "ois", OVERHEADS, ways[way].isend), \
    KEY(prefix "or", OVERHEADS, ways[way].recv), \
    KEY(prefix "latency", SECONDS, ways[way].latency), \
    KEY(prefix "bandwidth", RATE, ways[way].bandwidth), \
    KEY(prefix "duplex-bandwidth", RATE, ways[way].duplex_bandwidth), \
    KEY(prefix "lat-factor", FACTORS, ways[way].latency_factor), \
    KEY(prefix "bw-factor", FACTORS, ways[way].bandwidth_factor)

static const Key keys[] = {
    KEY("format", COUNT, format),
    KEYS_OF_WAY("", MODEL_NETWORK),
    KEYS_OF_WAY("node-", MODEL_NODE),
    KEY("tree-latency", SECONDS, ways[MODEL_TREE].latency),
    KEY("tree-bandwidth", RATE, ways[MODEL_TREE].bandwidth),
    KEY("gi-latency", SECONDS, ways[MODEL_GI].latency),
    KEY("hop-latency", SECONDS, ways[MODEL_NETWORK].hop_latency),
    KEY("interface-bandwidth", RATE, interface_bandwidth),
    KEY("memory-bandwidth", RATE, memory_bandwidth),
    KEY("torus", SHAPE, torus),
    KEY("ranks-per-node", COUNT, ranks_per_node),
    KEY("async-small-thresh", BYTES, async_below),
    KEY("send-is-detached-thresh", BYTES, detached_below),
    KEY("iprobe", SECONDS, iprobe),
    KEY("test", SECONDS, test),
    KEY("grow-injected-times", SWITCH, polls_grow),
    KEY("wtime", SECONDS, wtime),
    KEY("compute-scale", SCALE, compute_scale),
    KEY("cpu-threshold", SECONDS, cpu_threshold)};
/* clang-format on */

typedef struct {
    Model_machine *machine;
    const char *name;
    char *fault;
    int line;
    bool has_keys;
    int line_of[MPIU_LENGTH(keys)]; /* 0 until the key has been read */
} Reader;

static MPIU_PRINTF(2) bool refuse(const Reader *reader, const char *format, ...)
{
    int used =
        snprintf(reader->fault, MODEL_FAULT_BYTES, "%.150s, line %d: ", reader->name, reader->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->fault + used, MODEL_FAULT_BYTES - used, format, arguments);
    va_end(arguments);
    return false;
}

/* Cuts off blanks and quotation marks. */
static char *trim(char *text)
{
    static const char padding[] = " \t\r\n\"'";
    text += strspn(text, padding);
    for (char *end = text + strlen(text); end > text && strchr(padding, end[-1]);)
        *--end = '\0';
    return text;
}

/* Numbers from 0 up, with one of `separators` between them. Gives their count, or 0. */
static int read_numbers(const char *text, const char *separators, double numbers[], int most)
{
    for (int count = 0; count < most; text++) {
        char *end;
        double number = strtod(text, &end);
        if (end == text || !isfinite(number) || number < 0)
            return 0;
        numbers[count++] = number;
        text = end + strspn(end, " \t");
        if (!*text)
            return count;
        if (!strchr(separators, *text))
            return 0;
    }
    return 0;
}

static bool is_count(double number)
{
    return number >= 1 && number <= MPIR_MOST_EXTENT && number == (int)number;
}

static bool read_shape(const char *text, Model_shape *shape)
{
    shape->is_wired = true;
    if (strcasecmp(text, "auto") == 0)
        return true;
    double extent[MPIU_AXES] = {1, 1, 1};
    if (!read_numbers(text, "xX", extent, MPIU_AXES))
        return false;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        if (!is_count(extent[axis]))
            return false;
        shape->extent[axis] = (int)extent[axis];
    }
    return true;
}

static bool read_switch(const char *text, bool *value)
{
    static const char *const words[] = {"no", "yes", "0", "1", "false", "true", "off", "on"};
    for (size_t i = 0; i < MPIU_LENGTH(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    return false;
}

static bool malformed(const Reader *reader, const Key *key, const char *text)
{
    return refuse(reader, "%s has \"%.60s\", but takes %s", key->name, text, forms[key->kind]);
}

static bool add_segment(const Reader *reader, const Key *key, Model_curve *curve,
                        Model_segment segment)
{
    if (curve->count == MODEL_MOST_SEGMENTS)
        return refuse(reader, "%s has more than %d segments", key->name, MODEL_MOST_SEGMENTS);
    int at = curve->count++;
    for (; at && curve->segments[at - 1].above >= segment.above; at--) {
        if (curve->segments[at - 1].above == segment.above)
            return refuse(reader, "%s has two segments for the same sizes", key->name);
        curve->segments[at] = curve->segments[at - 1];
    }
    curve->segments[at] = segment;
    return true;
}

static bool read_curve(const Reader *reader, const Key *key, char *text, Model_curve *curve)
{
    int fields = key->kind == OVERHEADS ? 3 : 2;
    bool divides = strstr(key->name, "bw-");
    for (char *part; (part = strsep(&text, ";"));) {
        double numbers[3] = {0};
        part = trim(part);
        if (!*part && curve->count)
            continue;
        int count = read_numbers(part, ":", numbers, fields);
        if (count != 1 && count != fields)
            return malformed(reader, key, part);
        Model_segment segment = count == 1 ? (Model_segment){-1, numbers[0], 0}
                                           : (Model_segment){numbers[0], numbers[1], numbers[2]};
        if (divides && segment.fixed == 0)
            return refuse(reader, "%s has a factor of 0, with which no data would move", key->name);
        if (!add_segment(reader, key, curve, segment))
            return false;
    }
    return true;
}

static bool read_value(const Reader *reader, const Key *key, char *text)
{
    void *field = (char *)reader->machine + key->offset;
    double number;
    switch (key->kind) {
    case OVERHEADS:
    case FACTORS:
        return read_curve(reader, key, text, field);
    case SHAPE:
        return read_shape(text, field) || malformed(reader, key, text);
    case SWITCH:
        return read_switch(text, field) || malformed(reader, key, text);
    case COUNT:
        if (!read_numbers(text, "", &number, 1) || !is_count(number))
            return malformed(reader, key, text);
        *(int *)field = (int)number;
        return true;
    default:
        if (!read_numbers(text, "", &number, 1) || (key->kind == RATE && number == 0) ||
            (key->kind == BYTES && number != floor(number)))
            return malformed(reader, key, text);
        *(double *)field = number;
        return true;
    }
}

/* Takes SMPI's prefix and its older spellings too. */
static const Key *find_key(const char *spelt)
{
    char plain[64] = "";
    if (strncasecmp(spelt, "smpi/", 5) == 0)
        spelt += 5;
    for (size_t i = 0; spelt[i] && i < sizeof plain - 2; i++)
        plain[i] = (char)(spelt[i] == '_' ? '-' : tolower((unsigned char)spelt[i]));
    size_t length = strlen(plain);
    if (length > 5 && strcmp(plain + length - 5, "thres") == 0)
        plain[length] = 'h';
    for (const Key *key = keys; key < keys + MPIU_LENGTH(keys); key++)
        if (strcmp(key->name, plain) == 0)
            return key;
    return NULL;
}

static bool read_line(Reader *reader, char *text)
{
    Model_machine *machine = reader->machine;
    char *name = trim(strsep(&text, "="));
    if (!text)
        return !*name || refuse(reader, "\"%.60s\" is not of the form key = value", name);
    const Key *key = find_key(name);
    if (!key)
        return refuse(reader, "there is no key \"%.60s\"", name);
    if (reader->line_of[key - keys])
        return refuse(reader, "%s was set on line %d already", key->name,
                      reader->line_of[key - keys]);
    reader->line_of[key - keys] = reader->line;
    reader->has_keys = true;

    size_t way = (key->offset - offsetof(Model_machine, ways)) / sizeof(Model_costs);
    if (way < MODEL_WAYS)
        machine->ways[way].exists = true;
    if (!read_value(reader, key, trim(text)))
        return false;
    return machine->format <= MODEL_FORMAT ||
           refuse(reader, "format %d needs a later release; this one reads format %d",
                  machine->format, MODEL_FORMAT);
}

static bool read_lines(Reader *reader, FILE *stream)
{
    MPIU_Lines lines = {.stream = stream};
    for (char *text; text = MPIU_next_line(&lines), reader->line = lines.number, text;)
        if (!read_line(reader, text))
            return false;
    return !lines.fault || refuse(reader, "%s", lines.fault);
}

static bool check_whole(Reader *reader)
{
    const Model_machine *machine = reader->machine;
    if (!reader->has_keys)
        return refuse(reader, "the file has ended with no key = value line");
    reader->line = reader->line_of[find_key("async-small-thresh") - keys];
    return machine->async_below <= machine->detached_below ||
           refuse(reader,
                  "async-small-thresh must not exceed send-is-detached-thresh, which is %.0f",
                  machine->detached_below);
}

bool model_machine_parse(FILE *stream, const char *name, Model_machine *machine,
                         char fault[MODEL_FAULT_BYTES])
{
    *machine = (Model_machine){.format = 1,
                               .interface_bandwidth = INFINITY,
                               .memory_bandwidth = INFINITY,
                               .detached_below = 65536,
                               .polls_grow = true};
    for (Model_way way = 0; way < MODEL_WAYS; way++)
        machine->ways[way].bandwidth = machine->ways[way].duplex_bandwidth = INFINITY;

    /* The program may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), chosen = uselocale(plain);
    Reader reader = {.machine = machine, .name = name, .fault = fault};
    bool is_good = read_lines(&reader, stream) && check_whole(&reader);
    uselocale(chosen);
    freelocale(plain);
    return is_good;
}

bool model_machine_read(const char *path, Model_machine *machine, char fault[MODEL_FAULT_BYTES])
{
    const char *cause;
    FILE *stream = MPIU_open_regular(path, &cause);
    if (!stream) {
        snprintf(fault, MODEL_FAULT_BYTES, "cannot read the machine file %.250s: %s", path, cause);
        return false;
    }
    bool is_good = model_machine_parse(stream, path, machine, fault);
    fclose(stream);
    return is_good;
}
