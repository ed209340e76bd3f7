#include <cstdio>

#include "case_writer.h"

int main(int argc, char** argv) try {
  if (argc != 2) edgefm::base::fail("usage: write_firmware_cases DIRECTORY");
  const std::string directory = argv[1];
  std::string cmake_lines;
  for (const auto& writer : edgefm::testing::make_firmware_cases())
    cmake_lines += writer.write(directory);
  edgefm::testing::update_file(directory + "/cases.cmake", cmake_lines);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
