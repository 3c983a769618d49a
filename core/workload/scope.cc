#include "core/workload/scope.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/status.h"
#include "core/expr/numbers.h"

namespace hone {
namespace {

constexpr std::array kDeviceNames = {"device.vendor",
                                     "device.type",
                                     "device.extensions",
                                     "device.compute_units",
                                     "device.max_work_group_size",
                                     "device.local_mem_size",
                                     "device.compute_capability"};

}  // namespace

std::vector<std::string> SizeNames(const Sizes& sizes) {
  std::vector<std::string> names;
  for (const auto& [name, value] : sizes) names.push_back(name);
  return names;
}

std::vector<std::string> FixedNames(const Sizes& sizes) {
  std::vector<std::string> names(kDeviceNames.begin(), kDeviceNames.end());
  for (const auto& [name, value] : sizes) names.push_back(name);
  return names;
}

expr::List FixedValues(const Sizes& sizes, const v1::Device& device) {
  using expr::Value;
  expr::List values = {Value(device.vendor()),
                       Value(DeviceTypeName(device.type())),
                       Value(expr::List(device.extensions().begin(), device.extensions().end())),
                       Value(device.compute_units()),
                       Value(device.max_work_group_size()),
                       Value(device.local_memory_bytes()),
                       Value(device.compute_capability())};
  for (const auto& [name, value] : sizes) values.emplace_back(value);
  return values;
}

bool UsesDevice(const expr::Expression& expression) {
  const std::vector<int> slots = expression.Slots();
  return !slots.empty() && slots.front() < std::ssize(kDeviceNames);
}

int SlotOf(const Sizes& sizes, const std::string& name) {
  return static_cast<int>(std::ssize(kDeviceNames) +
                          std::distance(sizes.begin(), sizes.find(name)));
}

bool UsesSlot(const expr::Expression& expression, int slot) {
  return std::ranges::binary_search(expression.Slots(), slot);
}

const char* DeviceTypeName(v1::DeviceType type) {
  if (type == v1::DEVICE_TYPE_GPU) return "gpu";
  return type == v1::DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

absl::StatusOr<expr::Value> Formula::Evaluate(const expr::List& slots) const {
  absl::StatusOr<expr::Value> value = expression.Evaluate(slots);
  if (!value.ok()) return Error("fails: ", value.status().message());
  return value;
}

absl::StatusOr<double> Formula::Amount(const expr::List& slots) const {
  HONE_ASSIGN_OR_RETURN(const expr::Value value, Evaluate(slots));
  if (!value.is_number()) return Error("is ", value.KindName(), ", not a number");
  if (!std::isfinite(value.as_double()) || value.as_double() < 0) {
    return Error("is ", value.Text(), " but must be finite and not negative");
  }
  return value.as_double();
}

absl::StatusOr<int64_t> Formula::Count(const expr::List& slots, int64_t least) const {
  HONE_ASSIGN_OR_RETURN(const expr::Value value, Evaluate(slots));
  if (!value.is_number()) return Error("is ", value.KindName(), ", not a number");
  int64_t count = value.is_int() ? value.as_int() : 0;
  if (value.is_float()) {
    if (!expr::Truncate(value.as_double(), count)) return Error("overflows 64 bits");
    if (static_cast<double>(count) != value.as_double()) {
      return Error("is ", value.Text(), ", not a whole number; // and ceil_div round");
    }
  }
  if (count < least) return Error("is ", count, " but must be at least ", least);
  return count;
}

}  // namespace hone
