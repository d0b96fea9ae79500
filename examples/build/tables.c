#include "functions.h"

FUNCTIONS_64(table_a)
FUNCTIONS_16(table_b)
FUNCTIONS_16(table_c)

int main(void)
{
    return 0;
}
