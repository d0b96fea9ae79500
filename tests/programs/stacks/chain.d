module chain;

import core.volatile : volatileStore;

__gshared ulong sink;

pragma(inline, false) void leaf()
{
    // Long enough to outweigh the loading of the runtime, also on a busy machine.
    foreach (i; 0 .. 1_200_000_000)
        volatileStore(&sink, i);
}

pragma(inline, false) void outer()
{
    leaf();
    volatileStore(&sink, 0);
}

void main()
{
    outer();
    volatileStore(&sink, 1);
}
