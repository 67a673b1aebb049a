#pragma once

#include <string>
#include <string_view>

namespace gpuvet {

/// Python text without its comments and docstrings, which name much that it never does.
std::string without_remarks(std::string_view text);

bool imports_module(std::string_view code, const std::string& module);

/// Whether it has one of the calls that open a shared library.
bool opens_any_library(std::string_view code);
/// That, and the name of `library`.
bool opens_library(std::string_view code, std::string_view library);

/// Whether it can come upon a file without naming its folder: by listing, or by going up.
bool searches_folders(std::string_view code);

/// As the folder or module that NVIDIA's wheels share, and not in an address, in a tool's name or
/// in the name of `package` itself.
bool names_nvidia_folder(std::string_view code, const std::string& package);

}  // namespace gpuvet
