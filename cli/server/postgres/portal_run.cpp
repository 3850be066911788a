#include "server/postgres/portal_run.h"

#include <algorithm>

#include "server/postgres/copy_in.h"

namespace freshet::cli::postgres {
namespace {

std::string tag_for(std::string_view command, uint64_t rows) {
  const std::string count = std::to_string(rows);
  if (command == "SELECT" || command == "SUBSCRIBE") return "SELECT " + count;
  if (command == "INSERT" || command == "PRODUCE") return "INSERT 0 " + count;
  if (command.starts_with("COPY")) return "COPY " + count;
  if (command == "UPDATE" || command == "DELETE" || command == "FETCH" || command == "MOVE")
    return std::string(command) + " " + count;
  return std::string(command == "ROLLBACK TO" ? "ROLLBACK" : command);
}

class PortalRun {
 public:
  PortalRun(Context& context, Portal& portal, const Request& request)
      : context_(context),
        replies_(context.replies),
        portal_(portal),
        statement_(portal.statement->prepared),
        command_(statement_.command()),
        request_(request),
        scope_(std::in_place, context.cancellation) {}
  PortalRun(const PortalRun&) = delete;
  PortalRun& operator=(const PortalRun&) = delete;
  ~PortalRun() { stop_watching(); }

  void run() {
    try {
      const std::optional<std::string> tag = perform();
      if (command_ != "SELECT" && command_ != "INSERT") context_.settings.refresh();
      context_.settings.send_notices();
      tag ? replies_.command_complete(*tag) : replies_.add(Signpost::kPortalSuspended);
    } catch (const Failure& failure) {
      if (failure.status == FRESHET_INTERRUPTED) explain_interruption();
      throw;
    }
  }

 private:
  // How many rows were taken, and whether those were the last.
  struct Taken {
    uint64_t rows = 0;
    bool has_ended = false;
  };

  // Gives the command's tag, or nothing if the portal is suspended.
  std::optional<std::string> perform() {
    context_.block.admit(command_);
    if (std::exchange(portal_.has_run, true)) {
      if (!portal_.rows) throw SqlError(kNotInPrerequisiteState, "the portal has been run already");
      watch();
      return send_rows();
    }
    statement_.bind(portal_.values);
    check_before_writing();
    if (command_ == "COPY FROM STDIN") return copy_in();
    watch();
    if (!context_.block.enter(command_, request_.is_last)) {
      context_.portals.end_transaction(false);
      return without_rows("ROLLBACK");
    }
    if (command_ == "COPY TO STDOUT") return copy_out();
    if (command_ == "DECLARE CURSOR") return declare();
    if (command_ == "FETCH" || command_ == "MOVE") return fetch();
    if (command_ == "DEALLOCATE" || command_ == "CLOSE CURSOR") return close();
    if (command_ == "DISCARD ALL") discard();
    start(portal_);
    context_.block.leave(command_);
    if (writes_rows(command_) && !context_.block.is_open()) ignore_interruptions();
    if (command_ == "COMMIT" || command_ == "ROLLBACK")
      context_.portals.end_transaction(command_ == "COMMIT");
    if (!portal_.rows->columns().empty()) return send_rows();
    portal_.rows.reset();
    return without_rows(tag_for(command_, rows_changed_));
  }

  // What would be too late to refuse once rows have been committed.
  void check_before_writing() const {
    if (command_ == "SELECT") {
      if (context_.block.is_implicit()) statement_.describe();
    } else if (promise() && !promise()->empty() && command_ != "FETCH") {
      keep_promise(statement_.describe().outputs);
    }
  }

  const std::optional<std::vector<Column>>& promise() const {
    return portal_.promised ? portal_.promised : portal_.statement->promised;
  }

  void keep_promise(std::span<const Column> columns) const {
    const bool is_relied_on = request_.heading == Request::Heading::kNever && promise();
    if (is_relied_on && !std::ranges::equal(*promise(), columns, {}, &Column::type, &Column::type))
      throw StaleDescription();
  }

  void watch() {
    Channel& channel = context_.client.channel();
    watch_.emplace(context_.server.watchdog, context_.connection.get(), channel,
                   context_.settings.statement_timeout());
    // A client that is still reading then gets to hear why its rows end.
    channel.set_deadline(watch_->deadline() + std::chrono::seconds(1));
  }

  void stop_watching() {
    watch_.reset();
    context_.client.channel().set_deadline(std::nullopt);
  }

