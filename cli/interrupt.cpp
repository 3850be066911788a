#include "interrupt.h"

#include <atomic>
#include <csignal>

namespace freshet::cli {
namespace {

std::atomic<const Interruptible*> interruptible = nullptr;
std::atomic<bool> interrupted = false;

void on_interrupt(int /*signal*/) {
  interrupted = true;
  if (const Interruptible* target = interruptible) target->interrupt();
}

}  // namespace

InterruptScope::InterruptScope(const Interruptible* target) {
  interruptible = target;
  struct sigaction action{};  // without SA_RESTART, so that waits end
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

InterruptScope::~InterruptScope() {
  std::signal(SIGINT, SIG_DFL);
  interruptible = nullptr;
  interrupted = false;
}

bool take_interrupt() { return interrupted && interrupted.exchange(false); }

bool is_interrupted() { return interrupted; }

}  // namespace freshet::cli
