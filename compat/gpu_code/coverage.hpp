#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compat/rule.hpp"

namespace gpuvet {

/// How some fatbins serve one GPU, each counted once.
struct Coverage {
  int native = 0;
  int jit = 0;
  int ptx_too_new = 0;
  /// No code for it, and none for any older GPU: kernels that may be meant for newer ones alone.
  int newer_only = 0;
  /// No code for it, though there is for an older GPU.
  int lacking = 0;
  /// Only `a` and `f` code for other GPUs: extras that a program picks by the GPU it finds.
  int extras = 0;
  /// The largest group that has no code for it, and the largest whose PTX is too new.
  const GpuCodeGroup* unserved = nullptr;
  const GpuCodeGroup* uncompilable = nullptr;

  int with_code() const { return native + jit + ptx_too_new; }
  int total() const { return with_code() + newer_only + lacking + extras; }
};

Coverage coverage_of(std::span<const GpuCodeGroup> groups, int sm,
                     const std::optional<Version>& newest_ptx_isa = std::nullopt);

/// Whether so much code is absent that the program cannot be expected to run. A tenth of the
/// fatbins is enough, where older GPUs have them.
bool is_unsupported(const Coverage& coverage);

/// A failure of a framework's own GPU code, with `group` as its evidence, and its trust and kind of
/// fix set.
Finding code_finding(const InstalledFramework& installed, Cause cause, std::string summary,
                     const Gpu& gpu, const GpuCodeGroup& group);

/// The CUDA builds whose GPU code is known.
std::vector<InstalledFramework> frameworks_with_code(const Evidence& evidence);

/// The architecture whose cubins a GPU runs in this build: from CUDA 13.2, Orin runs those of
/// Ampere's discrete GPUs.
int sm_for_build(int sm, const Framework& framework);

/// The oldest ISA among the group's PTX that the GPU could use, of which there must be some.
Version ptx_isa_needed(const GpuCodeGroup& group, int sm);

/// Says which driver compiles that PTX, and makes it the fix unless the planner is to write one.
/// `other_way` is a sentence that follows it.
void advise_driver_for_ptx(Finding& finding, const Evidence& evidence, const Version& isa,
                           std::string_view other_way);

/// "sm_80, compute_80".
std::string target_names(std::span<const GpuTarget> targets);

/// "the Tesla T4 (sm_75)".
std::string describe_target(const Gpu& gpu);

/// One GPU of each compute capability that is known.
std::vector<const Gpu*> distinct_gpus(const Evidence& evidence);

}  // namespace gpuvet
