#include "server/postgres/conversation.h"

#include "server/postgres/portal_run.h"

namespace freshet::cli::postgres {
namespace {

// For a client that is in the middle of something when the server begins to drain.
constexpr std::chrono::seconds kPatienceInDrain{1};

class Conversation {
 public:
  explicit Conversation(Context& context)
      : context_(context), client_(context.client), replies_(context.replies), portals_(context.portals) {}

  void run() {
    replies_.backend_key(context_.cancellation.key());
    become_ready();
    for (Frame frame = next_frame(); frame.type != 'X'; frame = next_frame()) {
      if (skips_to_sync_ && frame.type != 'S') continue;
      attempt([&] {
        std::visit([this](const auto& message) { this->answer(message); },
                   decode_message(frame.type, frame.body));
      });
      if (frame.type == 'Q' || frame.type == 'S' || frame.type == 'F') {
        end_batch();
      } else if (frame.type == 'P' || frame.type == 'B' || frame.type == 'E') {
        is_in_batch_ = true;
      }
      client_.flush_if_full();
    }
  }

 private:
  Frame next_frame() {
    const bool holds_something = context_.block.is_open() || portals_.has_portals();
    const Channel::Wait wait =
        client_.await(holds_something ? context_.idle_limit() : std::chrono::milliseconds(-1));
    if (wait == Channel::Wait::kTimeout) {
      throw FatalError(kIdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout",
                       "end transactions and close cursors sooner; the server's --idle-transaction-timeout "
                       "sets the limit");
    }
    if (wait != Channel::Wait::kDraining) return client_.read();
    // One that has said goodbye already would be surprised by an error.
    const bool is_busy = context_.block.is_open() || is_in_batch_;
    client_.channel().set_deadline(Clock::now() + (is_busy ? kPatienceInDrain : std::chrono::seconds(0)));
    try {
      Frame frame = client_.read();
      client_.channel().set_deadline(std::nullopt);
      if (is_busy || frame.type == 'X') return frame;
    } catch (const ClientGone&) {
      throw shutting_down();
    }
    throw shutting_down();
  }

  void attempt(const auto& work) {
    try {
      work();
    } catch (const FatalError&) {
      throw;
    } catch (Failure& failure) {
      if (failure.offset) *failure.offset += offset_;
      context_.block.fail();
      context_.settings.send_notices();
      replies_.error(failure, false, sql_ ? std::string_view(*sql_) : "");
      context_.settings.refresh();
      client_.flush();
      skips_to_sync_ = true;
    }
    sql_.reset();
  }

  void end_batch() {
    attempt([this] { context_.block.commit_implicit(); });
    context_.settings.send_notices();
    if (!context_.block.is_open()) portals_.end_transaction(false);
    become_ready();
  }

  void become_ready() {
    skips_to_sync_ = is_in_batch_ = false;
    replies_.ready_for_query(context_.block.status());
    client_.flush();
  }

  // Says where the positions of errors are, from now on. Those of a FETCH would be in its cursor's text.
  void attend_to(const Parsed& statement) {
    sql_ = statement.prepared.command() == "FETCH" ? nullptr : statement.sql;
    offset_ = statement.offset;
  }

  // The first statement of `sql` from the offset on, which moves past it. It is empty if there is none.
  std::shared_ptr<Parsed> parse_next(const std::shared_ptr<const std::string>& sql, size_t& offset) {
    sql_ = sql;
    offset_ = offset;
    freshet_statement* handle = nullptr;
    size_t consumed = 0;
    call(freshet_prepare, context_.connection.get(), &(*sql)[offset], sql->size() - offset, &handle,
         &consumed);
    offset += consumed;
    return std::make_shared<Parsed>(Parsed{Prepared(Statement(handle)), sql, offset_});
  }

  // Nothing runs unless all of it parses. Later statements are parsed twice, as their trees would take far
  // more memory than their text.
  void answer(const Query& query) {
    portals_.close_statement("");
    portals_.close_portal("");
    const auto sql = std::make_shared<const std::string>(query.sql);
    size_t offset = 0;
    std::shared_ptr<Parsed> statement = parse_next(sql, offset);
    size_t more = 0;
    for (size_t ahead = offset; ahead < sql->size();)
      more += parse_next(sql, ahead)->prepared.get() != nullptr ? 1 : 0;
    while (true) {
      const auto portal = std::make_shared<Portal>();
      portal->statement = std::move(statement);
      attend_to(*portal->statement);
      run_portal(context_, portal, {.heading = Request::Heading::kIfAny, .is_last = more == 0});
      if (more-- == 0) return;
      client_.flush_if_full();
      statement = parse_next(sql, offset);
    }
  }

