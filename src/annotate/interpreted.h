/* An interpreted function has no instructions to show. It is listed as its source, and each line
 * has the samples of its calls as well as its own, since most of a line's work may be in those. */
#pragma once

#include "annotate/annotation.h"

/* Fills the lines and the hot lines. */
void list_interpreted(struct annotation *annotation, const struct annotator *annotator,
                      struct sources *sources);
