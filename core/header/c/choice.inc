// These types and functions choose a plan from a workload's tables.

// A function that fills a zeroed plan with one candidate, if that is valid at `sizes`.
typedef hone_status (*hone_impl_fill)(const int64_t* sizes, hone_plan* plan);

// A candidate that passed at some sizes or, if `fill` is NULL, failed there.
typedef struct {
  int candidate;  // Negative for the reference.
  hone_impl_fill fill;
  const char* driver_version;
  int is_neighbor;  // Whether the candidate may be served at other sizes.
} hone_impl_result;

// A member of a portfolio.
typedef struct {
  hone_impl_fill fills[4];  // One for each value of the parameters that follow the sizes, or NULL.
  // The low end, high end and step of each size, and then each buffer's most bytes. NULL if it has not
  // been checked in range.
  const int64_t* trust;
} hone_impl_member;

typedef struct {
  hone_impl_selector selector;
  const hone_impl_member* members;
  const char* driver_version;
} hone_impl_portfolio;

typedef struct {
  const char* name;  // NULL in a table's last row, which serves every other device.
  hone_impl_fill reference;
  size_t result_count;
  const hone_impl_result* results;  // Sorted by their sizes.
  const int64_t* sizes;  // The sizes of each result, end to end.
  const hone_impl_portfolio* portfolio;  // NULL if there is none.
} hone_impl_device;

HONE_IMPL_FUNCTION int hone_impl_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Whether the name that the driver has `given`, without the spaces around it, is the `stored` one.
HONE_IMPL_FUNCTION int hone_impl_is_named(const char* given, const char* stored) {
  while (hone_impl_is_space(*given)) ++given;
  if (strncmp(given, stored, strlen(stored)) != 0) return 0;
  given += strlen(stored);
  while (hone_impl_is_space(*given)) ++given;
  return *given == '\0';
}

// Returns 2 to the power of the sum of |log2((a + 1) / (b + 1))| over the sizes.
HONE_IMPL_FUNCTION double hone_impl_distance(const int64_t* a, const int64_t* b, size_t count) {
  double product = 1;
  for (size_t k = 0; k < count; ++k) {
    const double x = (double)a[k] + 1;
    const double y = (double)b[k] + 1;
    product *= x > y ? x / y : y / x;
  }
  return product;
}

HONE_IMPL_FUNCTION hone_status hone_impl_try(hone_impl_fill fill, const char* driver_version,
                                             hone_provenance provenance, const int64_t* sizes,
                                             hone_plan* plan) {
  memset(plan, 0, sizeof *plan);
  const hone_status status = fill(sizes, plan);
  plan->provenance = provenance;
  plan->driver_version = driver_version;
  plan->checked = provenance == HONE_TUNED || provenance == HONE_REFERENCE;
  if (status != HONE_OK) memset(plan, 0, sizeof *plan);
  return status;
}

// Returns the nearest winner that is valid at `sizes` and has not failed there, or NULL.
HONE_IMPL_FUNCTION const hone_impl_result* hone_impl_nearest(
    const hone_impl_device* device, const int64_t* sizes, size_t size_count,
    const hone_impl_result* failures, size_t failure_count, hone_plan* plan) {
  const hone_impl_result* nearest = NULL;
  double least = 0;
  for (size_t k = 0; k < device->result_count; ++k) {
    const hone_impl_result* result = &device->results[k];
    const double distance = hone_impl_distance(sizes, device->sizes + k * size_count, size_count);
    int usable = result->is_neighbor && (nearest == NULL || distance < least);
    for (size_t f = 0; usable && f < failure_count; ++f)
      usable = failures[f].candidate != result->candidate;
    if (!usable || hone_impl_try(result->fill, "", HONE_NEIGHBOR, sizes, plan) != HONE_OK) continue;
    nearest = result;
    least = distance;
  }
  return nearest;
}

