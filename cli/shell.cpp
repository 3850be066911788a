#include <algorithm>
#include <cctype>

#include "commands.h"
#include "failure.h"
#include "io.h"
#include "line_editor.h"
#include "script.h"
#include "source.h"

namespace freshet::cli {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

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

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// The dot command that the entry is, or that it stands for in other shells; empty for SQL.
std::string_view dot_command(std::string_view entry) {
  entry = trim(entry);
  if (entry.ends_with(';')) entry = trim(entry.substr(0, entry.size() - 1));
  const auto is = [&](std::string_view word) {
    return std::ranges::equal(entry, word, {}, [](unsigned char c) { return std::tolower(c); });
  };
  if (is("help")) return ".help";
  if (is("exit") || is("quit") || is("\\q")) return ".quit";
  return entry.starts_with('.') ? entry : std::string_view();
}

// Whether every statement that was begun has its semicolon.
bool is_complete(std::string_view sql) {
  while (const size_t length = freshet_statement_length(sql.data(), sql.size())) sql.remove_prefix(length);
  return blank_length(sql) == sql.size();
}

class Shell {
 public:
  explicit Shell(Session& session) : session_(session), interrupts_(session.connection()) {}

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
          run_text(session_, "<shell>", entry);
        }
      } catch (const Failure& failure) {
        session_.print_notices();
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
      if (!session_.subscriptions().empty()) when_idle = [this] { return print_news(); };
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
    if (!session_.subscriptions().has_news()) return false;
    write_message("\n");
    try {
      session_.print_events();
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
      session_.execute("SHOW TABLES");
    } else if (name == ".format") {
      session_.format = parse_format(argument);
    } else if (name == ".timer" && (argument == "on" || argument == "off")) {
      session_.show_time = argument == "on";
    } else if (name == ".read" && !argument.empty()) {
      run_file(session_, std::string(argument));
    } else {
      throw Failure("unknown or incomplete command '" + std::string(line) + "'", ".help lists the commands");
    }
  }

  Session& session_;
  InterruptScope interrupts_;
  LineEditor editor_;
  bool leaving_ = false;
};

}  // namespace

void run_shell(Session& session) {
  session.show_changes = true;
  Shell(session).run();
}

}  // namespace freshet::cli
