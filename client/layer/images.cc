#include "client/layer/images.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "client/layer/arguments.h"

namespace hone::layer {
namespace {

struct NamedValue {
  cl_uint value;
  std::string_view word;
  bool is_normalized = false;
};

constexpr auto kChannelOrders = std::to_array<NamedValue>({{CL_R, "r"},
                                                           {CL_RG, "rg"},
                                                           {CL_RGBA, "rgba"},
                                                           {CL_BGRA, "bgra"},
                                                           {CL_ARGB, "argb"},
                                                           {CL_A, "a"},
                                                           {CL_INTENSITY, "intensity"},
                                                           {CL_LUMINANCE, "luminance"}});
constexpr auto kChannelTypes = std::to_array<NamedValue>({{CL_SNORM_INT8, "char", true},
                                                          {CL_SNORM_INT16, "short", true},
                                                          {CL_UNORM_INT8, "uchar", true},
                                                          {CL_UNORM_INT16, "ushort", true},
                                                          {CL_SIGNED_INT8, "char"},
                                                          {CL_SIGNED_INT16, "short"},
                                                          {CL_SIGNED_INT32, "int"},
                                                          {CL_UNSIGNED_INT8, "uchar"},
                                                          {CL_UNSIGNED_INT16, "ushort"},
                                                          {CL_UNSIGNED_INT32, "uint"},
                                                          {CL_HALF_FLOAT, "half"},
                                                          {CL_FLOAT, "float"}});
constexpr auto kAddressingModes =
    std::to_array<NamedValue>({{CL_ADDRESS_CLAMP_TO_EDGE, "clamp_to_edge"},
                               {CL_ADDRESS_CLAMP, "clamp"},
                               {CL_ADDRESS_REPEAT, "repeat"},
                               {CL_ADDRESS_MIRRORED_REPEAT, "mirrored_repeat"}});

}  // namespace

void DescribeImage(cl_mem image, ArgumentRecord& record) {
  const auto type = Info<cl_mem_object_type>(driver.clGetMemObjectInfo, image, CL_MEM_TYPE);
  const auto format = Info<cl_image_format>(driver.clGetImageInfo, image, CL_IMAGE_FORMAT);
  const auto* const order =
      std::ranges::find(kChannelOrders, format.image_channel_order, &NamedValue::value);
  const auto* const element =
      std::ranges::find(kChannelTypes, format.image_channel_data_type, &NamedValue::value);
  record.image.is_on_buffer = type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  const bool is_line = type == CL_MEM_OBJECT_IMAGE1D || record.image.is_on_buffer;
  if (!is_line && type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE3D) {
    throw CaptureRefusal{"argument " + record.name + " is a pipe or an array of images"};
  }
  if (order == kChannelOrders.end() || element == kChannelTypes.end()) {
    throw CaptureRefusal{"image " + record.name + " has a packed, depth or sRGB format"};
  }
  std::ranges::copy(order->word, record.image.channels.begin());
  std::ranges::copy(element->word, record.image.element.begin());
  record.image.is_normalized = element->is_normalized;
  record.size_bytes = Info<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  const int dimensions = is_line ? 1 : 2 + static_cast<int>(type == CL_MEM_OBJECT_IMAGE3D);
  constexpr std::array<cl_image_info, 3> kExtents = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT,
                                                     CL_IMAGE_DEPTH};
  for (int d = 0; d < dimensions; ++d) {
    record.size_bytes *= record.image.extents[d] =
        Info<size_t>(driver.clGetImageInfo, image, kExtents[d]);
  }
}

std::string SamplerWords(cl_sampler sampler) {
  const auto query = driver.clGetSamplerInfo;
  const auto* const mode = std::ranges::find(
      kAddressingModes, Info<cl_addressing_mode>(query, sampler, CL_SAMPLER_ADDRESSING_MODE),
      &NamedValue::value);
  std::string words(mode != kAddressingModes.end() ? mode->word : "none");
  if (Info<cl_filter_mode>(query, sampler, CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR)
    words += ", linear";
  if (Info<cl_bool>(query, sampler, CL_SAMPLER_NORMALIZED_COORDS) != CL_FALSE)
    words += ", normalized";
  return words;
}

}  // namespace hone::layer
