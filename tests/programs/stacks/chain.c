/* main > outer > inlined > leaf, to be built in every way. LEAF renames the last. */
#include "spin.h"

#ifndef LEAF
#define LEAF leaf
#endif

KEPT void LEAF(void)
{
    SPIN();
}

INLINED void inlined(void)
{
    LEAF();
    STAY();
}

KEPT void outer(void)
{
    start_timer();
    inlined();
}

int main(void)
{
    outer();
    STAY();
    return 0;
}
