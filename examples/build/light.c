#include "functions.h"

FUNCTIONS_16(UNIT)
