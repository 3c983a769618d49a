#ifndef HONE_CLIENT_CPP_CONSTANTS_H_
#define HONE_CLIENT_CPP_CONSTANTS_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/cpp/bindings.h"

namespace hone::library {

// A plan's prepared buffers.
struct PreparedMemory {
  std::vector<runtime::Memory> memory;
  std::vector<size_t> sizes_bytes;
};

// An operation's constant inputs, and what plans have prepared from them. Operations that differ
// only in their sizes share one, so a weight that serves many batch sizes is prepared once. Safe
// from any thread.
class Constants {
 public:
  // `bound` is from BindConstants() with these parameters, and retains its memory.
  Constants(Parameters parameters, BoundCall bound)
      : parameters_(std::move(parameters)), bound_(std::move(bound)) {}

  const BoundCall& bound() const { return bound_; }

  // Throws Error unless the constants have the same layouts in `other`.
  void RequireSuitable(const Parameters& other) const;

  // Calls `prepare` unless a result for this digest is still in use. Plans often differ in nothing
  // that they prepare, so a result with the same bytes as one in use gives way to that.
  std::shared_ptr<const PreparedMemory> Prepared(runtime::Device& device, const std::string& digest,
                                                 const std::function<PreparedMemory()>& prepare);

 private:
  const Parameters parameters_;
  const BoundCall bound_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const PreparedMemory>> prepared_;
};

// Equal for two plans that prepare the same buffers from the same constants.
std::string PreparationDigest(const v1::Plan& plan);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_CONSTANTS_H_
