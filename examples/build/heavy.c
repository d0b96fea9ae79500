#include "functions.h"

FUNCTIONS_64(heavy_a)
FUNCTIONS_64(heavy_b)
