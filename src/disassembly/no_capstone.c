/* Takes the place of capstone.c in a build without Capstone. */
#include "disassembly/capstone.h"

const char capstone_remedy[] = "This uncork was built without Capstone, so install objdump";

bool capstone_disassemble(const struct machine_code *code, instruction_vec *instructions,
                          struct arena *arena)
{
    return false;
}
