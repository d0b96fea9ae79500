#include "compare/logarithm.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Both series have converged by then, for arguments as small as they get here. */
#define TERMS 20
/* Beyond this power, a double is 0 or infinite. */
#define POWER_LIMIT 800

/* log(x) = 2 atanh((x - 1) / (x + 1)), for the part of x that is no power of two. */
double logarithm(double number)
{
    int twos = 0;
    for (; number > M_SQRT2 && twos < DBL_MAX_EXP; twos++)
        number /= 2;
    for (; number < M_SQRT1_2 && twos > DBL_MIN_EXP; twos--)
        number *= 2;
    double ratio = (number - 1) / (number + 1);
    double sum = 0;
    for (int odd = 2 * TERMS - 1; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return 2 * ratio * sum + twos * M_LN2;
}

double exponential(double power)
{
    if (!(fabs(power) < POWER_LIMIT))
        return power < 0 ? 0 : power * INFINITY;
    int twos = (int)(power / M_LN2);
    double rest = power - twos * M_LN2;
    double sum = 1;
    for (int term = TERMS; term > 0; term--)
        sum = 1 + sum * rest / term;
    for (int i = abs(twos); i > 0; i--)
        sum *= twos > 0 ? 2 : 0.5;
    return sum;
}
