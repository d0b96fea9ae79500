/* The recorder's part in the event loop: it drains the rings, and rotates when a trigger fires. */
#pragma once

#include "record/state.h"

/* Returns when the measurement ends. */
bool recorder_follow(struct recorder *recorder, struct error *error);
/* Hands the pipeline all that has happened so far. */
void recorder_drain_all(struct recorder *recorder);
