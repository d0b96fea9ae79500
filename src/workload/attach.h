/* Opens events on threads that are running, so that each of them, and each that they start from
 * then on, has the events exactly once. The threads are not stopped. */
#pragma once

#include "events/descriptors.h"
#include "host/threads.h"

bool attach_to_processes(struct descriptors *set, const pid_vec *pids, struct error *error);
/* Leaves out, with a note, the threads that this user may not measure. */
/* The same with all their descendants, which are appended. */
bool attach_to_process_trees(struct descriptors *set, pid_vec *pids, struct error *error);
bool attach_to_user(struct descriptors *set, uid_t uid, struct error *error);
/* Only these, and what they start. */
bool attach_to_threads(struct descriptors *set, const pid_vec *tids, struct error *error);
