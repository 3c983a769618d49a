#include "core/workload/device_identity.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/base/digest.h"

namespace hone {

std::string VariantOf(const v1::Device& device) {
  return absl::StrCat(device.compute_units(), " ", device.max_work_group_size(), " ",
                      device.local_memory_bytes());
}

// Takes the exclusive or, digit by digit. Other characters stay: an archive's key may be any text.
std::string VariantKey(std::string shared_key, const v1::Device& device) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::string variant = Digest(VariantOf(device));
  for (size_t k = 0; k < std::min(shared_key.size(), variant.size()); ++k) {
    const size_t digit = kDigits.find(shared_key[k]);
    if (digit != std::string_view::npos) shared_key[k] = kDigits[digit ^ kDigits.find(variant[k])];
  }
  return shared_key;
}

std::string SharedKey(std::string study_key, const v1::Device& device) {
  return VariantKey(std::move(study_key), device);
}

}  // namespace hone