  // For a write that has committed: an error among the rows that it returns would say that it had not. A
  // client that takes them too slowly still meets the channel's deadline.
  void ignore_interruptions() {
    watch_.reset();
    scope_.reset();
  }

  void explain_interruption() const {
    if (context_.cancellation.is_requested()) throw cancelled();
    const Watch::Cause cause = watch_ ? watch_->cause() : Watch::Cause::kNone;
    if (cause == Watch::Cause::kClientGone) throw ClientGone();
    if (cause == Watch::Cause::kShutdown) throw shutting_down();
    if (cause == Watch::Cause::kNone) return;
    const Failure failure = watch_->failure();
    throw SqlError(kQueryCanceled,
                   std::string("canceling statement due to statement timeout: ") + failure.what(),
                   failure.hint);
  }

  void start(Portal& portal) {
    if (freshet_is_subscription(statement_.get()) != 0) {
      portal.rows.emplace(statement_, context_.cancellation.signal(), context_.server.limits.buffer_bytes);
    } else {
      freshet_result* result = nullptr;
      call(freshet_run_hosted, statement_.get(), nullptr, nullptr, &result);
      rows_changed_ = freshet_result_rows_changed(result);
      portal.rows.emplace(Result(result));
    }
    context_.settings.send_notices();
  }

  void head(std::span<const Column> columns, const Formats& formats) const {
    keep_promise(columns);
    if (!columns.empty() && !formats.fits(columns.size())) throw StaleDescription();
    if (request_.heading == Request::Heading::kAlways ||
        (request_.heading == Request::Heading::kIfAny && !columns.empty()))
      send_heading(replies_, columns, formats);
  }

  std::string without_rows(std::string tag) const {
    head({}, {});
    return tag;
  }

  // A subscription waits for its first row, and then only if there is no limit.
  template <class Send>
  Taken take(Portal& source, uint64_t most, const Send& send) {
    if (source.has_gap)
      throw SqlError(kNotInPrerequisiteState, "the cursor cannot go on after an error", "declare it again");
    RowStream& rows = *source.rows;
    if (rows.is_subscription()) stop_watching();
    const Clock::time_point start = Clock::now();
    Taken taken;
    while (taken.rows < most && !taken.has_ended) {
      if (context_.cancellation.is_requested() || (watch_ && watch_->cause() != Watch::Cause::kNone))
        explain_interruption();
      // Clients drop the rows of a statement that fails. Only a wait for the first can end without a loss.
      source.has_gap = true;
      const RowStream::Step step = rows.next(context_.settings);
      source.has_gap = taken.rows != 0 || step == RowStream::Step::kRow;
      taken.has_ended = step == RowStream::Step::kEnd;
      if (step == RowStream::Step::kRow) {
        send();
        ++taken.rows;
        context_.client.flush_if_full();
      } else if (step == RowStream::Step::kNoneYet) {
        if (taken.rows != 0 && most != UINT64_MAX) break;
        await_changes(start);
      }
    }
    source.has_gap = false;
    return taken;
  }

  // Only the connection's own statement_timeout ends a subscription, and not the server's.
  void await_changes(Clock::time_point start) const {
    using std::chrono::milliseconds;
    Client& client = context_.client;
    client.flush();
    milliseconds left(-1);
    if (const auto timeout = context_.settings.statement_timeout()) {
      left = std::chrono::ceil<milliseconds>(start + *timeout - Clock::now());
      if (left.count() <= 0) throw SqlError(kQueryCanceled, "canceling statement due to statement timeout");
    }
    const Signal& wake = context_.cancellation.signal();
    const Channel::Wait wait = client.channel().await(left, &wake);
    if (wait == Channel::Wait::kDraining) throw shutting_down();
    if (wait == Channel::Wait::kInput) client.read_ahead();
    if (wait == Channel::Wait::kWoken) wake.clear();
  }

  std::optional<std::string> send_rows() {
    RowStream& rows = *portal_.rows;
    head(rows.columns(), portal_.formats);
    const Taken taken = take(portal_, request_.most_rows,
                             [&] { replies_.data_row(rows.columns(), portal_.formats, rows.texts()); });
    if (!taken.has_ended) return std::nullopt;
    return tag_for(command_ == "DECLARE CURSOR" ? "SELECT" : command_, taken.rows);
  }

