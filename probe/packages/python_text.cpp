#include "probe/packages/python_text.hpp"

#include <algorithm>

#include "model/snapshot/cuda_suffix.hpp"
#include "model/snapshot/library_name.hpp"
#include "model/snapshot/requirement.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

bool has_any_text(std::string_view code, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(texts, [&](std::string_view text) { return contains(code, text); });
}

/// Of the literal that `quote` opens at the start of `text`.
std::size_t literal_length(std::string_view text, std::string_view quote) {
  for (std::size_t at = quote.size(); at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text.substr(at).starts_with(quote)) {
      return at + quote.size();
    } else if (text[at] == '\n' && quote.size() == 1) {
      return at;
    }
  }
  return text.size();
}

}  // namespace

std::string without_remarks(std::string_view text) {
  std::string code;
  while (true) {
    const std::size_t mark = text.find_first_of("#'\"");
    code += text.substr(0, mark);
    if (mark == std::string_view::npos) return code;
    text.remove_prefix(mark);
    if (text[0] == '#') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
      continue;
    }
    const bool is_long = text.starts_with(std::string(3, text[0]));
    const std::size_t length = literal_length(text, text.substr(0, is_long ? 3 : 1));
    const std::size_t before = code.find_last_not_of(" \t");
    const bool starts_line = before == std::string::npos || code[before] == '\n';
    if (!is_long || !starts_line) code += text.substr(0, length);
    text.remove_prefix(length);
  }
}

bool imports_module(std::string_view code, const std::string& module) {
  return !module.empty() && has_any_text(code, {"import " + module, "from " + module});
}

bool opens_any_library(std::string_view code) {
  return has_any_text(code, {"CDLL", "LoadLibrary", ".dlopen("});
}

bool opens_library(std::string_view code, std::string_view library) {
  std::string_view name = parse_library_name(library).stem;
  if (name.starts_with("lib")) name.remove_prefix(3);
  return opens_any_library(code) && contains(code, name);
}

bool searches_folders(std::string_view code) {
  return has_any_text(
      code, {"glob(", "walk(", "listdir(", "iterdir(", "scandir(", ".files", "parent.parent",
             "parents[", "pardir", "'..", "\"..", "dirname(os.path.dirname("});
}

bool names_nvidia_folder(std::string_view code, const std::string& package) {
  constexpr std::string_view word = "nvidia";
  const std::string own = cuda_suffix_of(package).value_or(CudaSuffix{package}).stem;
  for (std::size_t at = code.find(word); at != std::string_view::npos;
       at = code.find(word, at + 1)) {
    const std::string_view rest = code.substr(at + word.size());
    const bool is_own =
        own.starts_with("nvidia-") &&
        normalise_package_name(replace_all(code.substr(at, own.size()), "/", "-")) == own;
    if (!is_own && !rest.starts_with(".com") && !rest.starts_with("-smi") &&
        !rest.starts_with("-ml")) {
      return true;
    }
  }
  return false;
}

}  // namespace gpuvet
