#include "pmi/mapping.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Ranks past `size` are parsed and dropped, so the work is bounded whatever the numbers say. */
typedef struct {
    const char *at;
    int *nodes;
    int placed, size;
} Parser;

static bool skip(Parser *parser, const char *literal)
{
    if (strncmp(parser->at, literal, strlen(literal)) != 0)
        return false;
    parser->at += strlen(literal);
    return true;
}

static bool read_number(Parser *parser, int *number)
{
    if (!isdigit((unsigned char)*parser->at))
        return false;
    char *end;
    long long value = strtoll(parser->at, &end, 10);
    parser->at = end;
    *number = (int)value;
    return value <= INT_MAX;
}

static void place(Parser *parser, int first, int hosts, int each)
{
    for (long long i = 0; i < (long long)hosts * each && parser->placed < parser->size; i++)
        parser->nodes[parser->placed++] = first + (int)(i / each);
}

/* Makes the ranks placed since `start` occur `times` times in all. */
static void repeat(Parser *parser, int start, int times)
{
    int period = parser->placed - start;
    long long end = start + (long long)period * times;
    for (; parser->placed < end && parser->placed < parser->size; parser->placed++)
        parser->nodes[parser->placed] = parser->nodes[parser->placed - period];
}

static bool read_list(Parser *parser, int depth);

static bool read_item(Parser *parser, int depth)
{
    if (skip(parser, "[")) {
        int start = parser->placed, times;
        if (depth == MPIU_MAPPING_DEPTH_MAX || !read_list(parser, depth + 1) ||
            !skip(parser, "]x") || !read_number(parser, &times) || times == 0)
            return false;
        repeat(parser, start, times);
        return true;
    }

    int first, hosts = 1, each = 1;
    bool is_block = skip(parser, "(");
    if (!read_number(parser, &first))
        return false;
    if (is_block && !(skip(parser, ",") && read_number(parser, &hosts) && skip(parser, ",") &&
                      read_number(parser, &each) && skip(parser, ")")))
        return false;
    if (hosts > INT_MAX - first)
        return false;
    place(parser, first, hosts, each);
    return true;
}

static bool read_list(Parser *parser, int depth)
{
    do {
        if (!read_item(parser, depth))
            return false;
    } while (skip(parser, ","));
    return true;
}

bool MPIU_mapping_parse(const char *text, int nodes[], int size)
{
    Parser parser = {.at = text, .nodes = nodes, .size = size};
    if (!skip(&parser, "(vector,") || !read_list(&parser, 0) || !skip(&parser, ")") || *parser.at)
        return false;
    repeat(&parser, 0, INT_MAX);
    return parser.placed == size;
}
