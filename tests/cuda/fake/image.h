#ifndef HONE_TESTS_CUDA_FAKE_IMAGE_H_
#define HONE_TESTS_CUDA_FAKE_IMAGE_H_

// What the fake NVRTC gives in place of a cubin: a size, and then a shared library for the host.
// The library exports the two functions below.

#include <cstddef>
#include <cstdint>

struct FakeEntry {
  const char* lowered_name;  // Null in the last entry.
  int registers;
  int static_shared_bytes;
  void* address;
  size_t size_bytes;                          // Of a variable.
  const size_t* parameter_bytes;              // Of a kernel's parameters, and then 0.
  void (*call)(void* kernel, void** values);  // Runs one thread.
};

struct FakeLaunch {
  const unsigned* grid;
  const unsigned* block;
  const FakeEntry* kernel;
  void** values;
};

extern "C" const FakeEntry* FakeEntries();
// Returns false if the kernel has trapped.
extern "C" bool FakeRun(const FakeLaunch* launch);

#endif  // HONE_TESTS_CUDA_FAKE_IMAGE_H_
