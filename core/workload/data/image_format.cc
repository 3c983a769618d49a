#include "core/workload/data/image_format.h"

#include <algorithm>
#include <bit>

#include "core/workload/data/element.h"

namespace hone {
namespace {

// The first of each run of constants in OpenCL's headers, which core/ does not include.
constexpr uint32_t kChannelOrderR = 0x10B0;
constexpr uint32_t kSignedNormalized8 = 0x10D0;
constexpr uint32_t kUnsignedNormalized8 = 0x10D2;
constexpr uint32_t kSigned8 = 0x10D7;
constexpr uint32_t kUnsigned8 = 0x10DA;
constexpr uint32_t kFloat8 = 0x10DC;  // There is none, but the half and the float follow it.
constexpr std::array<uint32_t, 3> kKindsByDimensions = {0x10F4, 0x10F1, 0x10F2};
constexpr uint32_t kKindOnBuffer = 0x10F6;
// How far each of ChannelOrders() comes after CL_R.
constexpr std::array<uint32_t, 8> kOrderDistances = {0, 2, 5, 6, 7, 1, 8, 9};

}  // namespace

const std::vector<std::string>& ChannelOrders() {
  static const auto& orders = *new std::vector<std::string>{"r",    "rg", "rgba",      "bgra",
                                                            "argb", "a",  "intensity", "luminance"};
  return orders;
}

ImageFormat ImageFormatOf(const v1::Buffer& layout) {
  const Element& element = ElementOf(layout.type());
  uint32_t narrowest = element.kind == 'i' ? kSigned8 : kUnsigned8;
  if (layout.image().normalized())
    narrowest = element.kind == 'i' ? kSignedNormalized8 : kUnsignedNormalized8;
  if (element.is_float()) narrowest = kFloat8;
  const size_t order =
      std::ranges::find(ChannelOrders(), layout.image().channels()) - ChannelOrders().begin();
  const int dimensions = layout.shape_size() - (layout.has_record() ? 1 : 0);
  ImageFormat format{
      kChannelOrderR + kOrderDistances.at(order),
      narrowest + std::countr_zero(static_cast<unsigned>(element.size_bytes)),
      layout.image().on_buffer() ? kKindOnBuffer : kKindsByDimensions.at(dimensions - 1),
      {1, 1, 1}};
  for (int d = 0; d < dimensions; ++d) format.extents.at(d) = layout.shape(dimensions - 1 - d);
  return format;
}

}  // namespace hone
