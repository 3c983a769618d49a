#ifndef HONE_RUNTIME_OPENCL_DIAGNOSIS_H_
#define HONE_RUNTIME_OPENCL_DIAGNOSIS_H_

#include <vector>

#include "hone/v1/operations.pb.h"

namespace hone::runtime::opencl {

// Whether each registered driver loads, and whether the GPUs' device files can be opened.
std::vector<v1::Diagnosis> DiagnoseDrivers();

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_DIAGNOSIS_H_
