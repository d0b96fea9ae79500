"""Prints a C program that runs in many distinct call stacks, as a large service does.

Each stack is a seeded walk through a thousand functions. All start alike, and part more the deeper
they go. The program's usage: many_stacks STACKS ROUNDS
"""
import random

FUNCTIONS = 1000
DEPTH = 24
SHARED_DEPTH = 6

print("""#include <stdint.h>
#include <stdlib.h>
static volatile unsigned sink;
static uint64_t mix(uint64_t seed) {
    seed = (seed ^ seed >> 31) * 0x9e3779b97f4a7c15;
    return seed ^ seed >> 29;
}
static __attribute__((noinline)) void work(void) { for (int i = 0; i < 20000; i++) sink++; }
typedef void function(uint64_t seed, int depth);""")
names = [f"service_function_{number}" for number in range(FUNCTIONS)]
print(f"static function {', '.join(names)};")
choose = random.Random(1)
for name in names:
    print(f"""static void {name}(uint64_t seed, int depth) {{
    static function *const callees[] = {{{', '.join(choose.sample(names, 4))}}};
    if (depth == {DEPTH}) work();
    else callees[depth < {SHARED_DEPTH} ? 0 : mix(seed) % 4](mix(seed) + 1, depth + 1);
    sink++;
}}""")
print(f"""int main(int count, char **words) {{
    for (long round = atol(words[2]); round > 0; round--)
        for (long stack = atol(words[1]); stack > 0; stack--) {names[0]}(stack, 0);
}}""")
