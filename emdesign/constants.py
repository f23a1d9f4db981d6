"""Physical constants, in SI units."""

import math

MU0 = 4e-7 * math.pi
EPSILON0 = 8.8541878188e-12
SPEED_OF_LIGHT = 299_792_458.0
ZERO_CELSIUS = 273.15
