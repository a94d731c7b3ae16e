/* signature.c - a digest of the sequence of basic types in a stream, however it was put together.
 *
 * The digest is a polynomial in the types, so those of two sequences give that of both in a row.
 */
#include "mpir/datatype/recipe.h"
#include "mpir/watch/internal.h"
#include "util/hash.h"

typedef struct {
    uint64_t value, shift;
} Digest;

static const Digest empty = {0, 1};

static Digest joined(Digest first, Digest second)
{
    return (Digest){first.value * second.shift + second.value, first.shift * second.shift};
}

static Digest repeated(Digest once, MPI_Count times)
{
    Digest all = empty;
    for (; times; times >>= 1, once = joined(once, once))
        if (times & 1)
            all = joined(all, once);
    return all;
}

static Digest of_stream(const MPIR_Datatype *type, MPI_Count bytes);

/* Of the first `bytes` of one item. */
static Digest of_item(const MPIR_Datatype *type, MPI_Count bytes)
{
    if (!type->recipe) {
        /* Types that were asked for by precision have no handle that all processes share. */
        bool is_named = type->object.handle > 0;
        uint64_t identity = is_named ? type->object.handle : type->format;
        return (Digest){MPIU_hash(identity, bytes), 0x9e3779b97f4a7c15};
    }
    const MPIR_Map *map = &type->recipe->map;
    if (!map->types)
        return of_stream(map->type, bytes);
    Digest all = empty;
    for (MPI_Count i = 0; bytes > 0; i++) {
        MPIR_Block block = MPIR_map_block(map, i);
        MPI_Count taken = MPIU_MIN(bytes, block.length * block.type->size);
        all = joined(all, of_stream(block.type, taken));
        bytes -= taken;
    }
    return all;
}

static Digest of_stream(const MPIR_Datatype *type, MPI_Count bytes)
{
    if (!bytes || !type->size)
        return empty;
    MPI_Count items = bytes / type->size, rest = bytes % type->size;
    Digest all = items ? repeated(of_item(type, type->size), items) : empty;
    return rest ? joined(all, of_item(type, rest)) : all;
}

uint64_t watch_signature(const MPIR_Datatype *type, MPI_Count bytes)
{
    return of_stream(type, bytes).value;
}
