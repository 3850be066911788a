// The commands that look after a stored database.
#include "commands.h"
#include "database.h"
#include "display.h"
#include "failure.h"
#include "output.h"

namespace freshet::cli {

void run_check(const Session& session) {
  call(freshet_check, session.database());
  const Statement behind = session.prepare("SELECT name, status FROM freshet_views WHERE status <> 'active'");
  const Result result = run(behind);
  for (freshet_result* rows = result.get(); call(freshet_result_next, rows) == FRESHET_ROW;) {
    const std::string name = printable(freshet_result_text(rows, 0, nullptr));
    write_message("notice: view '" + name + "' was not compared with its query; its status is " +
                  freshet_result_text(rows, 1, nullptr) + "\n");
  }
  write_output("ok\n");
}

void run_backup(const Session& session, const std::string& target) {
  call(freshet_backup, session.database(), target.c_str(), nullptr);
  write_message("copied the database into " + printable(target) + "\n");
}

}  // namespace freshet::cli
