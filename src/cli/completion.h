/* `uncork --complete WORD...`: what the last of the words could become. The scripts in
 * packaging/completions ask this at each Tab, and so know no command or option themselves.
 *
 * The answer's first line is a kind, a tab, and the start of the word that stays as it is, such as
 * "--output=". The kinds are:
 *
 *     words                              a line follows for each: the word, a tab, its meaning
 *     files, folders, processes, users   the shell knows these best
 *     command                            in place of a start, how many words precede the workload
 */
#pragma once

#include "base/output.h"
#include "host/host.h"

/* `words` ends with NULL, and lacks the program's name. */
void complete_words(char *const *words, const struct host *host, struct output *out);
