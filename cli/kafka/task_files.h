#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "freshet.h"

namespace freshet::cli::kafka {

// The files of a task's database, in a local folder that is only a cache. Each has a number for its name
// there, and under one number bytes are only ever appended. So a copy of any stretch of a file stays true,
// and what has changed since a copy is told by sizes alone. Nothing is synced. The functions throw Failure.
class TaskFiles {
 public:
  struct File {
    File(const std::filesystem::path& path, uint64_t its_number);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    void read(uint64_t offset, std::span<char> bytes) const;
    void write(uint64_t offset, std::string_view bytes);

    int descriptor;
    uint64_t number;
    uint64_t size = 0;
    // How much of it has been copied.
    uint64_t copied = 0;
  };
  struct Entry {
    uint64_t number = 0;
    uint64_t size = 0;

    bool operator==(const Entry& other) const = default;
  };
  struct Listing {
    std::map<std::string, Entry> files;
    uint64_t next_number = 1;

    bool operator==(const Listing& other) const = default;
  };

  explicit TaskFiles(std::filesystem::path folder);
  TaskFiles(const TaskFiles&) = delete;
  TaskFiles& operator=(const TaskFiles&) = delete;
  ~TaskFiles() = default;

  const std::filesystem::path& folder() const { return folder_; }
  const std::map<std::string, std::shared_ptr<File>>& files() const { return files_; }
  Listing listing() const;
  freshet_file_system callbacks();

  // The rest is for while no database is open.

  // Empties the folder.
  void clear();
  // Puts back a copied stretch of a file.
  void restore(uint64_t number, uint64_t offset, std::string_view bytes) const;
  // Removes the files that the listing says have gone.
  void remove_unlisted(const Listing& listing) const;
  // Takes the folder's files as copied. False unless they are those listed.
  bool adopt(const Listing& listing);
  void sync() const;

 private:
  struct Callbacks;

  std::filesystem::path path_of(uint64_t number) const { return folder_ / std::to_string(number); }
  void remove(const std::string& name);
  // Comes before bytes from that offset on are changed.
  void prepare_change(File& file, uint64_t offset);

  std::filesystem::path folder_;
  std::map<std::string, std::shared_ptr<File>> files_;
  uint64_t next_number_ = 1;
};

}  // namespace freshet::cli::kafka
