#include "core/base/pem.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "absl/time/clock.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {
namespace {

// Returns the first object in `pem` that `parse` accepts, or null. Never asks for a passphrase.
template <typename T>
auto ParsePem(const std::string& pem, T* (*parse)(BIO*, T**, pem_password_cb*, void*),
              void (*release)(T*)) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  pem_password_cb* const no_passphrase = [](char*, int, int, void*) { return -1; };
  return std::unique_ptr<T, void (*)(T*)>(parse(input.get(), nullptr, no_passphrase, nullptr),
                                          release);
}

}  // namespace

absl::StatusOr<KeyPair> ReadKeyPair(const std::filesystem::path& certificate,
                                    const std::filesystem::path& key) {
  KeyPair pair;
  HONE_ASSIGN_OR_RETURN(pair.certificates, ReadTextFile(certificate));
  HONE_ASSIGN_OR_RETURN(pair.key, ReadTextFile(key));
  const auto leaf = ParsePem(pair.certificates, PEM_read_bio_X509, X509_free);
  std::tm end{};
  if (leaf == nullptr || ASN1_TIME_to_tm(X509_get0_notAfter(leaf.get()), &end) != 1) {
    return Invalid(certificate.string(), " holds no PEM certificate");
  }
  pair.expiry = absl::FromTM(end, absl::UTCTimeZone());
  if (pair.expiry < absl::Now()) {
    return Invalid("the certificate in ", certificate.string(), " has expired");
  }
  const auto secret = ParsePem(pair.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (secret == nullptr) {
    return Invalid(key.string(), " holds no PEM private key without a passphrase");
  }
  if (X509_check_private_key(leaf.get(), secret.get()) != 1) {
    return Invalid(key.string(), " is not the key of the first certificate in ",
                   certificate.string());
  }
  return pair;
}

absl::StatusOr<std::string> ReadAuthorities(const std::filesystem::path& path) {
  if (path.empty()) return "";
  HONE_ASSIGN_OR_RETURN(std::string text, ReadTextFile(path));
  if (ParsePem(text, PEM_read_bio_X509, X509_free) == nullptr) {
    return Invalid(path.string(), " holds no PEM certificate");
  }
  return text;
}

}  // namespace hone
