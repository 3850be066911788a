#include "commands.h"
#include "failure.h"
#include "interrupt.h"
#include "line_editor.h"
#include "output.h"
#include "script.h"
#include "source.h"
#include "text.h"

namespace freshet::cli {
namespace {

constexpr std::string_view kHelp = R"(Statements end with a semicolon, and may span lines.
Ctrl-C drops what you have typed, or stops the running statement.
SUBSCRIBE TO name; prints its changes as they come, until UNSUBSCRIBE;

.tables                         list the tables and views
.format NAME                    print results as table, csv, safe-csv, json or ndjson
.timer on|off                   show how long each statement takes
.read FILE                      run the statements in a file
.help, help                     show this
.quit, quit, exit, \q           leave, as Ctrl-D does
)";

// The dot command that the entry is, or that it stands for in other shells; empty for SQL.
std::string_view dot_command(std::string_view entry) {
  entry = trim(entry);
  if (entry.ends_with(';')) entry = trim(entry.substr(0, entry.size() - 1));
  const auto is = [&](std::string_view word) { return same_ignoring_case(entry, word); };
  if (is("help")) return ".help";
  if (is("exit") || is("quit") || is("\\q")) return ".quit";
  return entry.starts_with('.') || entry.starts_with('\\') ? entry : std::string_view();
}

// Whether every statement that was begun has its semicolon.
bool is_complete(std::string_view sql) {
  while (const size_t length = freshet_statement_length(sql.data(), sql.size())) sql.remove_prefix(length);
  return blank_length(sql) == sql.size();
}

class Shell {
 public:
  explicit Shell(Endpoint& endpoint) : endpoint_(endpoint), interrupts_(&endpoint) {}

  void run() {
    write_message(std::string("Freshet ") + freshet_version() +
                  ". End statements with ';'. Enter .help for help.\n");
    while (!leaving_) {
      const std::string entry = read_entry();
      if (trim(entry).empty()) continue;
      editor_.remember(std::string(trim(entry)));
      try {
        if (const std::string_view command = dot_command(entry); !command.empty()) {
          run_dot_command(command);
        } else {
          run_text(endpoint_, "<shell>", entry);
        }
      } catch (const Failure& failure) {
        endpoint_.print_notices();
        failure.report();
      }
    }
  }

 private:
  // A dot command or whole statements; empty after Ctrl-C or Ctrl-D.
  std::string read_entry() {
    std::string entry;
    do {
      take_interrupt();
      std::function<bool()> when_idle;
      if (endpoint_.has_subscriptions()) when_idle = [this] { return print_news(); };
      const auto line = editor_.read(entry.empty() ? "freshet> " : "    ...> ", std::move(when_idle));
      if (!line) {
        leaving_ = !take_interrupt();
        write_message(leaving_ && !entry.empty() ? "\nnotice: the unfinished statement was not run\n" : "\n");
        return {};
      }
      entry += *line;
    } while (dot_command(entry).empty() && !is_complete(entry));
    return entry;
  }

  // For what background work has done while the prompt is shown.
  bool print_news() {
    if (!endpoint_.has_news()) return false;
    write_message("\n");
    try {
      endpoint_.print_events();
    } catch (const Failure& failure) {
      failure.report();
    }
    return true;
  }

  void run_dot_command(std::string_view line) {
    const std::string_view name = line.substr(0, line.find_first_of(kSpace));
    const std::string_view argument = trim(line.substr(name.size()));
    if (line == ".help") {
      write_output(kHelp);
    } else if (line == ".quit" || line == ".exit") {
      leaving_ = true;
    } else if (line == ".tables") {
      endpoint_.execute("SHOW TABLES");
    } else if (name == ".format") {
      endpoint_.format = parse_format(argument);
    } else if (name == ".timer" && (argument == "on" || argument == "off")) {
      endpoint_.show_time = argument == "on";
    } else if (name == ".read" && !argument.empty()) {
      run_file(endpoint_, std::string(argument));
    } else {
      throw Failure("unknown or incomplete command '" + std::string(line) + "'", ".help lists the commands");
    }
  }

  Endpoint& endpoint_;
  InterruptScope interrupts_;
  LineEditor editor_;
  bool leaving_ = false;
};

}  // namespace

void run_shell(Endpoint& endpoint) {
  endpoint.show_changes = true;
  Shell(endpoint).run();
}

}  // namespace freshet::cli
