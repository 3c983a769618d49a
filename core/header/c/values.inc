// The values of a manifest's expressions, and Python's logic on them. Where Python would raise, or
// 64 bits overflow, the result is an error value, as is every result that depends on it. Names with
// "impl" are private, and change between versions.

typedef struct {
  char kind;  // 'i' integer, 'f' float, 's' string or 'e' error.
  int64_t i;  // An integer, or a number that stands for a string: 0 for the empty one.
  double f;  // The value of a float or of an integer.
} hone_impl_value;

HONE_IMPL_FUNCTION hone_impl_value hone_impl_make(char kind, int64_t i, double f) {
  const hone_impl_value value = {kind, i, f};
  return value;
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_error(void) { return hone_impl_make('e', 0, 0); }
HONE_IMPL_FUNCTION hone_impl_value hone_impl_string(int id) { return hone_impl_make('s', id, 0); }

HONE_IMPL_FUNCTION hone_impl_value hone_impl_int(int64_t i) {
  return hone_impl_make('i', i, (double)i);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_float(double f) {
  volatile double rounded = f;  // Keeps the compiler from fusing two operations.
  return hone_impl_make('f', 0, rounded);
}

HONE_IMPL_FUNCTION int hone_impl_numbers(hone_impl_value a, hone_impl_value b) {
  return (a.kind == 'i' || a.kind == 'f') && (b.kind == 'i' || b.kind == 'f');
}

HONE_IMPL_FUNCTION int hone_impl_ints(hone_impl_value a, hone_impl_value b) {
  return a.kind == 'i' && b.kind == 'i';
}

HONE_IMPL_FUNCTION int hone_impl_true(hone_impl_value a) { return a.i != 0 || a.f != 0; }

HONE_IMPL_FUNCTION hone_impl_value hone_impl_if(hone_impl_value test, hone_impl_value a,
                                                hone_impl_value b) {
  return test.kind == 'e' ? test : hone_impl_true(test) ? a : b;
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_and(hone_impl_value a, hone_impl_value b) {
  return hone_impl_if(a, b, a);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_or(hone_impl_value a, hone_impl_value b) {
  return hone_impl_if(a, a, b);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_not(hone_impl_value a) {
  return a.kind == 'e' ? a : hone_impl_int(!hone_impl_true(a));
}

// Returns `b`, unless `a` is an error.
HONE_IMPL_FUNCTION hone_impl_value hone_impl_then(hone_impl_value a, hone_impl_value b) {
  return a.kind == 'e' ? a : b;
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_to_int(hone_impl_value a) {
  const double limit = 9223372036854775808.0;
  if (a.kind == 'i') return a;
  if (a.kind == 'f' && a.f >= -limit && a.f < limit) return hone_impl_int((int64_t)a.f);
  return hone_impl_error();
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_to_float(hone_impl_value a) {
  return hone_impl_numbers(a, a) ? hone_impl_float(a.f) : hone_impl_error();
}

// Compares two numbers exactly. Returns '<', '=' or '>', or '?' if either is a NaN.
HONE_IMPL_FUNCTION char hone_impl_order(hone_impl_value a, hone_impl_value b) {
  if (a.f != b.f) return a.f < b.f ? '<' : a.f > b.f ? '>' : '?';
  if (a.kind == 'f' && b.kind == 'f') return '=';
  a = hone_impl_to_int(a);
  b = hone_impl_to_int(b);
  if (!hone_impl_ints(a, b)) return a.kind == 'i' ? '<' : '>';  // The float is 2**63.
  return a.i < b.i ? '<' : a.i > b.i ? '>' : '=';
}

// Whether the order of `a` and `b` is one of the characters of `orders`.
HONE_IMPL_FUNCTION hone_impl_value hone_impl_compare(hone_impl_value a, const char* orders,
                                                     hone_impl_value b) {
  if (!hone_impl_numbers(a, b)) return hone_impl_error();
  return hone_impl_int(strchr(orders, hone_impl_order(a, b)) != NULL);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_equal(hone_impl_value a, hone_impl_value b) {
  if (a.kind == 'e' || b.kind == 'e') return hone_impl_error();
  if (hone_impl_numbers(a, b)) return hone_impl_compare(a, "=", b);
  return hone_impl_int(a.kind == b.kind && a.i == b.i);
}

// Whether both values give the same macro text, which 2 and 2.0 do not.
HONE_IMPL_FUNCTION hone_impl_value hone_impl_same(hone_impl_value a, hone_impl_value b) {
  if (a.kind == 'e' || b.kind == 'e') return hone_impl_error();
  return hone_impl_int(a.kind == b.kind && a.i == b.i && memcmp(&a.f, &b.f, sizeof a.f) == 0);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_min(hone_impl_value a, hone_impl_value b) {
  return hone_impl_if(hone_impl_compare(b, "<", a), b, a);
}

HONE_IMPL_FUNCTION hone_impl_value hone_impl_max(hone_impl_value a, hone_impl_value b) {
  return hone_impl_if(hone_impl_compare(b, ">", a), b, a);
}
