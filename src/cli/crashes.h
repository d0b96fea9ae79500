/* The faults of memory and arithmetic that an input can cause, through no mistake of uncork's. */
#pragma once

void handle_crashes(void);
