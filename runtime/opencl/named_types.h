#ifndef HONE_RUNTIME_OPENCL_NAMED_TYPES_H_
#define HONE_RUNTIME_OPENCL_NAMED_TYPES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hone/v1/plan.pb.h"
#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

// The type of a kernel's parameter that is passed by value.
struct ValueType {
  enum class Kind : uint8_t { kInteger = 1, kFloat = 2, kAggregate = 3 };

  Kind kind = Kind::kAggregate;
  int size_bytes = 0;  // Modulo 65,536.
};

// What the typedefs, structs and enums in a plan's kernels' signatures are. A driver reports only
// their names, so the compiler is asked: two empty kernels for each, added to the source, have the
// answer as their required work-group sizes.
class NamedTypes {
 public:
  // `context` and `source` must outlive it. That is the plan's source, as the compiler gets it.
  NamedTypes(const Context& context, const std::string& source, std::string options)
      : context_(context), source_(source), options_(std::move(options)) {}

  // Builds the plan, with those kernels for the names that its signatures seem to use, so that they
  // cost no build of their own. Throws a cl::BuildError that is the plan's alone.
  cl::Program Build(const v1::Plan& plan);

  // After Build(). A name that was not foreseen costs a build. Nothing if the compiler cannot say.
  std::optional<ValueType> Find(const std::string& name);

 private:
  cl::Program BuildAsking(const std::vector<std::string>& names);

  const Context& context_;
  const std::string& source_;
  const std::string options_;
  std::map<std::string, std::optional<ValueType>> known_;
};

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_NAMED_TYPES_H_
