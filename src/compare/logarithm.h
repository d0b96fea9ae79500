/* log() and exp(), good to about 14 digits. Nothing else needs libm, and loading that would slow
 * the start of every command. */
#pragma once

/* Takes a positive, finite number. */
double logarithm(double number);
double exponential(double power);
