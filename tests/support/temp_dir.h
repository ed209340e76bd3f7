#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace edgefm::testing {

// A new directory, removed with its contents at the end of the scope.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  // The path of `name` in the directory.
  std::string path(std::string_view name = "") const { return (root_ / name).string(); }
  // Creates a file and returns its path.
  std::string write(std::string_view name, std::string_view contents) const;
  size_t file_count() const;

 private:
  std::filesystem::path root_;
};

// Throws if the file cannot be read.
std::string read_file(const std::string& path);

}  // namespace edgefm::testing
