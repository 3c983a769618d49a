// These functions fill a plan, which starts as zeros. Those that return an int return 0 if a value
// is out of range.

// Returns `value` if it is a whole number of at least `least`, and otherwise -1.
HONE_IMPL_FUNCTION int64_t hone_impl_count(hone_impl_value value, int64_t least) {
  const hone_impl_value whole = hone_impl_to_int(value);
  if (whole.kind != 'i' || whole.f != value.f || whole.i < least) return -1;
  return (int64_t)(size_t)whole.i == whole.i ? whole.i : -1;
}

// Starts a buffer as one element. Each hone_impl_extent then multiplies its size.
HONE_IMPL_FUNCTION void hone_impl_buffer(hone_buffer* buffer, const char* name, const char* type,
                                         size_t size_bytes, hone_role role) {
  buffer->name = name;
  buffer->role = role;
  buffer->type = type;
  buffer->size_bytes = size_bytes;
  buffer->element_bytes = size_bytes;
}

HONE_IMPL_FUNCTION int hone_impl_extent(hone_buffer* buffer, hone_impl_value extent) {
  const int64_t count = hone_impl_count(extent, 1);
  if (count < 0 || count > ((int64_t)1 << 50) / (int64_t)buffer->size_bytes) return 0;
  if ((size_t)count > SIZE_MAX / buffer->size_bytes) return 0;
  buffer->size_bytes *= (size_t)count;
  return 1;
}

// Matches `extent` against the start of a data file's `shape`, and returns the rest of the shape,
// or NULL if they differ. The shape ends with a 0, and has no extent of 1.
HONE_IMPL_FUNCTION const int64_t* hone_impl_match(const int64_t* shape, hone_impl_value extent) {
  const int64_t count = hone_impl_count(extent, 1);
  if (shape == NULL || count == 1) return shape;
  return *shape == count ? shape + 1 : NULL;
}

HONE_IMPL_FUNCTION int hone_impl_image_extent(hone_buffer* buffer, unsigned d, hone_impl_value extent) {
  buffer->image_extents[d] = (size_t)extent.f;
  return hone_impl_count(extent, 1) > 0;
}

// Finds the factor and the base of a number from its values at 0 and at 1.
HONE_IMPL_FUNCTION int hone_impl_linear(int64_t* factor, int64_t* base, hone_impl_value at_zero,
                                        hone_impl_value at_one) {
  const hone_impl_value step = hone_impl_to_int(hone_impl_subtract(at_one, at_zero));
  *factor = step.i;
  *base = hone_impl_to_int(at_zero).i;
  return step.kind == 'i';
}

HONE_IMPL_FUNCTION int hone_impl_counted(hone_buffer* buffer, unsigned holder, hone_impl_value index,
                                         hone_impl_value at_zero, hone_impl_value at_one) {
  buffer->is_counted = 1;
  buffer->count_buffer = holder;
  buffer->count_index = hone_impl_count(index, 0);
  return hone_impl_linear(&buffer->count_factor, &buffer->count_base, at_zero, at_one) && buffer->count_index >= 0;
}

HONE_IMPL_FUNCTION int hone_impl_global(hone_launch* launch, hone_impl_value global) {
  const int64_t count = hone_impl_count(global, 0);
  launch->global_size[launch->dimensions++] = (size_t)count;
  return count >= 0;
}

// Sets the local size of the dimension that hone_impl_global has just added.
HONE_IMPL_FUNCTION int hone_impl_local(hone_launch* launch, hone_impl_value local) {
  const int64_t count = hone_impl_count(local, 1);
  const unsigned d = --launch->dimensions;
  const hone_impl_value global = hone_impl_int((int64_t)launch->global_size[d]);
  launch->local_size[d] = (size_t)count;
  return hone_impl_global(launch, hone_impl_round_up(global, hone_impl_int(count))) && count > 0;
}

// Gives HONE_NO_PLAN if the launch has no work-items.
HONE_IMPL_FUNCTION hone_status hone_impl_end_step(const hone_launch* launch, int ok) {
  hone_impl_value items = hone_impl_int(1);
  for (unsigned d = 0; d < launch->dimensions; ++d) {
    items = hone_impl_multiply(items, hone_impl_int((int64_t)launch->global_size[d]));
  }
  if (!ok || items.kind != 'i') return HONE_BAD_SIZES;
  return items.i > 0 ? HONE_OK : HONE_NO_PLAN;
}

// Adds the launch that follows the plan's last, unless it has no work-items.
HONE_IMPL_FUNCTION int hone_impl_end_launch(hone_plan* plan, hone_launch* launch) {
  const hone_status status = hone_impl_end_step(launch, 1);
  launch->step_count = 1;
  if (status == HONE_OK) {
    ++plan->launch_count;
  } else {
    memset(launch, 0, sizeof *launch);
  }
  return status != HONE_BAD_SIZES;
}

