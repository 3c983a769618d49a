// These types and functions evaluate a selector, which predicts how slow each member of a portfolio
// is at given sizes. Hone itself compiles this same text.

enum {
  HONE_IMPL_MOST_MEMBERS = 64,
  HONE_IMPL_MOST_POINTS = 256,
  HONE_IMPL_LANES = 8,  // Loops take this many points at a time, which compilers vectorize.
  HONE_IMPL_TILINGS = 2
};

// Two of the sizes cut into tiles, of which `slots` run at once. With `splits`, tiles that are too
// few to fill the slots each take as many slots as they can.
typedef struct {
  int32_t first;  // The sizes' positions. `second` is negative if only one size is cut.
  int32_t second;
  int32_t first_tile;
  int32_t second_tile;
  int32_t slots;
  int32_t splits;
  float slope;  // How much the member's loss grows with the tiling's waste.
} hone_impl_tiling;

// A point is a set of sizes at which the members were timed. The rows of `coordinates` and `weights`
// have a value for each point, and are padded with zeros to a multiple of HONE_IMPL_LANES.
typedef struct {
  size_t size_count;
  size_t member_count;
  size_t point_count;
  const int64_t* points;            // The sizes of each point, in ascending order.
  const int32_t* fastest;           // The member that was fastest at each point.
  const float* scales;              // For each size, of its logarithm and of its alignment.
  const float* coordinates;         // A row for each scale.
  const float* weights;             // A row for each member.
  const float* offsets;             // One for each member.
  const hone_impl_tiling* tilings;  // HONE_IMPL_TILINGS for each member.
} hone_impl_selector;

// The base 2 logarithm of a positive number, to about 0.001, without the maths library.
HONE_IMPL_FUNCTION float hone_impl_log2(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  const float f = (float)(bits & 0x7FFFFF) / 0x800000;
  return (float)((int32_t)(bits >> 23) - 127) + f + f * (1 - f) * (0.4229f - 0.1562f * f);
}

// Coordinate 2k is the logarithm of size k. Coordinate 2k + 1 is how often 2 divides it, up to 4.
HONE_IMPL_FUNCTION float hone_impl_coordinate(const int64_t* sizes, size_t coordinate) {
  const int64_t size = sizes[coordinate / 2];
  if (coordinate % 2 == 0) return hone_impl_log2((float)size + 1);
  return (float)((size % 2 == 0) + (size % 4 == 0) + (size % 8 == 0) + (size % 16 == 0));
}

// The logarithm of the work that whole tiles and whole waves of them do, over the work needed.
HONE_IMPL_FUNCTION float hone_impl_waste(const hone_impl_tiling* tiling, const int64_t* sizes) {
  const int64_t a = sizes[tiling->first];
  const int64_t b = tiling->second < 0 ? 1 : sizes[tiling->second];
  if (a < 1 || b < 1) return 0;
  const int64_t across = (a - 1) / tiling->first_tile + 1;
  const int64_t down = (b - 1) / tiling->second_tile + 1;
  float tiles = (float)across * (float)down;
  if (tiles < 1e9f) {
    const int32_t count = (int32_t)(across * down), slots = tiling->slots;
    tiles = tiling->splits && count < slots ? (float)slots / (float)(slots / count)
                                            : (float)(((count - 1) / slots + 1) * slots);
  }
  return hone_impl_log2(tiles * ((float)tiling->first_tile / (float)a) *
                        ((float)tiling->second_tile / (float)b));
}

HONE_IMPL_FUNCTION float hone_impl_similarity(float squared_distance) {
  return 1 / (1 + squared_distance);
}

// Returns the position of the first of `count` ascending sets of sizes that is not below `sizes`.
HONE_IMPL_FUNCTION size_t hone_impl_lower_bound(const int64_t* sets, size_t count,
                                                const int64_t* sizes, size_t size_count) {
  size_t low = 0;
  while (low < count) {
    const size_t middle = (low + count) / 2;
    const int64_t* set = sets + middle * size_count;
    size_t k = 0;
    while (k < size_count && set[k] == sizes[k]) ++k;
    if (k < size_count && set[k] < sizes[k]) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// Gives each member a loss, which is least for the one to try first.
HONE_IMPL_FUNCTION void hone_impl_predict(const hone_impl_selector* selector, const int64_t* sizes,
                                          float* losses) {
  const size_t width =
      (selector->point_count + HONE_IMPL_LANES - 1) / HONE_IMPL_LANES * HONE_IMPL_LANES;
  float nearness[HONE_IMPL_MOST_POINTS];
  memset(nearness, 0, width * sizeof *nearness);
  for (size_t c = 0; c < 2 * selector->size_count; ++c) {
    const float here = hone_impl_coordinate(sizes, c) * selector->scales[c];
    const float* row = selector->coordinates + c * width;
    for (size_t p = 0; p < width; p += HONE_IMPL_LANES) {
      for (size_t l = 0; l < HONE_IMPL_LANES; ++l)
        nearness[p + l] += (row[p + l] - here) * (row[p + l] - here);
    }
  }
  for (size_t p = 0; p < width; p += HONE_IMPL_LANES) {
    for (size_t l = 0; l < HONE_IMPL_LANES; ++l)
      nearness[p + l] = hone_impl_similarity(nearness[p + l]);
  }
  for (size_t m = 0; m < selector->member_count; ++m) {
    const float* row = selector->weights + m * width;
    float sums[HONE_IMPL_LANES] = {0};
    for (size_t p = 0; p < width; p += HONE_IMPL_LANES) {
      for (size_t l = 0; l < HONE_IMPL_LANES; ++l) sums[l] += row[p + l] * nearness[p + l];
    }
    losses[m] = selector->offsets[m];
    for (size_t l = 0; l < HONE_IMPL_LANES; ++l) losses[m] += sums[l];
    for (size_t t = 0; t < HONE_IMPL_TILINGS; ++t) {
      const hone_impl_tiling* tiling = &selector->tilings[m * HONE_IMPL_TILINGS + t];
      if (tiling->slope != 0) losses[m] += tiling->slope * hone_impl_waste(tiling, sizes);
    }
  }
  const size_t count = selector->size_count;
  const size_t at = hone_impl_lower_bound(selector->points, selector->point_count, sizes, count);
  if (at < selector->point_count &&
      memcmp(selector->points + at * count, sizes, count * sizeof *sizes) == 0) {
    losses[selector->fastest[at]] = -1e30f;
  }
}

// Returns the member with the least loss that is not yet in the set `taken`, and adds it there.
// Returns -1 once all are taken.
HONE_IMPL_FUNCTION int hone_impl_take_best(const float* losses, size_t count, uint64_t* taken) {
  int best = -1;
  for (size_t m = 0; m < count; ++m) {
    if ((*taken >> m & 1) == 0 && (best < 0 || losses[m] < losses[best])) best = (int)m;
  }
  if (best >= 0) *taken |= (uint64_t)1 << best;
  return best;
}
