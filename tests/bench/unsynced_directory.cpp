#include "unsynced_directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace bench {
namespace {

int errno_unless(bool succeeded) { return succeeded ? 0 : errno; }

int descriptor_of(void* file) { return *static_cast<int*>(file); }

int open_file(const std::string& path, int replace, void** file) {
  if (replace != 0) unlink(path.c_str());
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC | (replace != 0 ? O_CREAT : 0), 0600);
  if (descriptor < 0) return errno;
  *file = new int(descriptor);
  return 0;
}

void close_file(void* /*self*/, void* file) {
  close(descriptor_of(file));
  delete static_cast<int*>(file);
}

// A regular file gives a short read only at its end, and takes a short write only when the disk is full.
int read_file(void* /*self*/, void* file, uint64_t offset, void* buffer, size_t length, size_t* count) {
  const ssize_t done = pread(descriptor_of(file), buffer, length, static_cast<off_t>(offset));
  *count = static_cast<size_t>(done);
  return errno_unless(done >= 0);
}

int write_file(void* /*self*/, void* file, uint64_t offset, const void* bytes, size_t length) {
  const ssize_t done = pwrite(descriptor_of(file), bytes, length, static_cast<off_t>(offset));
  if (done < 0) return errno;
  return static_cast<size_t>(done) == length ? 0 : ENOSPC;
}

int truncate_file(void* /*self*/, void* file, uint64_t size) {
  return errno_unless(ftruncate(descriptor_of(file), static_cast<off_t>(size)) == 0);
}

int size_of_file(void* /*self*/, void* file, uint64_t* size) {
  struct stat status{};
  if (fstat(descriptor_of(file), &status) != 0) return errno;
  *size = static_cast<uint64_t>(status.st_size);
  return 0;
}

int list_files(const std::string& folder, void (*visit)(void*, const char*), void* state) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error))
    visit(state, entry.path().filename().c_str());
  return error.value();
}

}  // namespace

UnsyncedDirectory::UnsyncedDirectory()
    : callbacks_{
          .size = sizeof callbacks_,
          .context = this,
          .lock = [](void*) { return 0; },
          .unlock = [](void*) {},
          .open = [](void* self, const char* name, int replace,
                     void** file) { return open_file(path(self, name), replace, file); },
          .close = close_file,
          .read = read_file,
          .write = write_file,
          .truncate = truncate_file,
          .sync = [](void*, void*) { return 0; },
          .file_size = size_of_file,
          .rename = rename,
          .remove = [](void* self,
                       const char* name) { return errno_unless(unlink(path(self, name).c_str()) == 0); },
          .list = [](void* self, void (*visit)(void*, const char*),
                     void* state) { return list_files(path(self, ""), visit, state); },
          .sync_directory = [](void*) { return 0; }} {}

std::string UnsyncedDirectory::path(void* self, const char* name) {
  return static_cast<UnsyncedDirectory*>(self)->scratch_.path(name);
}

int UnsyncedDirectory::rename(void* self, const char* from, const char* to) {
  if (std::rename(path(self, from).c_str(), path(self, to).c_str()) != 0) return errno;
  if (std::string_view(to) == "manifest") ++static_cast<UnsyncedDirectory*>(self)->checkpoints_;
  return 0;
}

}  // namespace bench
