#include "daemon/access/tls.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "daemon/home/private_files.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

// The first object of its kind in `pem`, or null. Never asks for a passphrase.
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

absl::StatusOr<ServerTls> ReadServerTls(const std::filesystem::path& certificate,
                                        const std::filesystem::path& key,
                                        const std::filesystem::path& client_ca) {
  ServerTls tls;
  HONE_ASSIGN_OR_RETURN(tls.certificates, ReadSmallText(certificate));
  HONE_ASSIGN_OR_RETURN(tls.key, ReadSmallText(key));
  const auto leaf = ParsePem(tls.certificates, PEM_read_bio_X509, X509_free);
  if (leaf == nullptr) return Invalid(certificate.string(), " holds no PEM certificate");
  if (X509_cmp_current_time(X509_get0_notAfter(leaf.get())) < 0) {
    return Invalid("the certificate in ", certificate.string(), " has expired");
  }
  const auto secret = ParsePem(tls.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (secret == nullptr) {
    return Invalid(key.string(), " holds no PEM private key without a passphrase");
  }
  if (X509_check_private_key(leaf.get(), secret.get()) != 1) {
    return Invalid(key.string(), " is not the key of the first certificate in ",
                   certificate.string());
  }
  if (client_ca.empty()) return tls;
  HONE_ASSIGN_OR_RETURN(tls.client_authorities, ReadSmallText(client_ca));
  if (ParsePem(tls.client_authorities, PEM_read_bio_X509, X509_free) == nullptr) {
    return Invalid(client_ca.string(), " holds no PEM certificate");
  }
  return tls;
}

}  // namespace hone
