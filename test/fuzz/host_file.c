/* host_file.c - any text as a host file, a host list and a configuration file. */
#include "fuzz.h"
#include "launch/hostlist.h"
#include "launch/text.h"

enum {
    SLOTS_TAKEN = RANKS_MAX - 500 /* so that a range soon meets the limit */
};

static void check_and_free(Host_list *list)
{
    int slots = SLOTS_TAKEN;
    for (int i = 0; i < list->count; i++) {
        const Host_entry *entry = &list->entries[i];
        const char *name = entry->name;
        REQUIRE(*name && *name != '-' && !strstr(name, "@-"));
        REQUIRE(!name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789_-.:@")]);
        REQUIRE(entry->slots > 0 && (!entry->max_slots || entry->max_slots >= entry->slots));
        slots += entry->slots;
        free(entry->name);
    }
    REQUIRE(slots == list->slots && slots <= RANKS_MAX);
    free(list->entries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    text_tidy(text);
    REQUIRE(!strchr(text, '\r'));

    Strings words = {0};
    text_split(text, &words);
    for (int i = 0; i < words.count; i++)
        REQUIRE(words.items[i] == text_line_break ? i > 0 && i + 1 < words.count
                                                  : strlen(words.items[i]) <= strlen(text));
    free(words.count ? words.items[0] : NULL);
    free(words.items);

    Host_list list = {.slots = SLOTS_TAKEN};
    int line;
    hostlist_add_lines(&list, text, &line);
    check_and_free(&list);
    free(text);

    text = fuzz_text(data, size);
    list = (Host_list){.slots = SLOTS_TAKEN};
    hostlist_add(&list, text);
    check_and_free(&list);
    free(text);
    return 0;
}
