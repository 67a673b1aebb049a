// Packages and programs that no record knows, judged from their files alone.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/helpers/run.hpp"
#include "tests/helpers/scratch_folder.hpp"
#include "tests/probe/fixtures/elf_writer.hpp"
#include "tests/probe/fixtures/pe_writer.hpp"

namespace gpuvet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string kernels(const std::vector<std::vector<std::string>>& fatbins, ElfSpec spec = {}) {
  for (const std::vector<std::string>& targets : fatbins)
    spec.sections[".nv_fatbin"] += write_fatbin(targets);
  return write_elf(spec);
}

class GpuPackages : public ::testing::Test {
 protected:
  GpuPackages() {
    root.write("/env/pyvenv.cfg", "home = /usr/bin\nversion = 3.12.3\n");
    root.write("/usr/bin/python3.12", "");
    root.link("/env/bin/python", "/usr/bin/python3.12");
    root.folder(site);
  }

  void wheel(const std::string& name, const std::map<std::string, std::string>& files,
             const std::string& needs = "") const {
    std::string record;
    for (const auto& [file, contents] : files) {
      root.write(site + "/" + file, contents);
      record += fmt::format("{},sha256=x,{}\n", file, contents.size());
    }
    const std::string info = fmt::format("{}/{}-1.0.dist-info/", site, name);
    root.write(info + "RECORD", record);
    root.write(info + "METADATA", needs.empty() ? "" : "Requires-Dist: " + needs + "\n");
  }

  RunResult doctor(const std::string& gpu, const std::string& driver = "580",
                   const std::vector<std::string>& more = {}) const {
    std::vector<std::string> words{"doctor", "--root",   root.path(),
                                   "--gpu",  gpu,        "--driver",
                                   driver,   "--ignore", "driver-end-of-life"};
    words.insert(words.end(), more.begin(), more.end());
    return run_gpuvet(words);
  }

  /// "fail gpu-unsupported", one for each failure and warning.
  std::string faults(const std::string& gpu, const std::string& driver = "580") const {
    const JsonDocument report = doctor(gpu, driver, {"--format", "json"}).json();
    std::string text;
    for (const JsonValue finding : report.root().at("findings").elements()) {
      const std::string& severity = finding.at("severity").as_string();
      if (severity != "info") text += severity + " " + finding.at("code").as_string();
    }
    return text;
  }

  ScratchFolder root;
  const std::string site = "/env/lib/python3.12/site-packages";
};

TEST_F(GpuPackages, FailOnAGpuThatTheyHaveNoCodeFor) {
  wheel("splat", {{"splat/ops.so", kernels({{"sm_80"}})}});
  EXPECT_EQ(faults("A100"), "");
  EXPECT_EQ(faults("H100"), "fail gpu-unsupported");
  EXPECT_EQ(faults("T4"), "fail gpu-unsupported");
  EXPECT_THAT(doctor("H100").out, HasSubstr("splat holds no code for the H100 (sm_90)"));
}

TEST_F(GpuPackages, MayHoldKernelsForSomeGpusAlone) {
  wheel("serve", {{"serve/core.so", kernels({{"sm_75", "sm_80", "sm_90"}, {"sm_75"}})},
                  {"serve/hopper.so", kernels({{"sm_90a"}})}});
  EXPECT_EQ(faults("A100"), "");
  EXPECT_EQ(faults("H100"), "");
  EXPECT_EQ(faults("B200"), "fail gpu-unsupported");
}

