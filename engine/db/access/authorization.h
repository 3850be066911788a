// Which permissions each kind of work needs. What a query reads is checked as it is bound, in
// plan/queries/read_access.h. All is under either of the database's locks, and fails with kDenied.
#pragma once

#include "db/execution.h"

namespace freshet {

// Comes before the statement runs. A relation that is missing is left for that to report.
Status authorize(Execution& run, const ast::Statement::Node& statement);

// The same for a statement that creates nothing. It takes the lock that it needs, so a relation may be
// created right after it: a statement that acts on one by its name calls authorize() too, under its own lock.
Status authorize_reader(Execution& run, const ast::Statement::Node& statement);

// For the writer. Also names whoever is to own what its work creates.
Status authorize_creation(Session& session, Permission permission,
                          const std::optional<ast::Name>& owner = std::nullopt);

// A topic's records are the rows of each stream and table on it, so this is needed on all of them.
Status authorize_topic(const Catalog& catalog, const Access& access, Permission permission,
                       std::string_view topic);

}  // namespace freshet
