#ifndef HONE_DAEMON_COUNTER_ADDRESS_MAP_H_
#define HONE_DAEMON_COUNTER_ADDRESS_MAP_H_

#include <cstddef>
#include <map>
#include <string>

#include "daemon/counter/lazy_buffer.h"
#include "daemon/counter/oclgrind.h"

namespace hone::counter {

// Says what lies at Oclgrind's addresses, in the terms of the manifest and the source.
class AddressMap {
 public:
  // The buffers are keyed by Oclgrind's numbers for them. They and `global` must outlive it.
  AddressMap(const oclgrind::Memory& global, std::map<size_t, LazyBuffer*> buffers)
      : global_(global), buffers_(std::move(buffers)) {}

  // Both must last while local memory is asked about.
  void SetGroup(const oclgrind::Kernel& kernel, const oclgrind::WorkGroup& group) {
    kernel_ = &kernel;
    group_ = &group;
  }

  const oclgrind::Memory& global() const { return global_; }
  // Null for any memory but the plan's buffers.
  LazyBuffer* BufferAt(const oclgrind::Memory& memory, size_t address) const;
  // "local memory `tile`", "scratch `sums`" or "output `y`".
  std::string DescribeObject(const oclgrind::Memory& memory, size_t address) const;
  // "y[3]" or "byte 12 of local memory `tile`", also for an address out of bounds.
  std::string DescribeElement(const oclgrind::Memory& memory, size_t address) const;

 private:
  const oclgrind::Memory& global_;
  const std::map<size_t, LazyBuffer*> buffers_;
  const oclgrind::Kernel* kernel_ = nullptr;
  const oclgrind::WorkGroup* group_ = nullptr;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_ADDRESS_MAP_H_
