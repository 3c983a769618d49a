// What tells devices apart. Results carry over only between devices that are alike in all of it.

#ifndef HONE_CORE_WORKLOAD_DEVICE_IDENTITY_H_
#define HONE_CORE_WORKLOAD_DEVICE_IDENTITY_H_

#include <string>

#include "hone/v1/device.pb.h"

namespace hone {

// What differs between devices of one name, platform and driver: the compute units and a
// work-group's limits. Memory sizes are left out, since some drivers report what is free. It is
// stored, so it must never change.
std::string VariantOf(const v1::Device& device);

// A study's key is the digest of all but its device's variant, mixed with that variant. The digest
// alone is the key that all variants share, which archives hold and which version 0.1.0 used.
// Each function undoes the other.
std::string VariantKey(std::string shared_key, const v1::Device& device);
std::string SharedKey(std::string study_key, const v1::Device& device);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DEVICE_IDENTITY_H_
