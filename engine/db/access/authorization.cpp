#include "db/access/authorization.h"

#include "db/views/dependents.h"

namespace freshet {
namespace {

using enum Permission;

Permission permission_to_drop(const Relation& relation) {
  constexpr std::array kByKind{kDropTable, kDropView, kDropLiveView, kDropMaterializedView};
  return relation.stream ? kDropTable : kByKind[static_cast<size_t>(relation.kind)];
}

Permission permission_to_alter(ast::AlterTable::Action action) {
  using Action = ast::AlterTable::Action;
  switch (action) {
    case Action::kAddColumn: return kAddColumn;
    case Action::kDropColumn: return kDropColumn;
    case Action::kRenameColumn: return kRenameColumn;
    case Action::kRename: return kRenameTable;
    case Action::kDropPartitionList:
    case Action::kDropPartitionWhere:
    case Action::kDropPartition: return kDropPartition;
    case Action::kEnableDedup: return kDedupEnable;
    case Action::kDisableDedup: return kDedupDisable;
    case Action::kAddKey: return kAddIndex;
    case Action::kDropKey: return kDropIndex;
    case Action::kSetTtl:
    case Action::kModifyTtl:
    case Action::kTuneColumn:
    case Action::kSetOptions: break;
  }
  return kSetTableParam;
}

Permission permission_to_alter(ast::AlterView::Action action) {
  using Action = ast::AlterView::Action;
  if (action == Action::kSetOptions) return kAlterView;
  return action == Action::kRefresh || action == Action::kRebuild ? kRefreshMaterializedView : kResumeWal;
}

// There is no overload for any statement at all, so that a new kind cannot go unchecked.
class Authorizer {
 public:
  explicit Authorizer(Execution& run)
      : run_(run), access_(run.session.access()), catalog_(run.database.catalog()) {}

  // These need only what they read, or check for themselves.
  Status operator()(const ast::Query& /*node*/) const { return {}; }
  Status operator()(const ast::Subscribe& /*node*/) const { return {}; }
  Status operator()(const ast::CallProcedure& /*node*/) const { return {}; }
  Status operator()(const ast::ShowTables& /*node*/) const { return {}; }
  Status operator()(const ast::ChangeAccount& /*node*/) const { return {}; }
  Status operator()(const ast::ChangeGrants& /*node*/) const { return {}; }
  Status operator()(const ast::ShowAccess& /*node*/) const { return {}; }
  Status operator()(const ast::DropIndex& /*node*/) const { return {}; }
  Status operator()(const ast::PrintTopic& /*node*/) const { return {}; }
  Status operator()(const ast::Produce& /*node*/) const { return {}; }
  Status operator()(const ast::Set& /*node*/) const { return {}; }

  // Anybody may run these.
  Status operator()(const ast::Transaction& /*node*/) const { return {}; }
  Status operator()(const ast::ShowSetting& /*node*/) const { return {}; }
  Status operator()(const ast::CreateExtension& /*node*/) const { return {}; }
  Status operator()(const ast::Needless& /*node*/) const { return {}; }

  Status operator()(const ast::Checkpoint& /*node*/) const { return access_.check(kSystemAdmin); }
  Status operator()(const ast::CopyTo& /*node*/) const { return access_.check(kSystemAdmin); }
  Status operator()(const ast::CopyFrom& node) const {
    if (!node.from_host) TRY(access_.check(kSystemAdmin));
    return on_columns(kInsert, node.table, node.columns);
  }

  Status operator()(const ast::Insert& node) const {
    TRY(on_columns(kInsert, node.table, node.columns));
    if (!node.on_conflict || node.on_conflict->action == ast::OnConflict::Action::kNothing) return {};
    if (node.on_conflict->action == ast::OnConflict::Action::kReplace) return on_rows(kUpdate, node.table);
    return on_assigned(node.table, node.on_conflict->assignments);
  }
  Status operator()(const ast::Update& node) const { return on_assigned(node.table, node.assignments); }
  Status operator()(const ast::Delete& node) const { return on_rows(kDelete, node.table); }
  Status operator()(const ast::Truncate& node) const { return on_rows(kTruncateTable, node.table); }
  Status operator()(const ast::Optimize& node) const {
    if (node.cleanup || node.deduplicate) TRY(on_rows(kDelete, node.table));
    return on_rows(kVacuumTable, node.table);
  }

