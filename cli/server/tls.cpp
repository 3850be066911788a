#include "server/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <system_error>

#include "failure.h"

namespace freshet::cli {
namespace {

Failure tls_failure(const std::string& action) {
  const auto code = ERR_get_error();
  const char* reason = ERR_reason_error_string(code);
  const std::string cause = ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
                            : reason != nullptr    ? reason
                                                   : "unknown fault";
  return Failure("cannot " + action + ": " + cause,
                 "--tls-cert and --tls-key name a certificate and its unencrypted key, as PEM files");
}

}  // namespace

TlsContext::TlsContext(const std::string& certificate, const std::string& key)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  if (!context_) throw tls_failure("set up TLS");
  SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
  SSL_CTX_set_options(get(), SSL_OP_NO_RENEGOTIATION);
  // Without this, OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(get(), certificate.c_str()) != 1)
    throw tls_failure("load the certificate '" + certificate + "'");
  if (SSL_CTX_use_PrivateKey_file(get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(get()) != 1)
    throw tls_failure("use the key '" + key + "'");
}

}  // namespace freshet::cli
