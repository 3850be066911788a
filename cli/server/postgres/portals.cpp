#include "server/postgres/portals.h"

namespace freshet::cli::postgres {
namespace {

constexpr size_t kMostStatements = 10'000;
// Each may pin a snapshot.
constexpr size_t kMostPortals = 256;

size_t bytes_of(std::string_view name, const Parsed& statement) {
  // Naming $65535 makes room for all of them.
  constexpr size_t kBytesOfParameter = 64;
  const size_t parameters = freshet_parameter_count(statement.prepared.get());
  return name.empty() ? 0 : name.size() + statement.sql->size() + (parameters * kBytesOfParameter);
}

size_t bytes_of(std::string_view name, const Portal& portal) {
  size_t bytes = name.empty() ? 0 : bytes_of(name, *portal.statement);
  for (const auto& value : portal.values) bytes += value && !name.empty() ? value->size() : 0;
  return bytes;
}

}  // namespace

void Portals::add_statement(std::string_view name, std::shared_ptr<Parsed> statement) {
  if (!name.empty() && statements_.contains(name))
    throw SqlError(kDuplicateStatement, "prepared statement " + excerpt(name) + " already exists");
  const size_t bytes = bytes_of(name, *statement);
  if (bytes != 0 && (statements_.size() >= kMostStatements || statement_bytes_ + bytes > most_bytes_)) {
    throw SqlError(kLimitExceeded,
                   "a connection holds at most " + std::to_string(kMostStatements) +
                       " prepared statements, of " + std::to_string(most_bytes_) + " bytes together",
                   "close or DEALLOCATE some");
  }
  statement_bytes_ += bytes;
  statements_.insert_or_assign(std::string(name), std::move(statement));
}

std::shared_ptr<Parsed> Portals::statement(std::string_view name) const {
  const auto found = statements_.find(name);
  if (found != statements_.end()) return found->second;
  throw SqlError(kInvalidStatementName, "prepared statement " + excerpt(name) + " does not exist");
}

void Portals::close_statement(std::optional<std::string_view> name) {
  if (!name) {
    statements_.clear();
    statement_bytes_ = 0;
  } else if (const auto found = statements_.find(*name); found != statements_.end()) {
    statement_bytes_ -= bytes_of(*name, *found->second);
    statements_.erase(found);
  }
}

void Portals::add_portal(std::string_view name, std::shared_ptr<Portal> portal) {
  if (!name.empty()) {
    if (portals_.contains(name))
      throw SqlError(kDuplicateCursor, "cursor " + excerpt(name) + " already exists");
    size_t bytes = bytes_of(name, *portal);
    for (const auto& [other_name, other] : portals_) bytes += bytes_of(other_name, *other);
    if (portals_.size() >= kMostPortals || bytes > most_bytes_) {
      throw SqlError(kLimitExceeded,
                     "a connection holds at most " + std::to_string(kMostPortals) +
                         " cursors and portals, of " + std::to_string(most_bytes_) + " bytes together",
                     "close some");
    }
  }
  portals_.insert_or_assign(std::string(name), std::move(portal));
}

std::shared_ptr<Portal> Portals::portal(std::string_view name) const {
  const auto found = portals_.find(name);
  if (found != portals_.end()) return found->second;
  throw SqlError(kInvalidCursorName, "cursor " + excerpt(name) + " does not exist");
}

void Portals::close_portal(std::optional<std::string_view> name) {
  if (!name) {
    portals_.clear();
  } else if (const auto found = portals_.find(*name); found != portals_.end()) {
    portals_.erase(found);
  }
}

void Portals::end_transaction(bool has_committed) {
  std::erase_if(portals_, [&](const auto& named) {
    Portal::Life& life = named.second->life;
    if (has_committed && life == Portal::Life::kPastCommit) life = Portal::Life::kConnection;
    return life != Portal::Life::kConnection;
  });
}

}  // namespace freshet::cli::postgres
