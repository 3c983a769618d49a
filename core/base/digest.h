#ifndef HONE_CORE_BASE_DIGEST_H_
#define HONE_CORE_BASE_DIGEST_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace hone {

// Returns a 128-bit hash in hexadecimal. Digests are stored, so their inputs must never change.
std::string Digest(absl::string_view bytes);

// Computes the digest of several fields. Each field's length is hashed too, so "ab", "c" differs
// from "a", "bc".
class Digester {
 public:
  template <typename... Fields>
  Digester& Add(const Fields&... fields) {
    (Append(absl::StrCat(fields)), ...);
    return *this;
  }
  std::string Finish() const { return Digest(joined_); }

 private:
  void Append(const std::string& field) { absl::StrAppend(&joined_, field.size(), ":", field); }
  std::string joined_;
};

}  // namespace hone

#endif  // HONE_CORE_BASE_DIGEST_H_
