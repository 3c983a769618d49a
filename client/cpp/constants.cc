#include "client/cpp/constants.h"

#include <algorithm>

#include "client/cpp/errors.h"
#include "core/base/digest.h"

namespace hone::library {

namespace {

constexpr size_t kComparedAtOnceBytes = 1 << 20;

bool AreEqual(runtime::Device& device, const PreparedMemory& one, const PreparedMemory& other) {
  if (one.sizes_bytes != other.sizes_bytes) return false;
  const std::unique_ptr<runtime::Queue> queue = device.MakeQueue();
  std::vector<std::byte> first, second;
  for (size_t k = 0; k < one.memory.size(); ++k) {
    for (size_t start = 0; start < one.sizes_bytes[k]; start += kComparedAtOnceBytes) {
      first.resize(std::min(kComparedAtOnceBytes, one.sizes_bytes[k] - start));
      second.resize(first.size());
      queue->Read(one.memory[k], start, first, {.blocks = true});
      queue->Read(other.memory[k], start, second, {.blocks = true});
      if (first != second) return false;
    }
  }
  return true;
}

}  // namespace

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
    runtime::Device& device, const std::string& digest,
    const std::function<PreparedMemory()>& prepare) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(prepared_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const PreparedMemory>& known = prepared_[digest];
  if (std::shared_ptr<const PreparedMemory> memory = known.lock()) return memory;
  auto memory = std::make_shared<const PreparedMemory>(prepare());
  for (const auto& [other_digest, other] : prepared_) {
    std::shared_ptr<const PreparedMemory> in_use = other.lock();
    if (in_use == nullptr || !AreEqual(device, *memory, *in_use)) continue;
    memory = std::move(in_use);
    break;
  }
  known = memory;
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
