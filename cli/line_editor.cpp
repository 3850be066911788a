#include "line_editor.h"

#include <unistd.h>

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "display.h"
#include "failure.h"
#include "input_file.h"
#include "interrupt.h"
#include "output.h"

namespace freshet::cli {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr int kIdleMilliseconds = 100;
constexpr el_rfunc_t kLibeditReader = nullptr;

// As the XDG Base Directory Specification has it.
std::string find_history_path() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  std::string folder;
  if (state != nullptr && *state == '/') {
    folder = std::string(state) + "/freshet";
  } else if (home != nullptr && *home != '\0') {
    folder = std::string(home) + "/.local/state/freshet";
  } else {
    return {};
  }
  std::error_code ignored;  // reported when the history is first saved
  std::filesystem::create_directories(folder, ignored);
  return folder + "/history";
}

EditLine* open_editor() {
  // In the C locale, libedit would drop everything but ASCII.
  std::setlocale(LC_CTYPE, "");
  if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
  return el_init("freshet", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr);
}

}  // namespace

LineEditor::LineEditor()
    : history_(history_init(), history_end),
      editor_(open_editor(), el_end),
      history_path_(find_history_path()) {
  if (!history_ || !editor_) throw Failure("cannot set up the terminal");
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, kHistoryEntries);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (!history_path_.empty()) history(history_.get(), &event, H_LOAD, history_path_.c_str());

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, current_prompt);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);  // the user's ~/.editrc
}

std::optional<std::string> LineEditor::read(const char* prompt, std::function<bool()> when_idle) {
  prompt_ = prompt;
  when_idle_ = std::move(when_idle);
  el_set(editor_.get(), EL_GETCFN, when_idle_ ? await_key : kLibeditReader);
  int length = 0;
  const char* line = el_gets(editor_.get(), &length);
  if (line == nullptr || length <= 0) return std::nullopt;
  return line;
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event{};
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (history_path_.empty() || history(history_.get(), &event, H_SAVE, history_path_.c_str()) >= 0) return;
  write_message("notice: cannot save the history in '" + printable(history_path_) + "'\n");
  history_path_.clear();
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

const char* LineEditor::current_prompt(EditLine* editor) { return owner_of(editor).prompt_; }

int LineEditor::await_key(EditLine* editor, wchar_t* key) {
  while (!is_interrupted() && !input_ready_within(kIdleMilliseconds)) {
    if (!is_interrupted() && owner_of(editor).when_idle_()) el_set(editor, EL_REFRESH);
  }
  if (is_interrupted()) return -1;
  el_set(editor, EL_GETCFN, kLibeditReader);
  const int count = el_wgetc(editor, key);
  el_set(editor, EL_GETCFN, await_key);
  return count;
}

}  // namespace freshet::cli
