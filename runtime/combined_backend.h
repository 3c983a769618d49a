#ifndef HONE_RUNTIME_COMBINED_BACKEND_H_
#define HONE_RUNTIME_COMBINED_BACKEND_H_

#include <map>
#include <memory>

#include "runtime/backend.h"

namespace hone::runtime {

// Several back ends as one. It lists their devices in the order of their languages' numbers, so a
// new back end changes no index.
std::unique_ptr<Backend> Combine(std::map<v1::Language, std::unique_ptr<Backend>> backends);

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_COMBINED_BACKEND_H_
