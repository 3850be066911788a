#include "server/http/message.h"

#include <httplib.h>

namespace freshet::cli {

std::string decode_url(std::string_view text, bool is_form) {
  return httplib::detail::decode_url(std::string(text), is_form);
}

std::string encode_url(std::string_view text) {
  return httplib::detail::encode_query_param(std::string(text));
}

}  // namespace freshet::cli
