/* Hides the secrets in a command line, which is shown in what people send to others: the values of
 * options, variables and headers that are named like secrets, and the passwords in URLs. */
#pragma once

/* Returns a copy of the word with *** for each, which the caller frees. A word may be a whole shell
 * command. `before` is the word that precedes it, or NULL for a line that is in one piece. */
char *mask_secrets(const char *word, const char *before);
/* Takes a whole line, and returns a copy without the passwords that some programs take after a
 * single letter, as in `mysql -pSECRET`. */
char *mask_short_options(const char *line);