// Adds a repeated launch, unless no step has any work-items. `room` is the number of steps left.
HONE_IMPL_FUNCTION int hone_impl_repeat(hone_plan* plan, const int64_t* sizes, unsigned size_count,
                                        hone_status (*fill_step)(const int64_t*, hone_launch*), int64_t* room,
                                        hone_impl_value steps) {
  const int64_t count = hone_impl_count(steps, 0);
  hone_launch* launch = &plan->launches[plan->launch_count];
  hone_launch each;
  if (count < 0 || count - 1 > *room) return 0;
  *room -= count - 1;
  plan->size_count = size_count;
  memcpy(plan->sizes, sizes, size_count * sizeof *sizes);
  for (int64_t step = count - 1; step >= 0; --step) {
    memset(&each, 0, sizeof each);
    plan->sizes[size_count] = step;
    const hone_status status = fill_step(plan->sizes, &each);
    if (status == HONE_BAD_SIZES) return 0;
    if (status == HONE_OK) *launch = each;
  }
  if (launch->kernel == NULL) return 1;
  launch->step_count = (unsigned)count;
  launch->fill_step = fill_step;
  ++plan->launch_count;
  return 1;
}

HONE_IMPL_FUNCTION hone_argument* hone_impl_argument(hone_launch* launch, hone_argument_kind kind,
                                                     unsigned index) {
  hone_argument* argument = &launch->arguments[launch->argument_count++];
  argument->kind = kind;
  argument->index = index;
  return argument;
}

HONE_IMPL_FUNCTION int hone_impl_local_memory(hone_launch* launch, hone_impl_value bytes) {
  const int64_t count = hone_impl_count(bytes, 1);
  hone_impl_argument(launch, HONE_ARGUMENT_LOCAL, 0)->size_bytes = (size_t)count;
  return count > 0;
}

// Returns the bits of the nearest half-precision number. A tie goes to the even one.
HONE_IMPL_FUNCTION uint16_t hone_impl_half(float number) {
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  const uint32_t sign = (bits >> 16) & 0x8000;
  bits &= 0x7fffffff;
  if (bits >= 0x47800000) return (uint16_t)(sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00));
  if (bits < 0x33000000) return (uint16_t)sign;
  const int subnormal = bits < 0x38800000;
  const uint32_t shift = subnormal ? 126 - (bits >> 23) : 13;
  bits = subnormal ? (bits & 0x7fffff) | 0x800000 : bits - 0x38000000;
  return (uint16_t)(sign | (bits + (1u << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift);
}

// Writes a scalar. `kind` is 'i' if signed, 'u' if unsigned, or 'f' for an IEEE 754 float.
HONE_IMPL_FUNCTION int hone_impl_encode(unsigned char* out, char kind, size_t size_bytes,
                                        hone_impl_value value) {
  const hone_impl_value whole = hone_impl_to_int(value);
  const float single = (float)value.f;
  const uint8_t bits8 = (uint8_t)whole.i;
  const uint16_t bits16 = kind == 'f' ? hone_impl_half(single) : (uint16_t)whole.i;
  const uint32_t bits32 = (uint32_t)whole.i;
  if (size_bytes == 1) memcpy(out, &bits8, 1);
  if (size_bytes == 2) memcpy(out, &bits16, 2);
  if (size_bytes == 4) memcpy(out, kind == 'f' ? (const void*)&single : &bits32, 4);
  if (size_bytes == 8) memcpy(out, kind == 'f' ? (const void*)&value.f : &whole.i, 8);
  if (kind == 'f') return hone_impl_numbers(value, value);
  if (whole.kind != 'i' || (kind == 'u' && whole.i < 0)) return 0;
  if (size_bytes == 8) return 1;
  const int64_t limit = (int64_t)1 << (8 * size_bytes - (kind == 'i'));
  return whole.i >= -limit && whole.i < limit;
}

// Adds an argument that is passed by value, and returns the room for its bytes.
HONE_IMPL_FUNCTION unsigned char* hone_impl_by_value(hone_launch* launch, size_t size_bytes) {
  hone_argument* argument = hone_impl_argument(launch, HONE_ARGUMENT_SCALAR, 0);
  argument->size_bytes = size_bytes;
  return argument->value;
}

HONE_IMPL_FUNCTION int hone_impl_scalar(hone_launch* launch, char kind, size_t size_bytes,
                                        hone_impl_value value) {
  return hone_impl_encode(hone_impl_by_value(launch, size_bytes), kind, size_bytes, value);
}

HONE_IMPL_FUNCTION int hone_impl_offset(hone_launch* launch, unsigned buffer, char kind, size_t size_bytes,
                                        hone_impl_value at_zero, hone_impl_value at_one) {
  hone_argument* argument = hone_impl_argument(launch, HONE_ARGUMENT_OFFSET, buffer);
  argument->size_bytes = size_bytes;
  argument->is_signed = kind == 'i';
  return hone_impl_linear(&argument->factor, &argument->base, at_zero, at_one);
}
