/* Runs one of a runtime's own tools, apart from the terminal and the user's environment. */
#pragma once

/* Returns the start of its output, which the caller frees; or NULL if it failed or took too long.
 */
char *tool_run(char *const *command);
