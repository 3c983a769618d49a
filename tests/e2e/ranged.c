// Prints what an exported header chooses for the workload "twice": for each size among the arguments,
// at each of the three levels, the mode and whether it is checked and checked in range.

#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

int main(int count, char** arguments) {
  const unsigned levels[] = {HONE_CHECKED_ONLY, HONE_TRUST_RANGES, HONE_ALLOW_UNCHECKED};
  for (int k = 2; k < count; ++k) {
    for (int level = 0; level < 3; ++level) {
      hone_twice_sizes sizes;
      hone_plan plan;
      sizes.n = atoi(arguments[k]);
      if (hone_twice_plan(arguments[1], sizes, levels[level], &plan) != HONE_OK) return 1;
      printf("%s:%d%d%s", plan.params, plan.checked, plan.checked_in_range, level < 2 ? " " : "\n");
    }
  }
  return 0;
}
