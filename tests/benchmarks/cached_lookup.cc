// Times libhone's cached lookup, and prints a line "STUDIES NANOSECONDS" for each size of cache.
// cached_lookup.py runs it.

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

}  // namespace

int main() {
  try {
    const cl::Device device = cl::Device::getDefault();
    hone::Client client(cl::Context(device)(), device());
    for (const int study_count : {1, 10, 1000}) {
      std::printf("%d %.1f\n", study_count, NanosecondsPerLookup(client, study_count));
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cached_lookup: %s\n", error.what());
    return 1;
  }
}