HONE_IMPL_FUNCTION int hone_impl_holds(const int64_t* spans, const int64_t* sizes, size_t count) {
  for (size_t k = 0; k < count; ++k, spans += 3) {
    if (sizes[k] < spans[0] || sizes[k] > spans[1] || (sizes[k] - spans[0]) % spans[2] != 0) return 0;
  }
  return 1;
}

// Fills `plan` with the first member that is valid at `sizes`, and that `flags` allow. Returns whether
// there is one.
HONE_IMPL_FUNCTION int hone_impl_select(const hone_impl_portfolio* portfolio, const int64_t* sizes,
                                        unsigned flags, hone_plan* plan) {
  const size_t size_count = portfolio->selector.size_count;
  const int needs_trust = (flags & HONE_ALLOW_UNCHECKED) == 0;
  float losses[HONE_IMPL_MOST_MEMBERS];
  uint64_t taken = 0;
  hone_impl_predict(&portfolio->selector, sizes, losses);
  for (int m; (m = hone_impl_take_best(losses, portfolio->selector.member_count, &taken)) >= 0;) {
    const hone_impl_member* member = &portfolio->members[m];
    int trusted = member->trust != NULL && hone_impl_holds(member->trust, sizes, size_count);
    int found = 0;
    for (size_t v = 0; v < 4 && member->fills[v] != NULL && !found && (trusted || !needs_trust); ++v) {
      found = hone_impl_try(member->fills[v], portfolio->driver_version, HONE_SELECTED, sizes, plan) ==
              HONE_OK;
    }
    for (size_t k = 0; found && trusted && k < plan->buffer_count; ++k)
      trusted = plan->buffers[k].size_bytes <= (uint64_t)member->trust[3 * size_count + k];
    if (!found || (needs_trust && !trusted)) continue;
    plan->checked_in_range = trusted;
    return 1;
  }
  return 0;
}

HONE_IMPL_FUNCTION hone_status hone_impl_choose(const hone_impl_device* device,
                                                const char* device_name, const int64_t* sizes,
                                                size_t size_count, unsigned flags,
                                                hone_plan* plan) {
  const hone_impl_result* failures = NULL;
  size_t failure_count = 0;
  memset(plan, 0, sizeof *plan);
  for (size_t k = 0; k < size_count; ++k) {
    if (sizes[k] < 0) return HONE_NEGATIVE_SIZE;
  }
  while (device->name != NULL &&
         (device_name == NULL || !hone_impl_is_named(device_name, device->name)))
    ++device;
  for (size_t k = hone_impl_lower_bound(device->sizes, device->result_count, sizes, size_count);
       k < device->result_count; ++k) {
    const hone_impl_result* result = &device->results[k];
    if (memcmp(sizes, device->sizes + k * size_count, size_count * sizeof *sizes) != 0) break;
    if (result->fill != NULL)
      return hone_impl_try(result->fill, result->driver_version, HONE_TUNED, sizes, plan);
    if (failure_count++ == 0) failures = result;
  }
  if ((flags & (HONE_ALLOW_UNCHECKED | HONE_TRUST_RANGES)) != 0 && device->portfolio != NULL &&
      hone_impl_select(device->portfolio, sizes, flags, plan)) {
    return HONE_OK;
  }
  if ((flags & HONE_ALLOW_UNCHECKED) != 0) {
    const hone_impl_result* nearest =
        hone_impl_nearest(device, sizes, size_count, failures, failure_count, plan);
    if (nearest != NULL)
      return hone_impl_try(nearest->fill, nearest->driver_version, HONE_NEIGHBOR, sizes, plan);
  }
  memset(plan, 0, sizeof *plan);
  for (size_t f = 0; f < failure_count; ++f) {
    if (failures[f].candidate < 0) return HONE_NO_PLAN;
  }
  return hone_impl_try(device->reference, "", HONE_REFERENCE, sizes, plan);
}