  std::string copy_in() {
    CopyIn copy(context_, statement_);
    head({}, {});
    copy.receive();
    // The upload may have taken too long for its transaction.
    context_.block.admit(command_);
    watch();
    context_.block.enter(command_, request_.is_last);
    return tag_for(command_, copy.store());
  }

  std::string copy_out() {
    Portal source;
    start(source);
    RowStream& rows = *source.rows;
    const CopyOptions options(statement_.options(), rows.columns(), false);
    head({}, {});
    replies_.copy_out(rows.columns(), options);
    const Taken taken =
        take(source, UINT64_MAX, [&] { replies_.copy_row(rows.columns(), options, rows.texts()); });
    replies_.copy_done(options);
    return tag_for(command_, taken.rows);
  }

  std::string declare() {
    const bool is_held = statement_.option("hold").has_value();
    if (!is_held && !context_.block.is_open())
      throw SqlError(kNoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks",
                     "BEGIN first, or declare it WITH HOLD");
    auto cursor = std::make_shared<Portal>();
    cursor->statement = portal_.statement;
    cursor->formats = {{statement_.option("binary").has_value()}};
    cursor->has_run = true;
    if (is_held)
      cursor->life = context_.block.is_open() ? Portal::Life::kPastCommit : Portal::Life::kConnection;
    start(*cursor);
    context_.portals.add_portal(*statement_.option("name"), std::move(cursor));
    return without_rows("DECLARE CURSOR");
  }

  std::string fetch() {
    const std::shared_ptr<Portal> cursor = context_.portals.portal(*statement_.option("name"));
    if (!cursor->rows)
      throw SqlError(kNotInPrerequisiteState, "the portal has not been run, or gives no rows");
    const std::optional<std::string> count = statement_.option("count");
    if (count == "0") throw SqlError(kFeatureNotSupported, "a cursor cannot give its last row again");
    RowStream& rows = *cursor->rows;
    const bool sends = command_ == "FETCH";
    const Formats& formats = request_.heading == Request::Heading::kIfAny ? cursor->formats : portal_.formats;
    head(sends ? rows.columns() : std::span<const Column>(), formats);
    const Taken taken = take(*cursor, count ? std::stoull(*count) : UINT64_MAX, [&] {
      if (sends) replies_.data_row(rows.columns(), formats, rows.texts());
    });
    return tag_for(command_, taken.rows);
  }

  // Unlike the message Close, these fail if there is no such thing.
  std::string close() const {
    const std::optional<std::string> name = statement_.option("name");
    Portals& portals = context_.portals;
    if (command_ == "DEALLOCATE") {
      if (name) portals.statement(*name);
      portals.close_statement(name);
    } else {
      if (name) portals.portal(*name);
      portals.close_portal(name);
    }
    return without_rows(std::string(command_) + (name ? "" : " ALL"));
  }

  void discard() const {
    if (context_.block.is_open())
      throw SqlError(kActiveTransaction, "DISCARD ALL cannot run inside a transaction block");
    context_.portals.close_statement(std::nullopt);
    context_.portals.close_portal(std::nullopt);
  }

  Context& context_;
  Replies& replies_;
  Portal& portal_;
  Prepared& statement_;
  std::string_view command_;
  const Request& request_;
  std::optional<Cancellation::Scope> scope_;
  std::optional<Watch> watch_;
  uint64_t rows_changed_ = 0;
};

}  // namespace

void run_portal(Context& context, const std::shared_ptr<Portal>& portal, const Request& request) {
  if (portal->statement->prepared.get() != nullptr) {
    PortalRun(context, *portal, request).run();
    return;
  }
  if (request.heading == Request::Heading::kAlways) context.replies.add(Signpost::kNoData);
  context.replies.add(Signpost::kEmptyQuery);
}

std::vector<Column> sent_columns(const Context& context, const Prepared& statement,
                                 std::vector<Column> outputs) {
  const std::string_view command = statement.command();
  if (command == "COPY TO STDOUT" || command == "DECLARE CURSOR") return {};
  if (command != "FETCH") return outputs;
  const std::shared_ptr<Portal> cursor = context.portals.portal(*statement.option("name"));
  return cursor->rows ? cursor->rows->columns() : outputs;
}

void send_heading(Replies& replies, std::span<const Column> columns, const Formats& formats) {
  columns.empty() ? replies.add(Signpost::kNoData) : replies.row_description(columns, formats);
}

}  // namespace freshet::cli::postgres
