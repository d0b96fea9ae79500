/* The page's tree of processes. */
#pragma once

#include "formats/json.h"
#include "profile/history.h"

void put_page_processes(struct json *json, const struct history *history);
