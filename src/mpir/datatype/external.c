/* external.c - converts a stream to and from external32: big-endian, IEEE, and of fixed sizes.
 *
 * The dataloop knows only bytes, so the stream passes through a stage while the recipes say which
 * basic elements it holds.
 */
#include "mpir/datatype/external.h"

#include "mpir/datatype/recipe.h"
#include "mpir/datatype/scalars.h"
#include "util/error.h"

enum {
    STAGE_BYTES = 4096
};

typedef struct {
    bool unpacking;
    MPIU_Buffer stream;
    uint8_t *external;
    size_t offset; /* in the stream, of the stage's first byte */
    size_t used, room;
    uint8_t stage[STAGE_BYTES];
} Conversion;

MPIU_INLINE void reverse(uint8_t *to, const uint8_t *from, size_t size, size_t count)
{
    for (; count; count--, to += size, from += size) {
        uint64_t word;
        for (size_t at = 0; at < size; at += sizeof word) {
            size_t bytes = MPIU_MIN(size, sizeof word);
            word = 0;
            memcpy(&word, from + at, bytes);
            word = __builtin_bswap64(word) >> 8 * (sizeof word - bytes);
            memcpy(to + size - bytes - at, &word, bytes);
        }
    }
}

/* Copies numbers between the machine's byte order and big-endian. `size` is a power of two. */
static void reorder(void *to, const void *from, size_t size, size_t count)
{
    if (size == 1 || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        memcpy(to, from, size * count);
    else if (size == 4)
        reverse(to, from, 4, count);
    else if (size == 8)
        reverse(to, from, 8, count);
    else
        reverse(to, from, size, count);
}

/* Changes the width of a big-endian integer. False if its value does not survive. */
static bool resize(uint8_t *to, size_t to_size, const uint8_t *from, size_t from_size,
                   bool is_signed)
{
    size_t kept = MPIU_MIN(to_size, from_size), dropped = from_size - kept;
    uint8_t fill = is_signed && from[dropped] >> 7 ? 0xff : 0;
    memset(to, fill, to_size - kept);
    memcpy(to + to_size - kept, from + dropped, kept);
    for (size_t i = 0; i < dropped; i++)
        if (from[i] != fill)
            return false;
    return true;
}

static int convert_integer(const MPIR_Datatype *type, bool unpacking, uint8_t *native,
                           uint8_t *external)
{
    bool is_signed = type->format < MPIR_FORMAT_UINT8;
    uint8_t big_endian[sizeof(uint64_t)];
    if (unpacking) {
        resize(big_endian, type->size, external, type->external_size, is_signed);
        reorder(native, big_endian, type->size, 1);
        return MPI_SUCCESS;
    }
    reorder(big_endian, native, type->size, 1);
    if (!resize(external, type->external_size, big_endian, type->size, is_signed))
        return MPIR_Error(MPI_ERR_CONVERSION,
                          "a value of %s does not fit the %lld bytes that it has in external32",
                          type->name, type->external_size);
    return MPI_SUCCESS;
}

static void convert_long_double(bool unpacking, uint8_t *native, uint8_t *external)
{
    static_assert(MPIR_HAVE_QUAD, "external32 needs IEEE binary128 for long double");
    long double value;
    MPIR_Quad quad;
    if (unpacking) {
        reorder(&quad, external, sizeof quad, 1);
        value = (long double)quad;
        memcpy(native, &value, sizeof value);
    } else {
        memcpy(&value, native, sizeof value);
        quad = value;
        reorder(external, &quad, sizeof quad, 1);
    }
}

/* Converts `count` basic elements that lie in the stage. */
static int convert_staged(Conversion *c, const MPIR_Datatype *type, size_t count)
{
    uint8_t *native = c->stage + c->used, *external = c->external;
    c->used += count * type->size;
    c->external += count * type->external_size;

    size_t parts = type->format >= MPIR_FORMAT_COMPLEX_HALF ? 2 : 1;
    size_t size = type->size / parts, external_size = type->external_size / parts;
    bool long_double =
        type->format == MPIR_FORMAT_LONG_DOUBLE || type->format == MPIR_FORMAT_COMPLEX_LONG_DOUBLE;
    if (size == external_size && !long_double) {
        reorder(c->unpacking ? native : external, c->unpacking ? external : native, size,
                count * parts);
        return MPI_SUCCESS;
    }
    for (size_t i = 0; i < count * parts; i++, native += size, external += external_size) {
        if (long_double)
            convert_long_double(c->unpacking, native, external);
        else
            MPIR_TRY(convert_integer(type, c->unpacking, native, external));
    }
    return MPI_SUCCESS;
}

/* Moves the stage past what has been converted. */
static void advance(Conversion *c)
{
    if (c->unpacking && c->used)
        MPIU_buffer_write(&c->stream, c->offset, c->used, c->stage);
    c->offset += c->used;
    c->used = 0;
    c->room = MPIU_MIN(STAGE_BYTES, c->stream.bytes - c->offset);
    if (!c->unpacking && c->room)
        MPIU_buffer_read(&c->stream, c->offset, c->room, c->stage);
}

static int convert_basic(Conversion *c, const MPIR_Datatype *type, size_t count)
{
    size_t size = type->size;
    assert(size);
    while (count) {
        if (c->room - c->used < size)
            advance(c);
        if (!c->room) /* the stream ends inside an item */
            break;
        size_t staged = MPIU_MIN(count, (c->room - c->used) / size);
        MPIR_TRY(convert_staged(c, type, staged));
        count -= staged;
    }
    return MPI_SUCCESS;
}

static int convert(Conversion *c, const MPIR_Datatype *type, MPI_Count count)
{
    if (!type->size || !count)
        return MPI_SUCCESS;
    if (type->unit && !type->unit->recipe)
        return convert_basic(c, type->unit, count * type->elements);

    const MPIR_Map *map = &type->recipe->map;
    if (!map->types)
        return convert(c, map->type, count * (type->size / map->type->size));
    for (; count; count--) {
        for (MPI_Count i = 0; i < map->count; i++) {
            MPIR_Block block = MPIR_map_block(map, i);
            MPIR_TRY(convert(c, block.type, block.length));
        }
    }
    return MPI_SUCCESS;
}

int MPIR_external_pack(const void *data, MPI_Count count, const MPIR_Datatype *type, void *external)
{
    Conversion c = {.stream = MPIR_buffer(data, count, type), .external = external};
    return convert(&c, type, count);
}

void MPIR_external_unpack(void *data, MPI_Count bytes, const MPIR_Datatype *type,
                          const void *external)
{
    MPI_Count count = bytes ? (bytes - 1) / type->size + 1 : 0;
    Conversion c = {.unpacking = true,
                    .stream = MPIR_buffer(data, count, type),
                    .external = (uint8_t *)external};
    c.stream.bytes = bytes;
    convert(&c, type, count);
    advance(&c);
}
