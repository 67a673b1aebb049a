#include "model/snapshot/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/encoding.hpp"
#include "support/text.hpp"

namespace gpuvet {
namespace {

/// Rules do arithmetic on these, which is sound for whatever a GPU or a file could give.
void refuse_impossible_numbers(const Snapshot& snapshot, JsonValue root) {
  const auto check = [&](std::int64_t number, std::int64_t highest, std::string_view what) {
    if (number < 0 || number > highest) root.fail(fmt::format("{} is not {}", number, what));
  };
  const auto check_sm = [&](int sm) { check(sm, 9999, "a compute capability"); };
  const auto check_code = [&](const Fact<std::vector<GpuCodeGroup>>& code) {
    if (!code.is_present()) return;
    std::int64_t fatbins = 0;
    for (const GpuCodeGroup& group : *code) {
      fatbins += group.fatbins;
      check(group.fatbins < 0 ? group.fatbins : fatbins, 10'000'000, "a possible count of fatbins");
      for (const GpuTarget& target : group.targets) check_sm(target.sm);
    }
  };
  if (snapshot.host.gpus.is_present()) {
    for (const Gpu& gpu : *snapshot.host.gpus) check_sm(gpu.sm.value.value_or(0));
  }
  for (const PythonEnvironment& environment : snapshot.software.environments) {
    for (const Framework& framework : environment.frameworks) {
      check_code(framework.gpu_code);
      for (const GpuBinary& extension : framework.extensions) check_code(extension.gpu_code);
    }
    for (const GpuBinary& binary : environment.binaries) check_code(binary.gpu_code);
  }
  for (const GpuBinary& binary : snapshot.software.binaries) check_code(binary.gpu_code);
}

/// Rules compare these with each other, so their number matters more than the file's size.
void refuse_long_lists(const Snapshot& snapshot, JsonValue root) {
  const auto check = [&](std::size_t count, std::size_t limit, std::string_view what) {
    if (count > limit) root.fail(fmt::format("it is past the limit of {} {}", limit, what));
  };
  check(snapshot.host.gpus.is_present() ? snapshot.host.gpus->size() : 0, 256, "GPUs");
  check(snapshot.observations.checks.size(), 50'000, "checks");
  if (const auto& interconnect = snapshot.host.interconnect) {
    check(interconnect->pci.size(), 4096, "PCI devices");
    check(interconnect->ports.size(), 1024, "RDMA ports");
  }
}

}  // namespace

const std::string* ProcessEnvironment::find(const std::string& name) const {
  const auto variable = variables.find(name);
  return variable == variables.end() ? nullptr : &variable->second;
}

bool is_recorded_variable(std::string_view name) {
  // Whole names, not prefixes: NVIDIA_API_KEY and its like are secrets.
  static constexpr auto allowed =
      std::to_array<std::string_view>({"CONDA_PREFIX",
                                       "CUDA_DEVICE_ORDER",
                                       "CUDA_DISABLE_PTX_JIT",
                                       "CUDA_FORCE_PTX_JIT",
                                       "CUDA_HOME",
                                       "CUDA_LAUNCH_BLOCKING",
                                       "CUDA_MODULE_LOADING",
                                       "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
                                       "CUDA_PATH",
                                       "CUDA_PATH_V*",
                                       "CUDA_VERSION",
                                       "CUDA_VISIBLE_DEVICES",
                                       "CUPY_COMPILE_WITH_PTX",
                                       "CUDNN_PATH",
                                       "GLIBC_TUNABLES",
                                       "JAX_PLATFORMS",
                                       "LD_BIND_NOW",
                                       "LD_LIBRARY_PATH",
                                       "LD_PRELOAD",
                                       "NCCL_CONF_FILE",
                                       "NCCL_CUMEM_HOST_ENABLE",
                                       "NCCL_DMABUF_ENABLE",
                                       "NCCL_GRAPH_FILE",
                                       "NCCL_IB_DISABLE",
                                       "NCCL_IB_GID_INDEX",
                                       "NCCL_IB_HCA",
                                       "NCCL_MNNVL_ENABLE",
                                       "NCCL_NET",
                                       "NCCL_NET_GDR_LEVEL",
                                       "NCCL_NET_PLUGIN",
                                       "NCCL_P2P_DISABLE",
                                       "NCCL_SHM_DISABLE",
                                       "NCCL_SOCKET_FAMILY",
                                       "NCCL_SOCKET_IFNAME",
                                       "NCCL_TOPO_FILE",
                                       "NVIDIA_DISABLE_REQUIRE",
                                       "NVIDIA_DRIVER_CAPABILITIES",
                                       "NVIDIA_REQUIRE_*",
                                       "NVIDIA_TF32_OVERRIDE",
                                       "NVIDIA_VISIBLE_DEVICES",
                                       "PATH",
                                       "PYTHONNOUSERSITE",
                                       "PYTHONPATH",
                                       "PYTORCH_NO_CUDA_MEMORY_CACHING",
                                       "SYSTEMROOT",
                                       "TORCH_CUDA_ARCH_LIST",
                                       "VIRTUAL_ENV"});
  return std::ranges::any_of(allowed,
                             [&](std::string_view rule) { return glob_match(rule, name); });
}

std::string snapshot_to_json(const Snapshot& snapshot) { return to_json(snapshot, 1); }

Snapshot snapshot_from_json(std::string_view bytes, const std::string& name) {
  const JsonDocument document(decode_text(bytes, name), name);
  const JsonValue root = document.root();
  if (!root.is_object() || !root.find("schema") || !root.find("software")) {
    root.fail("this is not a snapshot; `gpuvet snapshot` writes one");
  }
  if (const auto schema = root.at("schema").as_integer(); schema < 1 || schema > snapshot_schema) {
    root.fail(fmt::format("this gpuvet reads snapshots up to schema {}, not schema {}",
                          snapshot_schema, schema));
  }
  Snapshot snapshot;
  read_json(root, snapshot);
  // Older snapshots say this only by their source.
  for (PythonEnvironment& environment : snapshot.software.environments) {
    environment.partial = environment.partial || snapshot.source == Source::text;
  }
  refuse_long_lists(snapshot, root);
  refuse_impossible_numbers(snapshot, root);
  return snapshot;
}

}  // namespace gpuvet
