// Times libhone's cached lookup, and prints a line "STUDIES NANOSECONDS" for each size of cache.
// With any argument, it times lookups at new sizes under trust_ranges instead, as trusted_lookup.c
// does. cached_lookup.py runs it.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "hone/client.h"

namespace {

constexpr int kLookupsInBatch = 100'000;

// The median over batches, each of which goes round all the studies.
double NanosecondsPerLookup(hone::Client& client, int study_count) {
  std::array<double, 51> batches{};
  for (double& batch : batches) {
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < kLookupsInBatch / study_count; ++round) {
      for (int m = 1; m <= study_count; ++m)
        client.Lookup("sgemm", {{"m", m}, {"n", 64}, {"k", 64}});
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    batch = taken.count() / kLookupsInBatch;
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

void TimeNewSizes(hone::Client& client) {
  constexpr int kNewSizesInBatch = 1000;
  std::array<double, 51> batches{};
  double trusted_count = 0;
  for (int depth = 40; double& batch : batches) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < kNewSizesInBatch; ++k) {
      const auto choice =
          client.Lookup("sgemm", {{"m", 40 + k % 250}, {"n", 40 + k / 4}, {"k", depth}});
      trusted_count += choice->checked_in_range ? 1 : 0;
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    batch = taken.count() / kNewSizesInBatch;
    ++depth;
  }
  std::ranges::sort(batches);
  std::printf("%.1f %.3f\n", batches[batches.size() / 2],
              trusted_count / kNewSizesInBatch / batches.size());
}

}  // namespace

int main(int argument_count, char** /*arguments*/) {
  try {
    const cl::Device device = cl::Device::getDefault();
    hone::Client client(cl::Context(device)(), device(), {.trust_ranges = argument_count > 1});
    if (argument_count > 1) return TimeNewSizes(client), 0;
    for (const int study_count : {1, 10, 1000}) {
      std::printf("%d %.1f\n", study_count, NanosecondsPerLookup(client, study_count));
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cached_lookup: %s\n", error.what());
    return 1;
  }
}
