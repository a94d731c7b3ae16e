/* pmi_mapping.c - a launcher's process mapping, for a small job and a larger one. */
#include "fuzz.h"
#include "pmi/mapping.h"

enum {
    FEW = 5,
    MANY = 67
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    int few[FEW], many[MANY];
    memset(many, 0xff, sizeof many);

    /* The size of the job decides only where the list is cut. */
    bool valid = MPIU_mapping_parse(text, many, MANY);
    REQUIRE(MPIU_mapping_parse(text, few, FEW) == valid);
    for (int rank = 0; valid && rank < MANY; rank++)
        REQUIRE(many[rank] >= 0 && (rank >= FEW || few[rank] == many[rank]));
    free(text);
    return 0;
}
