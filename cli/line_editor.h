// Line editing and history, with libedit.
#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <string>

namespace freshet::cli {

class LineEditor {
 public:
  // Loads the history from the user's state directory.
  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor() = default;

  // A line with its line break. Nothing at the end of the input, or after Ctrl-C.
  std::optional<std::string> read(const char* prompt);

  // Adds to the history, and saves it at once.
  void remember(const std::string& entry);

 private:
  static const char* current_prompt(EditLine* editor);

  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
  std::string history_path_;  // empty if the history cannot be kept
  const char* prompt_ = "";
};

}  // namespace freshet::cli
