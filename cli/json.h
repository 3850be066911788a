// Reading and writing JSON.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::cli {

// A value within a text that has been checked, and that must outlive it. Nothing is copied or indexed, so a
// large document takes no memory beyond its text.
class JsonView {
 public:
  // Throws Failure, with the status FRESHET_DATA, unless the text is one value.
  static JsonView parse(std::string_view text);
  // The same for the value that the text starts with, which is removed from it.
  static JsonView take(std::string_view& text);

  std::string_view raw() const { return raw_; }
  bool is_null() const { return raw_[0] == 'n'; }
  bool is_boolean() const { return raw_[0] == 't' || raw_[0] == 'f'; }
  bool is_true() const { return raw_[0] == 't'; }
  bool is_number() const { return raw_[0] == '-' || (raw_[0] >= '0' && raw_[0] <= '9'); }
  bool is_string() const { return raw_[0] == '"'; }
  bool is_array() const { return raw_[0] == '['; }
  bool is_object() const { return raw_[0] == '{'; }

  // A string's characters, or any other value as it is written.
  std::string text() const;

  // An object's member; nothing if it is missing or null.
  std::optional<JsonView> operator[](std::string_view name) const;
  // Each does nothing for another kind of value.
  void each_item(const std::function<void(JsonView)>& visit) const;
  void each_member(const std::function<void(const std::string&, JsonView)>& visit) const;

  // Goes through the items of an array, or the names and values of an object in turn.
  class Cursor {
   public:
    explicit Cursor(JsonView container) : rest_(container.raw_.substr(1)) {}
    std::optional<JsonView> next();

   private:
    std::string_view rest_;
  };

 private:
  explicit JsonView(std::string_view raw) : raw_(raw) {}

  std::string_view raw_;
};

void append_json_string(std::string_view value, std::string& text);

// The text of a value, made from its parts.
class Json {
 public:
  using Members = std::vector<std::pair<std::string_view, Json>>;

  Json(std::nullptr_t /*null*/ = nullptr) : text_("null") {}
  Json(std::string_view value) { append_json_string(value, text_); }
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  Json(std::same_as<bool> auto value) : text_(value ? "true" : "false") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer value) : text_(std::to_string(value)) {}
  template <class Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  // What is JSON already.
  static Json raw(std::string text);
  // With that many digits after the point.
  static Json fixed(double value, int digits);
  static Json object(const Members& members);
  template <class Item = Json>
  static Json array(const std::vector<Item>& items = {}) {
    std::string text = "[";
    for (const Item& item : items) text.append(text.size() == 1 ? "" : ",") += Json(item).text_;
    return raw(text + ']');
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace freshet::cli
