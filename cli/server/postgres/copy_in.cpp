#include "server/postgres/copy_in.h"

#include <algorithm>

#include "server/postgres/wire/copy_decoder.h"

namespace freshet::cli::postgres {
namespace {

struct Feeding {
  // No exception may pass through the engine.
  static int read_row(void* context, const char** texts, size_t* lengths, size_t count) {
    Feeding& self = *static_cast<Feeding*>(context);
    try {
      const std::span<const CopyDecoder::Field> fields = self.decoder.next();
      if (fields.empty()) return 0;
      if (fields.size() != count)
        throw SqlError(kBadCopyFormat, "the table's columns changed during the COPY");
      for (size_t i = 0; i < count; ++i) {
        texts[i] = fields[i].is_null ? nullptr : fields[i].text.data();
        lengths[i] = fields[i].text.size();
      }
      return 1;
    } catch (const std::exception&) {
      self.failure = std::current_exception();
      return -1;
    }
  }

  CopyDecoder decoder;
  std::exception_ptr failure;
};

}  // namespace

CopyIn::CopyIn(Context& context, const Prepared& statement)
    : context_(context),
      statement_(statement),
      columns_(statement.describe().inputs),
      options_(statement.options(), columns_, true),
      spool_(context.server.limits.copy_bytes) {}

void CopyIn::receive() {
  Client& client = context_.client;
  client.replies().copy_in(columns_, options_);
  client.flush();
  while (!context_.cancellation.is_requested()) {
    // A server that is draining lets an upload go on for as long as it waits for anybody.
    const Channel::Wait wait = client.await(context_.idle_limit(), &context_.cancellation.signal());
    if (wait == Channel::Wait::kTimeout)
      throw FatalError(kIdleInTransactionTimeout,
                       "terminating connection: the data of a COPY has stopped coming");
    if (wait == Channel::Wait::kWoken) {
      context_.cancellation.signal().clear();
      continue;
    }
    const Frame frame = client.read();
    const Message message = decode_message(frame.type, frame.body);
    if (const auto* data = std::get_if<CopyData>(&message)) {
      spool_.append(data->bytes);
    } else if (std::holds_alternative<CopyDone>(message)) {
      return;
    } else if (const auto* fail = std::get_if<CopyFail>(&message)) {
      throw SqlError(kQueryCanceled, "COPY from stdin failed: " + excerpt(fail->reason));
    } else if (std::holds_alternative<Terminate>(message)) {
      throw ClientGone();
    } else if (!std::holds_alternative<Sync>(message) && !std::holds_alternative<Flush>(message)) {
      throw FatalError(kProtocolViolation,
                       "unexpected message " + excerpt({&frame.type, 1}) + " during a COPY");
    }
  }
  throw cancelled();
}

uint64_t CopyIn::store() {
  if (!std::ranges::equal(statement_.describe().inputs, columns_, {}, &Column::name, &Column::name))
    throw SqlError(kBadCopyFormat, "the table's columns changed during the COPY");
  Feeding feeding{
      {options_, columns_, context_.server.limits.request_bytes, [this] { return spool_.next(); }}};
  freshet_result* result = nullptr;
  try {
    call(freshet_run_hosted, statement_.get(), Feeding::read_row, &feeding, &result);
  } catch (const Failure&) {
    if (feeding.failure) std::rethrow_exception(feeding.failure);
    throw;
  }
  return freshet_result_rows_changed(Result(result).get());
}

}  // namespace freshet::cli::postgres
