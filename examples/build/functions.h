/* Macros that give the compiler work. */
#pragma once

#define JOIN(first, second) first##second

#define ONE_FUNCTION(name)                                    \
    unsigned name(unsigned *cells, unsigned seed)             \
    {                                                         \
        for (unsigned i = 0; i < seed; i++)                   \
            for (unsigned j = 0; j < 8; j++)                  \
                cells[j] += cells[i] * __COUNTER__ / (j + 3); \
        return cells[seed];                                   \
    }

#define FOUR(MAKE, name) \
    MAKE(JOIN(name, a)) MAKE(JOIN(name, b)) MAKE(JOIN(name, c)) MAKE(JOIN(name, d))
#define FUNCTIONS_4(name)       \
    ONE_FUNCTION(JOIN(name, a)) \
    ONE_FUNCTION(JOIN(name, b)) ONE_FUNCTION(JOIN(name, c)) ONE_FUNCTION(JOIN(name, d))
#define FUNCTIONS_16(name) FOUR(FUNCTIONS_4, name)
#define FUNCTIONS_64(name) \
    FUNCTIONS_16(name##a) FUNCTIONS_16(name##b) FUNCTIONS_16(name##c) FUNCTIONS_16(name##d)
