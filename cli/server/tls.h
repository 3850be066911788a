// The server's certificate, which every protocol uses.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

namespace freshet::cli {

class TlsContext {
 public:
  // Both are PEM files; the first may hold a chain. Throws Failure.
  TlsContext(const std::string& certificate, const std::string& key);

  SSL_CTX* get() const { return context_.get(); }

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
};

}  // namespace freshet::cli
