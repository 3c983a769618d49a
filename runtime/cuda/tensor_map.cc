#include "runtime/cuda/tensor_map.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/workload/data/element.h"
#include "runtime/cuda/launch_checks.h"

namespace hone::runtime::cuda {
namespace {

constexpr int kFirstWithTensorMaps = 90;
constexpr int kMostDimensions = 5;
constexpr int64_t kLongestBoxSide = 256;
constexpr int64_t kRowAlignmentBytes = 16;
constexpr std::array<int64_t, 4> kSwizzles = {0, 32, 64,
                                              128};  // In the order of CUtensorMapSwizzle.

// As CUtensorMapDataType. Only a reduction depends on more than the size.
int DataTypeOf(v1::ElementType type) {
  switch (type) {
    case v1::ELEMENT_TYPE_SHORT:
    case v1::ELEMENT_TYPE_USHORT:
      return 1;
    case v1::ELEMENT_TYPE_UINT:
      return 2;
    case v1::ELEMENT_TYPE_INT:
      return 3;
    case v1::ELEMENT_TYPE_ULONG:
      return 4;
    case v1::ELEMENT_TYPE_LONG:
      return 5;
    case v1::ELEMENT_TYPE_HALF:
      return 6;
    case v1::ELEMENT_TYPE_FLOAT:
      return 7;
    case v1::ELEMENT_TYPE_DOUBLE:
      return 8;
    case v1::ELEMENT_TYPE_BFLOAT16:
      return 9;
    default:
      return 0;
  }
}

}  // namespace

void CheckTensorMap(const v1::Device& device, const TensorMapArgument& map,
                    const v1::Buffer& buffer) {
  const auto& shape = map.value.shape();
  const auto& box = map.value.box();
  const auto refuse = [&](const auto&... why) {
    RefuseLaunch("the tensor map of ", buffer.name(), ", with the shape [",
                 absl::StrJoin(shape, ", "), "] and the box [", absl::StrJoin(box, ", "), "], ",
                 why...);
  };
  if (device.compute_capability() < kFirstWithTensorMaps)
    refuse("is asked for but the device has no tensor maps");
  if (shape.size() != box.size() || shape.empty() || shape.size() > kMostDimensions)
    refuse("needs as many extents in both, from 1 to ", kMostDimensions);
  const int64_t element_bytes = ElementOf(map.type).size_bytes;
  int64_t size_bytes = element_bytes;
  for (const int64_t extent : shape) {
    if (extent > UINT32_MAX || __builtin_mul_overflow(size_bytes, extent, &size_bytes) ||
        size_bytes > buffer.size_bytes())
      refuse("is larger than the buffer, or than 2^32 elements along a side");
  }
  if (std::ranges::max(box) > kLongestBoxSide)
    refuse("has a side of ", std::ranges::max(box), " but the device allows ", kLongestBoxSide);
  if (shape.size() > 1 && *shape.rbegin() * element_bytes % kRowAlignmentBytes != 0) {
    refuse("has rows of ", *shape.rbegin() * element_bytes, " bytes, which must be a multiple of ",
           kRowAlignmentBytes, "; add a constraint on that size");
  }
  const int64_t box_row_bytes = *box.rbegin() * element_bytes;
  const int64_t swizzle = map.value.swizzle_bytes();
  if (box_row_bytes % kRowAlignmentBytes != 0)
    refuse("has a box with rows of ", box_row_bytes, " bytes, which must be a multiple of ",
           kRowAlignmentBytes);
  if (std::ranges::count(kSwizzles, swizzle) == 0)
    refuse("has a swizzle of ", swizzle, ", which must be one of ", absl::StrJoin(kSwizzles, ", "));
  if (swizzle > 0 && box_row_bytes > swizzle)
    refuse("has a box with rows of ", box_row_bytes, " bytes, which is more than its swizzle of ",
           swizzle);
}

void EncodeTensorMap(const TensorMapArgument& map, Address start, EncodedTensorMap& encoded) {
  constexpr int kNotInterleaved = 0, kFetches256Bytes = 3, kFillsWithZeros = 0;
  // The driver lists the extents from the one that varies fastest.
  std::array<uint64_t, kMostDimensions> extents{}, strides{};
  std::array<uint32_t, kMostDimensions> box{}, steps{};
  const int rank = std::min(map.value.shape_size(), kMostDimensions);
  std::copy_n(map.value.shape().rbegin(), rank, extents.begin());
  std::copy_n(map.value.box().rbegin(), std::min(rank, map.value.box_size()), box.begin());
  steps.fill(1);
  uint64_t stride = ElementOf(map.type).size_bytes;
  for (int d = 0; d + 1 < rank; ++d) strides[d] = stride *= extents[d];
  const auto swizzle =
      static_cast<int>(std::ranges::find(kSwizzles, map.value.swizzle_bytes()) - kSwizzles.begin());
  HONE_CUDA(cuTensorMapEncodeTiled, &encoded, DataTypeOf(map.type), rank, start, extents.data(),
            strides.data(), box.data(), steps.data(), kNotInterleaved, swizzle, kFetches256Bytes,
            kFillsWithZeros);
}

}  // namespace hone::runtime::cuda
