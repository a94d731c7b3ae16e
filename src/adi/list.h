/* list.h - circular, doubly linked lists of links that are embedded in their items. */
#pragma once

/* Requests on the stack wait in these lists. GCC cannot see that each leaves before it is done. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif

#include "adi/request.h"

#define MPID_EMPTY_LIST(list) {&(list), &(list)}

MPIU_INLINE void list_init(MPID_Link *list)
{
    list->next = list->previous = list;
}

MPIU_INLINE bool list_is_empty(const MPID_Link *list)
{
    return list->next == list;
}

MPIU_INLINE void list_append(MPID_Link *list, MPID_Link *link)
{
    MPID_Link *last = list->previous;
    link->next = list;
    link->previous = last;
    last->next = list->previous = link;
}

MPIU_INLINE void list_remove(const MPID_Link *link)
{
    MPID_Link *next = link->next, *previous = link->previous;
    previous->next = next;
    next->previous = previous;
}

MPIU_INLINE MPID_Request *request_of(MPID_Link *link)
{
    return MPIU_CONTAINER(link, MPID_Request, link);
}
