// Python's arithmetic. Only hone_impl_power needs the maths library.

HONE_IMPL_FUNCTION hone_impl_value hone_impl_add(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_ints(a, b))
    return hone_impl_numbers(a, b) ? hone_impl_float(a.f + b.f) : hone_impl_error();
  if (b.i > 0 ? a.i > INT64_MAX - b.i : a.i < INT64_MIN - b.i) return hone_impl_error();
  return hone_impl_int(a.i + b.i);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_subtract(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_ints(a, b))
    return hone_impl_numbers(a, b) ? hone_impl_float(a.f - b.f) : hone_impl_error();
  if (b.i > 0 ? a.i < INT64_MIN + b.i : a.i > INT64_MAX + b.i) return hone_impl_error();
  return hone_impl_int(a.i - b.i);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_multiply(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_ints(a, b))
    return hone_impl_numbers(a, b) ? hone_impl_float(a.f * b.f) : hone_impl_error();
  if (a.i == 0 || b.i == 0) return hone_impl_int(0);
  if (a.i > 0 && (b.i > 0 ? a.i > INT64_MAX / b.i : b.i < INT64_MIN / a.i))
    return hone_impl_error();
  if (a.i < 0 && (b.i > 0 ? a.i < INT64_MIN / b.i : a.i < INT64_MAX / b.i))
    return hone_impl_error();
  return hone_impl_int(a.i * b.i);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_divide(hone_impl_value a, hone_impl_value b) {
  return hone_impl_numbers(a, b) && b.f != 0 ? hone_impl_float(a.f / b.f) : hone_impl_error();
}

// Computes fmod() by long division, in which every step is exact. `b` must not be zero.
HONE_IMPL_FUNCTION double hone_impl_remainder(double a, double b) {
  double rest = a < 0 ? -a : a;
  const double unit = b < 0 ? -b : b;
  double step = unit;
  if (a - a != 0 || b != b) return NAN;
  if (rest < unit) return a;
  while (2 * step <= rest) step *= 2;
  for (; step >= unit; step /= 2) {
    if (rest >= step) rest -= step;
  }
  return a < 0 ? -rest : rest;
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_modulo(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_numbers(a, b) || b.f == 0) return hone_impl_error();
  if (hone_impl_ints(a, b)) {
    const int64_t rest = b.i == -1 ? 0 : a.i % b.i;
    return hone_impl_int(rest != 0 && (rest < 0) != (b.i < 0) ? rest + b.i : rest);
  }
  const double rest = hone_impl_remainder(a.f, b.f);
  return hone_impl_float(rest != 0 && (rest < 0) != (b.f < 0) ? rest + b.f : rest);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_floor_divide(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_numbers(a, b) || b.f == 0) return hone_impl_error();
  if (hone_impl_ints(a, b)) {
    if (b.i == -1) return hone_impl_multiply(a, b);
    return hone_impl_int(a.i / b.i - (a.i % b.i != 0 && (a.i < 0) != (b.i < 0)));
  }
  const double rest = hone_impl_remainder(a.f, b.f);
  double quotient = (a.f - rest) / b.f;
  if (quotient != 0 && quotient > -4503599627370496.0 && quotient < 4503599627370496.0) {
    quotient = (double)(int64_t)(quotient + (quotient < 0 ? -0.5 : 0.5));
  }
  return hone_impl_float(rest != 0 && (rest < 0) != (b.f < 0) ? quotient - 1 : quotient);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_ceil_div(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_ints(a, b)) return hone_impl_error();
  return hone_impl_add(hone_impl_floor_divide(a, b), hone_impl_int(hone_impl_modulo(a, b).i != 0));
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_round_up(hone_impl_value a, hone_impl_value b) {
  return hone_impl_multiply(hone_impl_ceil_div(a, b), b);
}

// Raises an integer to the power `b`, which must not be negative.
HONE_IMPL_FUNCTION hone_impl_value hone_impl_int_power(hone_impl_value a, hone_impl_value b) {
  hone_impl_value result = hone_impl_int(1);
  if (!hone_impl_ints(a, b)) return hone_impl_error();
  for (; b.i > 0; b.i /= 2) {
    if (b.i % 2 != 0) result = hone_impl_multiply(result, a);
    a = hone_impl_multiply(a, a);
  }
  return result;
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_power(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_numbers(a, b)) return hone_impl_error();
  if (hone_impl_ints(a, b) && b.i >= 0) return hone_impl_int_power(a, b);
  const double result = pow(a.f, b.f);
  return result - result == 0 || a.f - a.f != 0 || b.f - b.f != 0 ? hone_impl_float(result)
                                                                  : hone_impl_error();
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_shift_left(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_ints(a, b) || b.i < 0) return hone_impl_error();
  for (; b.i > 0 && a.i != 0; --b.i) a = hone_impl_add(a, a);
  return a;
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_shift_right(hone_impl_value a, hone_impl_value b) {
  if (!hone_impl_ints(a, b) || b.i < 0) return hone_impl_error();
  if (b.i > 63) b.i = 63;
  return hone_impl_int(a.i < 0 ? ~(~a.i >> b.i) : a.i >> b.i);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_bit_and(hone_impl_value a, hone_impl_value b) {
  return hone_impl_ints(a, b) ? hone_impl_int(a.i & b.i) : hone_impl_error();
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_bit_or(hone_impl_value a, hone_impl_value b) {
  return hone_impl_ints(a, b) ? hone_impl_int(a.i | b.i) : hone_impl_error();
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_bit_xor(hone_impl_value a, hone_impl_value b) {
  return hone_impl_ints(a, b) ? hone_impl_int(a.i ^ b.i) : hone_impl_error();
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_abs(hone_impl_value a) {
  if (!hone_impl_numbers(a, a)) return hone_impl_error();
  return a.f <= 0 ? hone_impl_subtract(hone_impl_int(0), a) : a;
}
