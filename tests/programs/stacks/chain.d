module chain;

import core.volatile : volatileStore;

__gshared ulong sink;

pragma(inline, false) void leaf()
{
    foreach (i; 0 .. 300_000_000)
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
