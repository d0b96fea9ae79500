/* What the page's About view tells of each input, and the length of its timeline. */
#pragma once

#include "formats/formats.h"
#include "formats/json.h"

void put_page_inputs(struct json *json, const struct history *history,
                     const struct export_options *options);
