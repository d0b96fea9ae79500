/* A whole program in a kilobyte or two, with several shapes of frame: a seed for the fuzzers. */
static volatile long total;

static inline void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        total += i;
}

__attribute__((noinline)) static void leaf(long rounds)
{
    spin(rounds);
}

__attribute__((noinline)) static void realigned(long rounds)
{
    volatile long fixed __attribute__((aligned(64))) = rounds;
    volatile char *sized = __builtin_alloca((unsigned long)rounds % 256 + 1);
    *sized = 1;
    leaf(fixed + *sized);
    total++;
}

__attribute__((noinline)) static long recursive(long depth)
{
    if (!depth)
        realigned(total % 7 + 100000);
    else
        total += recursive(depth - 1) * depth;
    return total % 3;
}

void start(void);

void start(void)
{
    for (;;)
        recursive(total % 2 + 2);
}
