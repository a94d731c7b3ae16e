/* replay.c - stands in for libFuzzer: gives a target each file named, whole and cut short. */
#include "fuzz.h"

enum {
    FILE_BYTES_MAX = 1 << 20,
    CUTS_MAX = 256 /* so that a long seed costs no more than a short one */
};

/* In a block of its own, so that AddressSanitizer sees a read past the end. */
static void replay(const uint8_t *bytes, size_t size)
{
    uint8_t *input = malloc(size ? size : 1);
    REQUIRE(input);
    memcpy(input, bytes, size);
    LLVMFuzzerTestOneInput(input, size);
    free(input);
}

int main(int argc, char **argv)
{
    static uint8_t bytes[FILE_BYTES_MAX];
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        REQUIRE(feof(file));
        fclose(file);

        replay(bytes, size);
        for (size_t cut = 0; cut < size; cut += size / CUTS_MAX + 1)
            replay(bytes, cut);
    }
    return 0;
}
