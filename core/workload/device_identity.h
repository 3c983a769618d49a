// Tells apart devices that share a name. Results carry over only between devices of one variant.

#ifndef HONE_CORE_WORKLOAD_DEVICE_IDENTITY_H_
#define HONE_CORE_WORKLOAD_DEVICE_IDENTITY_H_

#include <string>

#include "hone/v1/device.pb.h"

namespace hone {

// Returns what can differ between devices of one name, platform and driver: the compute units and a
// work-group's limits. Global memory is left out, since some drivers report only what is free. The
// text is stored, so it must never change.
std::string VariantOf(const v1::Device& device);

// A study's key is its shared key mixed with its device's variant. The shared key is the digest of
// everything else; archives hold it, and version 0.1.0 stored it. Each function undoes the other.
std::string VariantKey(std::string shared_key, const v1::Device& device);
std::string SharedKey(std::string study_key, const v1::Device& device);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DEVICE_IDENTITY_H_
