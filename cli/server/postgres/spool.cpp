#include "server/postgres/spool.h"

#include <fcntl.h>

#include <cstdlib>

#include "server/postgres/wire/error.h"

namespace freshet::cli::postgres {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;

[[noreturn]] void refuse_spool(const std::string& action) {
  throw SqlError(kIoError, system_failure(action + " a temporary file for COPY").what(),
                 "the server's TMPDIR says where it goes");
}

Descriptor open_unnamed_file() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder != nullptr && *folder != '\0' ? folder : "/tmp") + "/freshet-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0 || unlink(path.c_str()) != 0) refuse_spool("create");
  return file;
}

}  // namespace

void Spool::append(std::string_view bytes) {
  if (written_ + tail_.size() + bytes.size() > most_bytes_) {
    throw SqlError(kLimitExceeded,
                   "the data of a COPY is over the limit of " + std::to_string(most_bytes_) + " bytes",
                   "send it in parts; the server's --max-copy-size sets the limit");
  }
  tail_ += bytes;
  if (tail_.size() >= kPieceBytes) spill();
}

void Spool::spill() {
  if (!file_) file_.emplace(open_unnamed_file());
  for (std::string_view rest = tail_; !rest.empty();) {
    const ssize_t count = write(file_->get(), rest.data(), rest.size());
    if (count <= 0) refuse_spool("write");
    rest.remove_prefix(static_cast<size_t>(count));
  }
  written_ += tail_.size();
  tail_.clear();
}

std::string_view Spool::next() {
  if (read_ == written_) return piece_ = std::exchange(tail_, {});
  piece_.resize(kPieceBytes);
  const ssize_t count = pread(file_->get(), piece_.data(), piece_.size(), static_cast<off_t>(read_));
  if (count <= 0) refuse_spool("read");
  read_ += static_cast<uint64_t>(count);
  return {piece_.data(), static_cast<size_t>(count)};
}

}  // namespace freshet::cli::postgres