  Status operator()(const ast::Explain& node) const {
    const ast::Statement::Node& inner = node.statement->node;
    const bool writes = std::holds_alternative<ast::Insert>(inner) ||
                        std::holds_alternative<ast::Update>(inner) ||
                        std::holds_alternative<ast::Delete>(inner);
    return writes ? std::visit(*this, inner) : Status();
  }
  Status operator()(const ast::CheckView& node) const { return on(kSelect, node.name); }
  Status operator()(const ast::ShowCreate& node) const { return on(kSelect, node.name); }
  Status operator()(const ast::Describe& node) const { return node.query ? Status() : on_sight(node.name); }

  Status operator()(const ast::CreateTable& node) const {
    TRY(authorize_creation(run_.session, kCreateTable, node.owner));
    return node.like ? on(kSelect, *node.like) : Status();
  }
  Status operator()(const ast::CreateLiveView& node) const { return define(kCreateLiveView, node, false); }
  Status operator()(const ast::CreateView& node) const {
    return define(node.materialized ? kCreateMaterializedView : kCreateView, node, node.or_replace);
  }
  Status operator()(const ast::CreateStream& node) const {
    return node.inserts ? on_columns(kInsert, node.name, node.inserted_columns)
                        : define(kCreateTable, node, node.or_replace);
  }
  // Its readers see the whole of the table that it writes to.
  Status operator()(const ast::CreateTableView& node) const {
    TRY(define(kCreateMaterializedView, node, node.or_replace));
    if (!node.to) return {};
    TRY(on_rows(kSelect, *node.to));
    if (node.refresh && !node.refresh->append) TRY(on_rows(kDelete, *node.to));
    return on_rows(kInsert, *node.to);
  }

  Status operator()(const ast::Drop& node) const {
    // A view's next version may read more than this one.
    if (node.cascade) run_.database.finish_replacement();
    for (const ast::QualifiedName& name : node.names) {
      const std::shared_ptr<Relation> relation = find(name);
      if (!relation) continue;
      std::vector<std::shared_ptr<Relation>> dropped{relation};
      if (node.cascade)
        std::ranges::move(dependents_of(run_.database, *relation), std::back_inserter(dropped));
      for (const auto& each : dropped)
        TRY(located(access_.check(permission_to_drop(*each), *each), name.span));
    }
    return {};
  }

  Status operator()(const ast::AlterTable& node) const {
    TRY(on_rows(permission_to_alter(node.action), node.table));
    return reveals_rows(node) ? on_rows(kSelect, node.table) : Status();
  }
  Status operator()(const ast::CreateIndex& node) const {
    TRY(on_rows(kAddIndex, node.table));
    return node.unique ? on_rows(kSelect, node.table) : Status();
  }
  Status operator()(const ast::AlterView& node) const {
    return on(permission_to_alter(node.action), node.name);
  }
  Status operator()(const ast::ModifyView& node) const {
    run_.binding.defines_view = true;
    TRY(on(kAlterView, node.name));
    return node.query ? on_rows(kInsert, node.name) : Status();
  }

  Status operator()(const ast::System& node) const {
    using Action = ast::System::Action;
    if (node.action == Action::kFlushLogs) return {};
    if (!node.view) return access_.check(kSystemAdmin);
    if (node.action == Action::kWait) return on_sight(*node.view);
    return on(node.action == Action::kRefresh || node.action == Action::kCancel ? kRefreshMaterializedView
                                                                                : kResumeWal,
              *node.view);
  }

  Status operator()(const ast::ControlQuery& node) const {
    using Action = ast::ControlQuery::Action;
    const Permission needed = node.action == Action::kExplain     ? kSelect
                              : node.action == Action::kTerminate ? kAlterView
                                                                  : kResumeWal;
    for (const auto& [name, result] : catalog_.streams()) {
      if (!result->stream->query_id.empty() &&
          (!node.id || same_name(node.id->text, result->stream->query_id)))
        TRY(access_.check(needed, *result));
    }
    return {};
  }

 private:
  std::shared_ptr<Relation> find(const ast::QualifiedName& name) const {
    return catalog_.find(name.name.text);
  }

  // What is written through a view goes to its table.
  std::shared_ptr<Relation> find_rows(const ast::QualifiedName& name) const {
    const std::shared_ptr<Relation> named = find(name);
    return named && !named->target.empty() ? catalog_.find(named->target) : named;
  }

  Status on(Permission permission, const std::shared_ptr<Relation>& relation, Span span) const {
    return relation ? located(access_.check(permission, *relation), span) : Status();
  }
  Status on(Permission permission, const ast::QualifiedName& name) const {
    return on(permission, find(name), name.span);
  }
  Status on_rows(Permission permission, const ast::QualifiedName& name) const {
    return on(permission, find_rows(name), name.span);
  }

