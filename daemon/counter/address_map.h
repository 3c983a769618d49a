#ifndef HONE_DAEMON_COUNTER_ADDRESS_MAP_H_
#define HONE_DAEMON_COUNTER_ADDRESS_MAP_H_

#include <cstddef>
#include <map>
#include <string>

#include "daemon/counter/lazy_buffer.h"
#include "daemon/counter/oclgrind.h"

namespace hone::counter {

// Maps Oclgrind's addresses to the buffers and variables that the manifest and the source name.
class AddressMap {
 public:
  // `global` must outlive this object.
  explicit AddressMap(const oclgrind::Memory& global) : global_(global) {}

  // `buffer`, which starts at `address`, must outlive this object.
  void Add(size_t address, LazyBuffer& buffer) {
    buffers_[global_.extractBuffer(address)] = &buffer;
  }

  // Sets whose local memory is described. Both must outlive those descriptions.
  void SetGroup(const oclgrind::Kernel& kernel, const oclgrind::WorkGroup& group) {
    kernel_ = &kernel;
    group_ = &group;
  }

  const oclgrind::Memory& global() const { return global_; }
  // Null unless the address lies in one of the plan's buffers.
  LazyBuffer* BufferAt(const oclgrind::Memory& memory, size_t address) const;
  // Returns "local memory `tile`", "scratch `sums`" or "output `y`".
  std::string DescribeObject(const oclgrind::Memory& memory, size_t address) const;
  // Returns "y[3]" or "byte 12 of local memory `tile`". The address may be out of bounds.
  std::string DescribeElement(const oclgrind::Memory& memory, size_t address) const;

 private:
  const oclgrind::Memory& global_;
  std::map<size_t, LazyBuffer*> buffers_;  // By Oclgrind's numbers.
  const oclgrind::Kernel* kernel_ = nullptr;
  const oclgrind::WorkGroup* group_ = nullptr;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_ADDRESS_MAP_H_
