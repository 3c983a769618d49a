#include "core/expr/random.h"

#include <boost/random/normal_distribution.hpp>
#include <limits>

namespace hone::expr {
namespace {

// Yields `bits`, and then more words derived from it. The ziggurat method rarely needs a second.
class BitGenerator {
 public:
  using result_type = uint64_t;
  explicit BitGenerator(uint64_t bits) : bits_(bits) {}
  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return std::numeric_limits<uint64_t>::max(); }
  uint64_t operator()() { return count_++ == 0 ? bits_ : RandomBits(bits_, count_); }

 private:
  uint64_t bits_;
  uint64_t count_ = 0;
};

}  // namespace

double Normal(uint64_t bits, double mean, double deviation) {
  BitGenerator generator(bits);
  return mean + deviation * boost::random::normal_distribution<double>()(generator);
}

}  // namespace hone::expr
