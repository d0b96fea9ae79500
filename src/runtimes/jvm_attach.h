/* Whether jcmd can reach a JVM without disturbing it. jcmd knocks with SIGQUIT, again and again. A
 * JVM that does not take that for a knock prints a thread dump each time, or ends. */
#pragma once

#include "record/process/process_table.h"

enum jvm_attach { NOT_A_JVM, JVM_MAY_NOT_ANSWER, JVM_ANSWERS };

enum jvm_attach jvm_attach_check(const struct live_process *process);
