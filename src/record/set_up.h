/* Makes a recorder's parts and connects them. */
#pragma once

#include "record/state.h"

/* Once its measurement is open. */
bool recorder_set_up(struct recorder *recorder, struct error *error);
/* Takes one that is only partly set up, too. */
void recorder_take_down(struct recorder *recorder);
