// Describes a program's images and samplers in a manifest's words. Throws CaptureRefusal.

#ifndef HONE_CLIENT_LAYER_IMAGES_H_
#define HONE_CLIENT_LAYER_IMAGES_H_

#include <string>

#include "client/layer/driver.h"
#include "client/layer/records.h"

namespace hone::layer {

// Sets the record's image, and its size without any padding of rows.
void DescribeImage(cl_mem image, ArgumentRecord& record);

// Returns text such as "clamp_to_edge, linear, normalized".
std::string SamplerWords(cl_sampler sampler);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_IMAGES_H_
