/* What the page knows: JSON, a NUL, then columns of numbers. web/profile.js reads it, and
 * describes each part. */
#pragma once

#include "formats/formats.h"

/* The caller frees it. */
byte_vec page_data(const struct history *history, const struct export_options *options);
