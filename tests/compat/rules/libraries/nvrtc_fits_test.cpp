#include <gmock/gmock.h>

#include "tests/compat/fixtures/stacks.hpp"

namespace gpuvet::testing {
namespace {

/// CuPy for CUDA 12, which finds `nvrtc` in the system's toolkit.
Snapshot cupy_with(const std::string& nvrtc, const char* driver, const char* level) {
  Snapshot snapshot = healthy_stack();
  snapshot.host.driver = {.kernel_module = seen_version(driver), .cuda_level = seen_version(level)};
  PythonEnvironment& environment = snapshot.software.environments.at(0);
  environment.packages = {{.name = "cupy-cuda12x", .version = "14.3.0"}};
  const NeededLibrary library{
      .name = nvrtc, .candidates = {{.path = "/usr/local/cuda/lib64/" + nvrtc, .via = Via::cache}}};
  environment.frameworks = {{.name = "cupy",
                             .package = "cupy-cuda12x",
                             .version = seen(Version("14.3.0")),
                             .backend = seen(Backend::cuda),
                             .cuda = seen(Version("12")),
                             .libraries = seen(std::vector{library})}};
  return snapshot;
}

TEST(NvrtcFits, OneOfALaterCudaNeedsThatCudasDriverAndGpus) {
  Snapshot snapshot = cupy_with("libnvrtc.so.13", "550.163.01", "12.4");
  const Finding finding = findings_of("nvrtc-fits", snapshot).at(0);
  EXPECT_EQ(finding.cause, Cause::driver_too_old);
  EXPECT_THAT(finding.fix.commands,
              ::testing::ElementsAre(::testing::HasSubstr("nvidia-cuda-nvrtc-cu12")));
  EXPECT_THAT(findings_of("nvrtc-fits", cupy_with("libnvrtc.so.12", "550.163.01", "12.4")),
              ::testing::IsEmpty());
  snapshot = cupy_with("libnvrtc.so.13", "580.95.05", "13.0");
  EXPECT_THAT(findings_of("nvrtc-fits", snapshot), ::testing::IsEmpty());
  first_gpu(snapshot).sm = seen(70);
  EXPECT_EQ(findings_of("nvrtc-fits", snapshot).at(0).cause, Cause::gpu_unsupported);
}

TEST(NvrtcFits, CupyNeedsOneThatKnowsTheGpusGeneration) {
  const auto failures = [](const char* nvrtc, int sm, const char* with_ptx = "") {
    Snapshot snapshot = cupy_with("libnvrtc.so.12", "580.95.05", "13.0");
    Framework& cupy = snapshot.software.environments[0].frameworks[0];
    cupy.libraries.value->at(0).candidates[0].version = seen(Version(nvrtc));
    first_gpu(snapshot).sm = seen(sm);
    snapshot.environment.variables["CUPY_COMPILE_WITH_PTX"] = with_ptx;
    return findings_of("nvrtc-fits", snapshot).size();
  };
  EXPECT_EQ(failures("12.6", 120), 1U);
  EXPECT_EQ(failures("12.6", 120, "1"), 0U);
  EXPECT_EQ(failures("12.6", 90), 0U);
  EXPECT_EQ(failures("12.8", 120), 0U);
}

TEST(NvrtcFits, OneThatIsOlderThanTheGpuIsAWarningForAPackageWithNoKernels) {
  Snapshot snapshot = healthy_stack();
  std::vector<GpuBinary>& binaries = snapshot.software.environments.at(0).binaries;
  binaries = {{.package = "filters", .file = "/site/filters.so", .nvrtc = Version("12.6")}};
  EXPECT_THAT(findings_of("nvrtc-fits", snapshot), ::testing::IsEmpty());
  first_gpu(snapshot).sm = seen(100);
  EXPECT_EQ(findings_of("nvrtc-fits", snapshot).at(0).severity, Severity::warn);
  binaries[0].nvrtc = Version("12.8");
  EXPECT_THAT(findings_of("nvrtc-fits", snapshot), ::testing::IsEmpty());
}

TEST(NvrtcFits, OneThatWritesOnlyPtxMustBeNoNewerThanTheDriver) {
  Snapshot snapshot = healthy_stack();
  std::vector<GpuBinary>& binaries = snapshot.software.environments.at(0).binaries;
  binaries = {{.package = "md", .file = "/site/libmd.so", .nvrtc_for_ptx = Version("13.0")}};
  EXPECT_THAT(findings_of("nvrtc-fits", snapshot), ::testing::IsEmpty());
  binaries[0].nvrtc_for_ptx = Version("13.1");
  const Finding finding = findings_of("nvrtc-fits", snapshot).at(0);
  EXPECT_EQ(finding.cause, Cause::ptx_too_new);
  EXPECT_EQ(finding.severity, Severity::fail);
  EXPECT_THAT(finding.fix.summary, ::testing::HasSubstr("the NVRTC of CUDA 13.0"));

  std::vector<Package>& packages = snapshot.software.environments[0].packages;
  packages = {{.name = "nvidia-cuda-nvrtc", .version = "13.1.80"},
              {.name = "md", .version = "1", .requirements = {"nvidia-cuda-nvrtc>=13"}}};
  const auto installs_it = ::testing::Contains(::testing::HasSubstr("nvidia-cuda-nvrtc==13.0.*"));
  EXPECT_THAT(findings_of("nvrtc-fits", snapshot).at(0).fix.commands, installs_it);
  packages[1].requirements = {"nvidia-cuda-nvrtc>=13.1"};
  EXPECT_THAT(findings_of("nvrtc-fits", snapshot).at(0).fix.commands, ::testing::Not(installs_it));
}

}  // namespace
}  // namespace gpuvet::testing
