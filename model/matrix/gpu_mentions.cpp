#include "model/matrix/gpu_mentions.hpp"

#include <algorithm>
#include <cctype>

#include "model/matrix/dependents.hpp"
#include "model/matrix/packages.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace gpuvet {
namespace {

/// Longer words are digests.
constexpr std::size_t longest_mention = 48;
/// A shorter name, such as jax, also occurs inside unrelated words.
constexpr std::size_t shortest_distinctive_name = 5;

bool is_cuda_segment(std::string_view segment) {
  const std::string_view stem = segment.substr(0, segment.find_first_of("0123456789"));
  if (stem.starts_with("cuda") || stem.starts_with("libcud")) return true;
  if (stem == "cu") return segment.size() >= 4 && std::isdigit(segment[3] & 0x7F) != 0;
  return is_one_of(stem, "gpu gpus nvidia nvcc nccl cudnn cublas libcublas libnccl");
}

template <class Test>
std::set<std::string> mentions_in(std::string_view text, const Test& is_mention) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  std::set<std::string> mentions;
  for (auto at = text.begin(); at != text.end();) {
    const auto start = std::find_if(at, text.end(), in_name);
    at = std::find_if_not(start, text.end(), in_name);
    const std::string_view word(start, at);
    if (word.size() < 3 || word.size() > longest_mention) continue;
    if (std::string name = lowercase(word); is_mention(name)) mentions.insert(std::move(name));
  }
  return mentions;
}

}  // namespace

bool is_named_for_cuda(std::string_view name) {
  const std::string plain = normalise_package_name(name);
  // NVML's bindings only report on a GPU.
  if (plain.starts_with("nvidia-ml")) return false;
  const std::vector<std::string_view> segments = split(plain, '-');
  const auto found = std::ranges::find_if(segments, is_cuda_segment);
  // Not Chrome's --disable-gpu, nor NO_CUDA.
  return found != segments.end() &&
         (found == segments.begin() || !is_one_of(*(found - 1), "disable no without"));
}

bool suggests_gpu(const Matrix& matrix, std::string_view name) {
  if (is_named_for_cuda(name)) return true;
  const std::string plain = normalise_package_name(name);
  if (contains(plain, "cpu") || plain.starts_with("nvidia-ml") || plain.starts_with("types-")) {
    return false;
  }
  const auto is_built_on = [&](const PackageRecord* framework) {
    return framework->name.size() >= shortest_distinctive_name && contains(plain, framework->name);
  };
  return is_gpu_package(matrix, plain) ||
         std::ranges::any_of(framework_records(matrix), is_built_on) || is_dependent(matrix, plain);
}

std::set<std::string> cuda_mentions(std::string_view text) {
  return mentions_in(text, is_named_for_cuda);
}

std::set<std::string> GpuMentions::operator()(std::string_view text) const {
  if (matrix_ == nullptr) return cuda_mentions(text);
  return mentions_in(text, [&](const std::string& word) {
    const auto [answer, is_new] = answers_->try_emplace(word);
    if (is_new) answer->second = suggests_gpu(*matrix_, word);
    return answer->second;
  });
}

bool GpuMentions::names_gpu_code(std::string_view address) const {
  constexpr std::string_view host = "github.com/";
  if (const std::size_t owner = address.find(host); owner != std::string_view::npos)
    address.remove_prefix(address.find('/', owner + host.size()) + 1);
  return std::ranges::any_of((*this)(address), [&](const std::string& name) {
    if (matrix_ == nullptr || is_named_for_cuda(name)) return true;
    const std::string plain = normalise_package_name(name);
    // By custom, NAME-pytorch is a model that is written in PyTorch.
    return !plain.ends_with("-pytorch") &&
           (!is_dependent(*matrix_, plain) || is_gpu_package(*matrix_, plain));
  });
}

}  // namespace gpuvet
