#include "kafka/task_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "failure.h"

namespace freshet::cli::kafka {
namespace {

namespace fs = std::filesystem;

// Keeps errno for the engine, which words its own message.
struct FileFailure : Failure {
  explicit FileFailure(const std::string& action, int its_code = errno)
      : Failure("cannot " + action + ": " + std::generic_category().message(its_code)), code(its_code) {}

  int code;
};

void check_code(const std::error_code& error, const std::string& action, const fs::path& path) {
  if (error) throw FileFailure(action + " " + path.string(), error.value());
}

template <class Work>
int as_errno(const Work& work) noexcept {
  try {
    work();
    return 0;
  } catch (const FileFailure& failure) {
    return failure.code;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

}  // namespace

TaskFiles::File::File(const fs::path& path, uint64_t its_number)
    : descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)), number(its_number) {
  if (descriptor < 0) throw FileFailure("open " + path.string());
  size = static_cast<uint64_t>(lseek(descriptor, 0, SEEK_END));
}

TaskFiles::File::~File() { close(descriptor); }

void TaskFiles::File::read(uint64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) throw FileFailure("read a task's file", count == 0 ? EIO : errno);
    bytes = bytes.subspan(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
}

void TaskFiles::File::write(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw FileFailure("write a task's file");
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
    size = std::max(size, offset);
  }
}

// A handle is a shared pointer to its file.
struct TaskFiles::Callbacks {
  static TaskFiles& of(void* context) { return *static_cast<TaskFiles*>(context); }
  static File& file_of(void* handle) { return **static_cast<std::shared_ptr<File>*>(handle); }

  static int open(void* context, const char* name, int replace, void** handle) {
    TaskFiles& self = of(context);
    if (replace == 0 && !self.files_.contains(name)) return ENOENT;
    return as_errno([&] {
      if (replace != 0) {
        self.remove(name);
        const uint64_t number = self.next_number_++;
        self.files_.emplace(name, std::make_shared<File>(self.path_of(number), number));
      }
      *handle = new std::shared_ptr<File>(self.files_[name]);
    });
  }

  static int read(void* /*context*/, void* handle, uint64_t offset, void* buffer, size_t length,
                  size_t* count) {
    const File& file = file_of(handle);
    *count = static_cast<size_t>(std::min<uint64_t>(length, file.size - std::min(offset, file.size)));
    return as_errno([&] { file.read(offset, {static_cast<char*>(buffer), *count}); });
  }

  static int write(void* context, void* handle, uint64_t offset, const void* bytes, size_t length) {
    return as_errno([&] {
      of(context).prepare_change(file_of(handle), offset);
      file_of(handle).write(offset, {static_cast<const char*>(bytes), length});
    });
  }

  static int truncate(void* context, void* handle, uint64_t size) {
    File& file = file_of(handle);
    return as_errno([&] {
      of(context).prepare_change(file, size);
      if (ftruncate(file.descriptor, static_cast<off_t>(size)) != 0) throw FileFailure("cut a task's file");
      file.size = size;
    });
  }

  static int rename(void* context, const char* from, const char* to) {
    TaskFiles& self = of(context);
    if (!self.files_.contains(from)) return ENOENT;
    return as_errno([&] {
      auto node = self.files_.extract(from);
      self.remove(to);
      node.key() = to;
      self.files_.insert(std::move(node));
    });
  }
};

TaskFiles::TaskFiles(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  check_code(error, "create", folder_);
}

// The worker's own database holds the lock for all its tasks.
freshet_file_system TaskFiles::callbacks() {
  const auto succeed = [](auto...) { return 0; };
  return {.size = sizeof(freshet_file_system),
          .context = this,
          .lock = succeed,
          .unlock = [](void*) {},
          .open = Callbacks::open,
          .close = [](void*, void* handle) { delete static_cast<std::shared_ptr<File>*>(handle); },
          .read = Callbacks::read,
          .write = Callbacks::write,
          .truncate = Callbacks::truncate,
          .sync = succeed,
          .file_size =
              [](void*, void* handle, uint64_t* size) {
                *size = Callbacks::file_of(handle).size;
                return 0;
              },
          .rename = Callbacks::rename,
          .remove = [](void* self,
                       const char* name) { return as_errno([&] { Callbacks::of(self).remove(name); }); },
          .list =
              [](void* self, void (*visit)(void*, const char*), void* state) {
                for (const auto& [name, file] : Callbacks::of(self).files_) visit(state, name.c_str());
                return 0;
              },
          .sync_directory = succeed};
}

TaskFiles::Listing TaskFiles::listing() const {
  Listing all{.next_number = next_number_};
  for (const auto& [name, file] : files_) all.files[name] = {file->number, file->size};
  return all;
}

void TaskFiles::remove(const std::string& name) {
  const auto node = files_.extract(name);
  if (node && unlink(path_of(node.mapped()->number).c_str()) != 0) throw FileFailure("remove a task's file");
}

void TaskFiles::prepare_change(File& file, uint64_t offset) {
  if (offset >= file.copied) return;
  if (::rename(path_of(file.number).c_str(), path_of(next_number_).c_str()) != 0)
    throw FileFailure("rename a task's file");
  file.number = next_number_++;
  file.copied = 0;
}

void TaskFiles::clear() {
  files_.clear();
  next_number_ = 1;
  std::error_code error;
  fs::remove_all(folder_, error);
  if (!error) fs::create_directories(folder_, error);
  check_code(error, "empty", folder_);
}

void TaskFiles::restore(uint64_t number, uint64_t offset, std::string_view bytes) const {
  File(path_of(number), number).write(offset, bytes);
}

void TaskFiles::remove_unlisted(const Listing& listing) const {
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const auto is_it = [&](const auto& file) { return path_of(file.second.number) == entry->path(); };
    if (std::ranges::none_of(listing.files, is_it)) unlink(entry->path().c_str());
  }
  check_code(error, "list", folder_);
}

bool TaskFiles::adopt(const Listing& listing) {
  remove_unlisted(listing);
  files_.clear();
  next_number_ = listing.next_number;
  for (const auto& [name, entry] : listing.files) {
    File& file = *(files_[name] = std::make_shared<File>(path_of(entry.number), entry.number));
    if (file.size != entry.size) return false;
    file.copied = file.size;
  }
  return true;
}

void TaskFiles::sync() const {
  for (const auto& [name, file] : files_) {
    if (fsync(file->descriptor) != 0) throw FileFailure("sync a task's file");
  }
}

}  // namespace freshet::cli::kafka
