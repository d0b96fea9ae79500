/* The page's tables of waits, which are those of `report --waits`. */
#pragma once

#include "formats/json.h"
#include "profile/history.h"

void put_page_waits(struct json *json, const struct history *history);
