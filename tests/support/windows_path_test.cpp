#include "support/windows_path.hpp"

#include <gtest/gtest.h>

#include "support/path.hpp"
#include "support/text.hpp"
#include "support/windows_command.hpp"

namespace gpuvet {
namespace {

TEST(WindowsPath, TakesEverySpellingOfWindows) {
  EXPECT_EQ(from_windows_spelling(R"(c:\Program Files\x)"), "C:/Program Files/x");
  EXPECT_EQ(from_windows_spelling(R"(\\?\C:\x)"), "C:/x");
  EXPECT_EQ(from_windows_spelling(R"(\\host\share\x)"), R"(\\host\share/x)");
  EXPECT_EQ(from_windows_spelling(R"(\\?\UNC\host\share\x)"), R"(\\host\share/x)");
  EXPECT_EQ(from_windows_spelling(R"(..\x)"), "../x");
  EXPECT_EQ(windows_spelling(R"(\\host\share/x/y)"), R"(\\host\share\x\y)");
}

TEST(WindowsPath, NeverLeavesItsDrive) {
  EXPECT_EQ(join_path("C:/a", "D:/b"), "D:/b");
  EXPECT_EQ(join_path("C:/", "b"), "C:/b");
  EXPECT_EQ(parent_path("C:/a"), "C:/");
  EXPECT_EQ(parent_path("C:/"), "");
  EXPECT_EQ(normal_path("C:/a/../../b/./c"), "C:/b/c");
  EXPECT_EQ(normal_path(R"(\\host\share/a/../..)"), R"(\\host\share/)");
}

TEST(WindowsPath, LeavesThePathsOfLinuxAlone) {
  EXPECT_EQ(normal_path("//usr/lib"), "/usr/lib");
  EXPECT_EQ(join_path("/a", "c:d"), "/a/c:d");
  EXPECT_EQ(join_path("/a", "c:"), "/a/c:");
  EXPECT_EQ(join_path("/a", R"(\\b)"), R"(/a/\\b)");
  EXPECT_EQ(parent_path("/"), "/");
}

// The rows of Microsoft's "Parsing C command-line arguments", the other way round.
TEST(WindowsCommand, QuotesAsTheCLibrarySplits) {
  const auto line = [](const std::vector<std::string>& words) {
    return windows_command_line(words);
  };
  EXPECT_EQ(line({"a b c", "d", ""}), R"("a b c" d "")");
  EXPECT_EQ(line({R"(a\\\b)", "de fg"}), R"(a\\\b "de fg")");
  EXPECT_EQ(line({R"(a\"b)"}), R"("a\\\"b")");
  EXPECT_EQ(line({R"(C:\a b\)"}), R"("C:\a b\\")");
}

TEST(WindowsCommand, SplitsWhatWasQuotedForAShell) {
  const std::vector<std::string> words{R"(C:\O'Neil & Co\python.exe)", "", "torch>=2.7", R"(a"b)",
                                       "x"};
  std::string command;
  for (const std::string& word : words) command += shell_quote(word) + " ";
  EXPECT_EQ(words_of_command(command), words);
}

}  // namespace
}  // namespace gpuvet