TEST_F(GpuPackages, AreJudgedByTheirMainFileWhereATinyOneNeedsANewerDriver) {
  const ElfSpec large{.sections = {{".rodata", std::string(900'000, 'x')}}};
  wheel("tensor", {{"tensor/core.so", kernels({{"sm_75", "sm_80", "sm_90"}}, large)},
                   {"tensor/cluster.so", kernels({{"compute_52@8.8"}})}});
  EXPECT_EQ(faults("A100", "550"), "");
  EXPECT_EQ(faults("V100", "550"), "fail gpu-unsupported");
}

TEST_F(GpuPackages, ThatCameAsADependencyDoNotFailTheStack) {
  wheel("serve", {{"serve/core.so", kernels({{"sm_75", "sm_80", "sm_90", "sm_100"}})}}, "extra");
  wheel("extra", {{"extra/ops.so", kernels({{"sm_80", "sm_90"}})}});
  EXPECT_EQ(faults("T4"), "");
  EXPECT_EQ(faults("B200"), "warn gpu-unsupported");
  EXPECT_EQ(doctor("B200", "580", {"--framework", "extra"}).status, 1);
}

TEST_F(GpuPackages, CanBeNamedOnlyIfKnownOrInstalled) {
  wheel("splat", {{"splat/ops.so", kernels({{"sm_80"}})}});
  EXPECT_EQ(doctor("A100", "580", {"--framework", "splat"}).status, 0);
  EXPECT_EQ(doctor("A100", "580", {"--framework", "vllm"}).status, 1);
  EXPECT_EQ(doctor("A100", "580", {"--framework", "splot"}).status, 2);
}

TEST_F(GpuPackages, NeedTheDriverOfTheirCudaEvenIfItIsLinkedStatically) {
  wheel("splat", {{"splat/ops.so", kernels({{"sm_80", "compute_80@9.0"}})}});
  EXPECT_EQ(faults("A100", "550"), "fail driver-too-old");
  EXPECT_EQ(faults("A100", "580"), "");
}

TEST_F(GpuPackages, NeedTheDriverOfTheCudaThatTheirCubinsName) {
  const auto faults_with = [&](char toolkit) {
    std::string cubin = std::string(ELFMAG) + std::string(60, '\0');
    cubin[EI_ABIVERSION] = 7;
    cubin[offsetof(Elf64_Ehdr, e_version)] = toolkit;
    wheel("sketch", {{"sketch/ops.so",
                      write_elf({.sections = {{".nv_fatbin", write_fatbin({"sm_75"}, cubin)}}})}});
    return faults("T4", "470");
  };
  EXPECT_EQ(faults_with(118), "");
  EXPECT_EQ(faults_with(124), "fail driver-too-old");
}

TEST_F(GpuPackages, ThatRequireABuildForEachCudaUseOnlyOne) {
  wheel("link_cu12", {{"link_cu12/ops.so", kernels({{"sm_80", "compute_80@8.4"}})}});
  wheel("link_cu13", {{"link_cu13/ops.so", kernels({{"sm_80", "compute_80@9.0"}})}});
  EXPECT_EQ(faults("A100", "550"), "fail driver-too-old");
  wheel("link", {}, "link-cu12\nRequires-Dist: link-cu13");
  EXPECT_EQ(faults("A100", "550"), "");
  EXPECT_EQ(faults("A100", "470"), "fail driver-too-old");
}

TEST_F(GpuPackages, ThatRequireABuildForEachGpuUseOnlyOne) {
  wheel("net_sm89", {{"net_sm89/ops.so", kernels({{"sm_89", "compute_89@9.3"}})}});
  wheel("net_sm120", {{"net_sm120/ops.so", kernels({{"sm_120"}})}});
  wheel("net", {}, "net-sm89\nRequires-Dist: net-sm120\nRequires-Dist: nvidia-cublas");
  EXPECT_EQ(faults("RTX 4090"), "");
  EXPECT_EQ(faults("RTX 5090"), "");
  EXPECT_EQ(faults("A100"), "fail gpu-unsupported");
  EXPECT_EQ(faults("H100"), "fail gpu-unsupported");
}

TEST_F(GpuPackages, NeedTheirSymbolsFromTheLibraryThatAnotherWheelSupplies) {
  const std::string symbol = "_ZN4pool8allocateEm";
  wheel("rank", {{"rank/ops.so", kernels({{"sm_80"}}, {.needed = {"libpool.so"},
                                                       .imports = {{symbol}},
                                                       .flags_1 = DF_1_NOW})}});
  const auto supply = [&](const std::string& name) {
    wheel("libpool",
          {{"libpool/lib64/libpool.so", write_elf({.soname = "libpool.so", .exports = {{name}}})}});
  };
  supply(symbol);
  EXPECT_EQ(faults("A100"), "");
  supply("_ZN4pool2v28allocateEm");
  EXPECT_EQ(faults("A100"), "fail extension-mismatch");
  EXPECT_THAT(doctor("A100").out, HasSubstr("another release of libpool"));
}

TEST_F(GpuPackages, NeedAModuleForThisPython) {
  const std::string module = kernels({{"sm_80"}});
  wheel("graph", {{"_graph.cpython-310-x86_64-linux-gnu.so", module}});
  EXPECT_EQ(faults("A100"), "fail extension-mismatch");
  wheel("graph", {{"_graph.cpython-310-x86_64-linux-gnu.so", module},
                  {"_graph.cpython-312-x86_64-linux-gnu.so", module}});
  EXPECT_EQ(faults("A100"), "");
}

TEST_F(GpuPackages, NeedAModuleForThisSystem) {
  const auto faults_with = [&](const std::string& code) {
    wheel("clip", {{"clip/__init__.py", code},
                   {"clip/clip.pyd", write_pe({.name = "clip.pyd", .imports = {{"c10.dll"}}})}});
    return faults("A100");
  };
  EXPECT_EQ(faults_with("from .clip import *"), "fail extension-mismatch");
  EXPECT_EQ(faults_with("if os.name == 'nt':\n  from .clip import *"), "");
}

TEST_F(GpuPackages, AreNotHiddenByTheLibrariesThatTheyLinkStatically) {
  const std::vector<std::string> own{"sm_75", "sm_80", "sm_90"};
  const std::vector<std::string> linked{"sm_60", "sm_70", "sm_80", "sm_90"};
  wheel("mesh", {{"mesh/core.so", kernels({linked, linked, linked, own})},
                 {"mesh/ops.so", kernels({own})}});
  EXPECT_EQ(faults("V100"), "fail gpu-unsupported");
  EXPECT_EQ(faults("T4"), "");
}

TEST_F(GpuPackages, ThatMostlyHaveNoKernelsOnlyWarnOfThoseForNewerGpus) {
  root.write("/usr/lib/libcudart.so.12", write_elf({.soname = "libcudart.so.12"}));
  wheel("store",
        {{"store/engine.so", write_elf({.needed = {"libcudart.so.12"},
                                        .sections = {{".rodata", std::string(9000, 'x')}}})},
         {"store/experts.so", kernels({{"sm_80", "sm_90"}})}});
  EXPECT_EQ(faults("T4"), "warn gpu-unsupported");
}

TEST_F(GpuPackages, LoadTheAlternativeThatTheDriverCanRun) {
  wheel("chat", {{"chat/cuda_v12/ops.so", kernels({{"sm_80", "compute_80@8.4"}})},
                 {"chat/cuda_v13/ops.so", kernels({{"sm_80", "compute_80@9.0"}})}});
  EXPECT_EQ(faults("A100", "550"), "");
  EXPECT_EQ(faults("A100", "470"), "fail driver-too-old");
}

TEST_F(GpuPackages, NeedTheCudaLibrariesThatTheyLink) {
  wheel("splat", {{"splat/ops.so", kernels({{"sm_80"}}, {.needed = {"libcudart.so.12"}})}});
  EXPECT_EQ(faults("A100"), "fail library-missing");
  root.write(site + "/nvidia/cuda_runtime/lib/libcudart.so.12", write_elf({}));
  EXPECT_EQ(faults("A100"), "fail library-missing") << "the loader does not look in other wheels";
  const ElfSpec linked{.needed = {"libcudart.so.12"},
                       .runpath = "$ORIGIN/../nvidia/cuda_runtime/lib"};
  wheel("splat", {{"splat/ops.so", kernels({{"sm_80"}}, linked)}});
  EXPECT_EQ(faults("A100"), "");
}

TEST_F(GpuPackages, MayOpenTheLibrariesThatATableOfTheirsNames) {
  root.write(site + "/nvidia/cuda_runtime/lib/libcudart.so.12", write_elf({}));
  const auto faults_with = [&](const std::string& table) {
    wheel("index", {{"index/ops.so", kernels({{"sm_80"}}, {.needed = {"libcudart.so.12"}})},
                    {"index/__init__.py", "for file in distribution(name).files: CDLL(file)"},
                    {"index/preload.json", table}});
    return faults("A100");
  };
  EXPECT_EQ(faults_with(R"(["libcudart.so.12"])"), "");
  EXPECT_EQ(faults_with(R"(["libgomp.so.1"])"), "fail library-missing");
}

TEST_F(GpuPackages, NeedWhatEveryModuleThatLeadsToTheirKernelsNeeds) {
  const auto module = [](const std::string& name, const std::vector<std::string>& needed) {
    return write_elf({.needed = needed, .rpath = "$ORIGIN/lib", .exports = {{"PyInit_" + name}}});
  };
  const std::string engine = kernels({{"sm_80"}}, {.soname = "libengine.so.1"});
  std::map<std::string, std::string> files{
      {"grid/lib/libengine.so", engine},
      {"grid/lib/libengine.so.1", engine},
      {"grid/lib/libio.so", write_elf({.needed = {"libcudart.so.12"}})},
      {"grid/core.so", module("core", {"libengine.so.1", "libio.so"})}};
  const auto faults_with = [&](const std::string& file, const std::string& contents) {
    auto changed = files;
    changed[file] = contents;
    wheel("grid", changed);
    return faults("A100");
  };
  EXPECT_EQ(faults_with("grid/__init__.py", "from . import core"), "fail library-missing");
  EXPECT_EQ(faults_with("grid/__init__.py", "ctypes.CDLL(here / 'libengine.so')"), "");
  EXPECT_EQ(faults_with("grid/plain.so", module("plain", {"libengine.so.1"})), "");
  EXPECT_EQ(faults_with("grid/core.so", module("core", {"libio.so"})), "");
}

TEST_F(GpuPackages, NeedWhatAModuleNeedsThatTheyAlwaysImport) {
  const auto faults_with = [&](const std::string& first, const std::string& second = "") {
    const auto module = [](const std::string& name, const std::vector<std::string>& needed) {
      return write_elf({.needed = needed, .rpath = "$ORIGIN", .exports = {{"PyInit_" + name}}});
    };
    wheel("film", {{"film/__init__.py", first},
                   {"film/sdk/__init__.py", second},
                   {"film/sdk/tools.py", ""},
                   {"film/lib/libengine.so", kernels({{"sm_80"}})},
                   {"film/lib/plain.so", module("plain", {"libengine.so"})},
                   {"film/lib/video.so", module("video", {"libengine.so", "libavcodec.so.58"})}});
    return faults("A100");
  };
  for (const char* line : {"import os, film.lib.video as v", "from .lib import (plain, video)",
                           "from film.lib.video import *"}) {
    EXPECT_EQ(faults_with(line), "fail library-missing") << line;
  }
  EXPECT_EQ(faults_with("from .sdk.tools import x", "from ..lib import video"),
            "fail library-missing");
  for (const char* line : {"from .lib import plain", "try:\n  from .lib import video",
                           "# import film.lib.video", "from video import x", "from  import "}) {
    EXPECT_EQ(faults_with(line, "from ..lib import video"), "") << line;
  }
}

TEST_F(GpuPackages, NeedWhatThePluginsThatLinkTheirKernelsNeed) {
  const auto faults_with = [&](const std::string& code) {
    wheel("spore", {{"spore/__init__.py", code},
                    {"spore/libops.so", kernels({{"sm_80"}})},
                    {"spore/libplugin.so", write_elf({.needed = {"libops.so", "libcudart.so.11.0"},
                                                      .rpath = "$ORIGIN"})}});
    return faults("A100");
  };
  EXPECT_EQ(faults_with(""), "fail library-missing");
  EXPECT_EQ(faults_with("ctypes.CDLL(here / 'libops.so')"), "");
}

TEST_F(GpuPackages, FindWhatTheirModuleKnowsWhereToFind) {
  root.write(site + "/nvidia/cuda_runtime/lib/libcudart.so.12", write_elf({}));
  wheel("grid", {{"grid/libengine.so", kernels({{"sm_80"}}, {.needed = {"libcudart.so.12"}})},
                 {"grid/core.so", write_elf({.needed = {"libengine.so"},
                                             .rpath = "$ORIGIN:$ORIGIN/../nvidia/cuda_runtime/lib",
                                             .exports = {{"PyInit_core"}}})}});
  EXPECT_EQ(faults("A100"), "");
}

TEST_F(GpuPackages, WithNoKernelsNeedAnyCudaLibraryThatTheyLink) {
  wheel("waves", {{"waves/fft.so", write_elf({.needed = {"libcufft.so.11"}})}});
  EXPECT_EQ(faults("A100"), "fail library-missing");
  root.write("/usr/lib/libcufft.so.11", write_elf({.soname = "libcufft.so.11"}));
  EXPECT_EQ(faults("A100"), "");
}

TEST_F(GpuPackages, ThatCarryALibcudaNeedAHostThatItFits) {
  const auto carry = [&](const std::string& name, std::uint32_t status, const std::string& call,
                         const std::string& constants = "") {
    wheel("trace",
          {{"trace/ops.so",
            kernels({{"sm_80", "sm_86"}},
                    {.needed = {name}, .rpath = "$ORIGIN/../trace.libs", .imports = {{call}}})},
           {"trace.libs/" + name,
            write_elf({.soname = name,
                       .exports = {{"cuInit", returning(status)}, {"cuGetErrorName"}},
                       .sections = {{".rodata", constants}}})}});
  };
  carry("libcuda-0123abcd.so.550.54.15", 0, "cuInit");
  EXPECT_EQ(faults("A100", "550.54.15"), "");
  EXPECT_EQ(faults("A100", "580"), "fail forward-compat-unsupported");
  carry("libcuda-0123abcd.so.1", 0, "cuInit",
        "/usr/share/nvidia/nvidia-application-profiles-545.23.08-rc");
  EXPECT_EQ(faults("A100", "535"), "");
  EXPECT_EQ(faults("A100", "550"), "fail forward-compat-unsupported");
  carry("libcuda-0123abcd.so", 34, "cuInit");
  EXPECT_EQ(faults("A100"), "fail driver-stub");
  carry("libcuda-0123abcd.so", 34, "cuGetErrorName");
  EXPECT_EQ(faults("A100"), "") << "the runtime opens the host's";
}

TEST_F(GpuPackages, MustLinkTheCudaLibrariesThatTheirModuleCalls) {
  const auto faults_with = [&](const std::vector<std::string>& needed, const std::string& code) {
    wheel("chat", {{"chat/__init__.py", code},
                   {"chat/core.so", kernels({{"sm_80"}}, {.needed = needed,
                                                          .exports = {{"PyInit_core"}},
                                                          .imports = {{"cuMemCreate"}}})}});
    return faults("A100");
  };
  EXPECT_EQ(faults_with({}, "from . import core"), "fail library-missing");
  EXPECT_EQ(faults_with({"libcuda.so.1"}, "from . import core"), "");
  EXPECT_EQ(faults_with({}, "ctypes.CDLL('libcuda.so.1', ctypes.RTLD_GLOBAL)"), "");
}

TEST_F(GpuPackages, OfNvidiasWereAskedForUnlessAFrameworkMayHaveLeftThem) {
  wheel("nvidia_cuda_nvcc", {});
  wheel("nvidia_cudnn_cu13", {});
  EXPECT_EQ(doctor("A100", "550", {"--env", "/env"}).status, 0);
  wheel("nvidia_cufftmp_cu13", {});
  EXPECT_THAT(doctor("A100", "550", {"--env", "/env"}).out, HasSubstr("uses CUDA 13"));
}

TEST_F(GpuPackages, InRustOpenTheDriverAndHandItPtx) {
  const std::string ptx = "// Generated by LLVM NVPTX Back-End\n.version 7.0\n.target sm_80\n";
  const auto install = [&](const std::string& constants, const std::string& artifacts = "") {
    wheel("oxide", {{"oxide/native.so", write_elf({.sections = {{".comment", "rustc version"},
                                                                {".oxart", artifacts},
                                                                {".rodata", constants}}})}});
  };
  install(ptx);
  EXPECT_EQ(faults("T4"), "") << "it does not open the driver";
  install("cuModuleLoadData cuCtxGetDevice_v2" + ptx);
  EXPECT_EQ(faults("T4"), "fail gpu-unsupported");
  EXPECT_EQ(faults("A100", "550"), "");
  install("cuModuleLoadData cuCtxGetDevice_v2 CUDA driver too old: built against", ptx);
  EXPECT_EQ(faults("T4"), "fail gpu-unsupported");
  EXPECT_EQ(faults("A100", "550"), "fail driver-too-old");
}

TEST_F(GpuPackages, OnCupyMayCompileKernelsThatAreNotJudged) {
  wheel("decide", {}, "cupy-cuda12x");
  EXPECT_THAT(doctor("T4", "580", {"--env", "/env"}).out, HasSubstr("decide"));
}

TEST_F(GpuPackages, NeedTheGlibcOfAFunctionThatTheyAskForWithNoVersion) {
  wheel("graph", {{"graph/core.so", kernels({{"sm_80"}}, {.imports = {{"__isoc23_strtol"}}})}});
  EXPECT_THAT(doctor("A100").out, HasSubstr("graph needs glibc 2.38"));
}

TEST_F(GpuPackages, CountInAnEditableInstall) {
  root.write("/src/splat/__init__.py", "");
  root.write("/src/splat/ops.so", kernels({{"sm_80"}}));
  root.write(site + "/__editable___splat_1_0_finder.py", "MAPPING = {'splat': '/src/splat'}\n");
  EXPECT_EQ(faults("H100"), "fail gpu-unsupported");
}

TEST_F(GpuPackages, CountOutsideEveryEnvironmentAndSpareAnUnusedToolkit) {
  root.write("/app/libggml-cuda.so", kernels({{"sm_86", "compute_80@8.4"}}));
  root.write("/usr/local/cuda/version.json", R"({"cuda": {"version": "13.0.0"}})");
  root.write("/usr/local/cuda/bin/nvcc", "");
  EXPECT_THAT(doctor("T4").out, HasSubstr("llama.cpp holds no code for"));
  EXPECT_THAT(faults("A10", "550"), Not(HasSubstr("fail")));
}

TEST_F(GpuPackages, CountAsThePluginsOfAnInspectedProgram) {
  root.write("/app/server", write_elf({.needed = {"libengine.so"},
                                       .runpath = "$ORIGIN",
                                       .interpreter = "/lib64/ld-linux-x86-64.so.2"}));
  root.write("/app/libengine.so", write_elf({.soname = "libengine.so"}));
  root.write("/app/libengine-cuda.so", kernels({{"sm_86"}}));
  const auto inspect = [&](const char* gpu) {
    return run_gpuvet(
        {"inspect", "/app/server", "--root", root.path(), "--gpu", gpu, "--driver", "580"});
  };
  EXPECT_EQ(inspect("A10").status, 0);
  EXPECT_THAT(inspect("T4").out, HasSubstr("libengine-cuda.so is built for sm_86"));
  EXPECT_EQ(inspect("T4").status, 1);
}

}  // namespace
}  // namespace gpuvet::testing