  void answer(const Parse& parse) {
    if (parse.name.empty()) portals_.close_statement("");
    sql_ = std::make_shared<const std::string>(parse.sql);
    offset_ = 0;
    freshet_statement* handle = nullptr;
    call(freshet_prepare, context_.connection.get(), sql_->data(), sql_->size(), &handle, nullptr);
    auto statement = std::make_shared<Parsed>(Parsed{Prepared(Statement(handle), parse.types), sql_});
    context_.block.admit(statement->prepared.command());
    portals_.add_statement(parse.name, std::move(statement));
    replies_.add(Signpost::kParseComplete);
  }

  void answer(const Bind& bind) {
    auto portal = std::make_shared<Portal>();
    portal->statement = portals_.statement(bind.statement);
    Parsed& statement = *portal->statement;
    attend_to(statement);
    context_.block.admit(statement.prepared.command());
    portal->values = statement.prepared.decode(bind);
    portal->formats = bind.result_formats;
    if (portal->formats.flags.size() > 1)
      check_formats(portal->formats, statement.promised ? *statement.promised : columns_of(*portal));
    portals_.add_portal(bind.portal, std::move(portal));
    replies_.add(Signpost::kBindComplete);
  }

  static void check_formats(const Formats& formats, std::span<const Column> columns) {
    if (columns.empty() || formats.fits(columns.size())) return;
    throw SqlError(kProtocolViolation, "bind message has " + std::to_string(formats.flags.size()) +
                                           " result formats but query has " + std::to_string(columns.size()) +
                                           " columns");
  }

  std::vector<Column> columns_of(Portal& portal) const {
    if (portal.rows) return portal.rows->columns();
    Prepared& statement = portal.statement->prepared;
    statement.bind(portal.values);
    return sent_columns(context_, statement, statement.describe().outputs);
  }

  void answer(const Describe& describe) {
    if (describe.is_portal) {
      describe_portal(describe.name);
      return;
    }
    const std::shared_ptr<Parsed> statement = portals_.statement(describe.name);
    attend_to(*statement);
    Prepared::Description description = statement->prepared.describe();
    statement->promised = sent_columns(context_, statement->prepared, std::move(description.outputs));
    replies_.parameter_description(statement->prepared.settle_types(description.inputs));
    send_heading(replies_, *statement->promised, {});
  }

  void describe_portal(std::string_view name) {
    const std::shared_ptr<Portal> portal = portals_.portal(name);
    // Most often it is run next, which gives its columns for nothing.
    if (const Frame* next = client_.peek();
        next != nullptr && next->type == 'E' && next->body.starts_with(std::string(name) + '\0')) {
      const Frame frame = client_.read();
      execute(std::get<Execute>(decode_message(frame.type, frame.body)), Request::Heading::kAlways);
      return;
    }
    attend_to(*portal->statement);
    portal->promised = columns_of(*portal);
    if (!portal->promised->empty() && !portal->formats.fits(portal->promised->size()))
      throw StaleDescription();
    send_heading(replies_, *portal->promised, portal->formats);
  }

  void answer(const Execute& message) { execute(message, Request::Heading::kNever); }

  void execute(const Execute& message, Request::Heading heading) {
    const std::shared_ptr<Portal> portal = portals_.portal(message.portal);
    attend_to(*portal->statement);
    const Frame* next = client_.peek();
    run_portal(context_, portal, {heading, message.most_rows, next != nullptr && next->type == 'S'});
  }

  void answer(const Close& close) {
    close.is_portal ? portals_.close_portal(close.name) : portals_.close_statement(close.name);
    replies_.add(Signpost::kCloseComplete);
  }

  void answer(const Flush& /*message*/) { client_.flush(); }

  static void answer(const FunctionCall& /*message*/) {
    throw SqlError(kFeatureNotSupported, "the function call protocol is not supported");
  }

  // The loop sees to Sync and Terminate. The messages of COPY are left over from one that has failed.
  static void answer(const auto& /*message*/) {}

  Context& context_;
  Client& client_;
  Replies& replies_;
  Portals& portals_;
  bool is_in_batch_ = false;
  bool skips_to_sync_ = false;
  std::shared_ptr<const std::string> sql_;
  size_t offset_ = 0;
};

}  // namespace

void converse(Context& context) { Conversation(context).run(); }

}  // namespace freshet::cli::postgres
