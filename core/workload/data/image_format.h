// OpenCL's terms for an image, which Oclgrind and exported headers use too. Needs no driver.

#ifndef HONE_CORE_WORKLOAD_DATA_IMAGE_FORMAT_H_
#define HONE_CORE_WORKLOAD_DATA_IMAGE_FORMAT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "hone/v1/plan.pb.h"

namespace hone {

struct ImageFormat {
  uint32_t channel_order;         // A cl_channel_order.
  uint32_t channel_type;          // A cl_channel_type.
  uint32_t kind;                  // A cl_mem_object_type.
  std::array<size_t, 3> extents;  // The width, height and depth, with 1 for any that it lacks.
};

// The values of v1::Image::channels.
const std::vector<std::string>& ChannelOrders();

// `layout` must have `image`.
ImageFormat ImageFormatOf(const v1::Buffer& layout);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_IMAGE_FORMAT_H_
