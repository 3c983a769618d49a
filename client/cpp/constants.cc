#include "client/cpp/constants.h"

#include <algorithm>

#include "client/cpp/errors.h"
#include "core/base/digest.h"

namespace hone::library {

void Constants::RequireSuitable(const Parameters& other) const {
  for (size_t k = 0; k < parameters_.buffers.size(); ++k) {
    const v1::Buffer& own = parameters_.buffers[k];
    if (own.constant() && (k >= other.buffers.size() ||
                           own.SerializeAsString() != other.buffers[k].SerializeAsString())) {
      throw BadInput("the constant ", own.name(), " would have another shape at these sizes");
    }
  }
}

std::shared_ptr<const PreparedMemory> Constants::Prepared(
    const std::string& digest, const std::function<PreparedMemory()>& prepare) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const PreparedMemory> memory = prepared_[digest].lock();
  if (memory == nullptr) prepared_[digest] = memory = std::make_shared<PreparedMemory>(prepare());
  std::erase_if(prepared_, [](const auto& entry) { return entry.second.expired(); });
  return memory;
}

std::string PreparationDigest(const v1::Plan& plan) {
  Digester digester;
  digester.Add(plan.source(), plan.build_options(), plan.prepared_size());
  for (const v1::Buffer& buffer : plan.prepared()) digester.Add(buffer.SerializeAsString());
  for (const v1::Launch& launch : plan.prepare()) digester.Add(launch.SerializeAsString());
  return digester.Finish();
}

}  // namespace hone::library
