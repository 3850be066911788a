#include "server/metrics.h"

namespace freshet::cli {

Metric& Metrics::series(const std::string& name, const std::string& help, const std::string& labels) {
  const std::scoped_lock lock(mutex_);
  Family& family = families_[name];
  family.help = help;
  return family.by_labels[labels];
}

std::string Metrics::text() const {
  const std::scoped_lock lock(mutex_);
  std::string text;
  for (const auto& [name, family] : families_) {
    text += metric_heading(name, family.help);
    for (const auto& [labels, value] : family.by_labels) {
      text += name;
      if (!labels.empty()) text.append("{").append(labels) += '}';
      text.append(" ").append(std::to_string(value.load())) += '\n';
    }
  }
  return text;
}

std::string metric_heading(const std::string& name, const std::string& help) {
  return "# HELP " + name + " " + help + "\n# TYPE " + name +
         (name.ends_with("_total") ? " counter\n" : " gauge\n");
}

}  // namespace freshet::cli