  Status on_sight(const ast::QualifiedName& name) const {
    const std::shared_ptr<Relation> relation = find(name);
    return relation && access_.sees(granted_name(*relation)) ? Status() : on(kSelect, relation, name.span);
  }

  // On all of them if none is named.
  Status on_columns(Permission permission, const ast::QualifiedName& name,
                    std::span<const ast::Name> columns) const {
    const std::shared_ptr<Relation> table = find_rows(name);
    if (!table || columns.empty() || !access_.has_any(bit_of(permission), granted_name(*table)))
      return on(permission, table, name.span);
    for (const ast::Name& column : columns) {
      if (const std::optional<size_t> found = table->find_column(column.text))
        TRY(located(access_.check_column(permission, *table, *found), column.span));
    }
    return {};
  }

  Status on_assigned(const ast::QualifiedName& name, std::span<const ast::Assignment> assignments) const {
    for (const ast::Assignment& assignment : assignments)
      TRY(on_columns(kUpdate, name, {&assignment.column, 1}));
    return {};
  }

  // A key tells which values are there, and with an engine a new column may be computed from the others.
  bool reveals_rows(const ast::AlterTable& node) const {
    const std::shared_ptr<Relation> table = find_rows(node.table);
    return node.action == ast::AlterTable::Action::kAddKey ||
           (node.action == ast::AlterTable::Action::kAddColumn && node.column.default_value && table &&
            table->engine);
  }

  // What is replaced keeps its grants, and gets no new owner.
  template <class Node>
  Status define(Permission permission, const Node& node, bool replaces) const {
    run_.binding.defines_view = true;
    if (!replaces || !find(node.name)) return authorize_creation(run_.session, permission, node.owner);
    if (node.owner)
      run_.binding.notices.emplace(
          "OWNED BY has no effect on what is replaced: GRANT changes who may use it");
    TRY(access_.check(permission));
    return on(kAlterView, node.name);
  }

  Execution& run_;
  const Access& access_;
  const Catalog& catalog_;
};

Status check_owner(const Database& database, const Access& access, const ast::Name& owner) {
  const Principal& principal = access.principal();
  const Account* account = database.accounts().find(owner.text);
  if (access.is_built_in_admin()) {
    if (account != nullptr && account->kind != Account::Kind::kName) return {};
    return fail(ErrorCode::kNotFound, "user, group or service account does not exist: ", excerpt(owner.text));
  }
  const bool is_member = principal.is_external
                             ? principal.groups.contains(fold_name(owner.text)) &&
                                   (account == nullptr || std::ranges::count(access.accounts(), account) != 0)
                             : std::ranges::count(access.accounts(), account) != 0;
  return is_member ? Status()
                   : fail(ErrorCode::kDenied, principal.name, " is not part of group ", owner.text);
}

}  // namespace

Status authorize(Execution& run, const ast::Statement::Node& statement) {
  // A replay does what was once allowed, and the log says for whom.
  return run.database.is_recovering() ? Status() : std::visit(Authorizer(run), statement);
}

Status authorize_reader(Execution& run, const ast::Statement::Node& statement) {
  if (!run.binding.checks_reads()) return {};
  const Database::Lock lock = run.database.lock_for_publishing();
  return authorize(run, statement);
}

Status authorize_creation(Session& session, Permission permission, const std::optional<ast::Name>& owner) {
  const Access& access = session.access();
  TRY(access.check(permission));
  if (owner) {
    TRY(located(check_owner(session.database(), access, *owner), owner->span));
  } else if (access.principal().is_external) {
    return fail(ErrorCode::kDenied, "OWNED BY clause is required for external users")
        .with_hint("end the CREATE statement with OWNED BY and one of your groups");
  }
  session.database().set_next_owner(owner ? owner->text : access.principal().name);
  return {};
}

Status authorize_topic(const Catalog& catalog, const Access& access, Permission permission,
                       std::string_view topic) {
  if (access.has(permission, {}) || !catalog.find(topic_table_name(topic))) return {};
  const std::vector<const Relation*> users = users_of_topic(catalog, topic);
  for (const Relation* user : users) TRY(access.check(permission, *user));
  if (!users.empty()) return {};
  return access.denial(permission, concat("topic ", topic))
      .with_hint("its records have outlasted its streams, so it takes that permission ON ALL TABLES");
}

}  // namespace freshet
