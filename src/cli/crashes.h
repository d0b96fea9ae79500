/* The crashes and stalls that an input can cause, through no mistake of uncork's. */
#pragma once

void handle_crashes(void);
/* Ends the program if a guarded call takes too long. Not for one that has a recording to lose.
 */
void handle_stalls(void);
