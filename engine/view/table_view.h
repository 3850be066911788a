#pragma once

#include "view/view.h"

namespace freshet {

// A refreshable or an insert-triggered view. What it gives is written to a table as any other rows are, so it
// has no sources to follow and no rows. Its state is that of its job.
class TableView final : public View {
 public:
  TableView(Memory& memory, ViewDefinition definition) : View(memory, std::move(definition), {}) {}

  // Null unless it is one.
  static TableView* of(View* view) {
    return view != nullptr && view->definition().target ? static_cast<TableView*>(view) : nullptr;
  }

  const TargetClauses& clauses() const { return *definition_.target; }

  // These two need the publishing lock.
  void redefine(ViewDefinition definition);
  // `error` is empty if there is none.
  void show(bool paused, const std::string& error, uint64_t version);

  Status start(int64_t /*now*/) override { return {}; }
  Status catch_up(const InterruptFlag* /*interrupt*/) override { return {}; }
  bool has_missed_commit() const override { return false; }
  bool needs_private_commit(const Relation& /*table*/, bool /*only_appends*/) const override { return false; }
  Status follow(Wave& /*wave*/) override { return {}; }
  void offer(Wave& /*wave*/) override {}
  void pause() override { progress_.paused = true; }
  Status resume() override {
    progress_.paused = false;
    return {};
  }

 private:
  bool publish_rows() override { return true; }
  void take_plan(ViewDefinition /*altered*/, size_t /*source*/, std::span<const size_t> /*places*/) override {
  }
};

// What the statement says on its own: it reads nothing yet, and its output has no columns.
Result<ViewDefinition> unbound_definition(const ast::CreateTableView& statement, std::string_view text);

std::string table_view_heading(const ViewDefinition& view);

// The view's query, in its dialect.
Result<Plan> bind_view_query(BindContext& context, const ViewDefinition& view);
// Which of the table's columns each field goes to.
Result<std::vector<size_t>> match_columns(const Plan& query, const Relation& table);
// Notes what the query reads and what triggers it. Fails if it does not fit the table.
Status link_table_view(BindContext& context, ViewDefinition& view, const Relation& table);

}  // namespace freshet
