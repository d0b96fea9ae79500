/* The heap's part of the page: each of its weights as an event, and its course over time. */
#pragma once

#include "formats/page.h"
#include "profile/history.h"

/* Writes items of the array of events, the chosen weight first, and returns how many. The heap's
 * samples belong to the first, whichever is shown. */
uint32_t page_put_heap_events(struct page *page, const struct history *history);
/* After the spans. */
void page_pack_heap(struct page *page, const struct history *history);
