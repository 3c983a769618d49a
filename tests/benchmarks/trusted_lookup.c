// Times an exported header's choice of a plan at new sizes, and prints the median in nanoseconds and
// how many of the plans were checked in range. cached_lookup.py compiles and runs it.

#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tuned.h"

enum { kBatches = 51, kLookupsInBatch = 1000 };

static int Ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int count, char** arguments) {
  double batches[kBatches];
  int trusted_count = 0;
  for (int batch = 0; batch < kBatches && count == 2; ++batch) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int k = 0; k < kLookupsInBatch; ++k) {
      const hone_sgemm_sizes sizes = {.k = 40 + batch, .m = 40 + k % 250, .n = 40 + k / 4};
      hone_plan plan;
      hone_sgemm_plan(arguments[1], sizes, HONE_TRUST_RANGES, &plan);
      trusted_count += plan.checked_in_range;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    batches[batch] = 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
  }
  qsort(batches, kBatches, sizeof *batches, Ascending);
  printf("%.1f %.3f\n", batches[kBatches / 2] / kLookupsInBatch,
         (double)trusted_count / kBatches / kLookupsInBatch);
  return 0;
}
