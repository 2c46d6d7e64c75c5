#include "spanfit/output_file.h"

#include <grp.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "support/matchers.h"

namespace spanfit::internal {
namespace {

namespace fs = std::filesystem;

class OutputFileTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "spanfit-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    directory = name;
    path = directory / "result";
    std::ofstream(path) << "old";
  }
  void TearDown() override { fs::remove_all(directory); }

  static void write_new_contents(const fs::path& target) {
    OutputFile file(target);
    file.write("new");
    file.commit();
  }
  std::string read_contents() const {
    std::ifstream stream(path);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  fs::path directory;
  fs::path path;
};

TEST_F(OutputFileTest, LeavesNoTemporaryFileWithoutCommit) {
  OutputFile(path).write(std::string(1 << 20, 'x'));
  EXPECT_EQ(read_contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(directory), {}), 1);
}

TEST_F(OutputFileTest, ReplacesTheFileAndKeepsItsPermissions) {
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, private_file);
  write_new_contents(path);
  EXPECT_EQ(read_contents(), "new");
  EXPECT_EQ(fs::status(path).permissions(), private_file);
}

constexpr const char* kAccessAcl = "system.posix_acl_access";
constexpr uid_t kOwnerId = 1234;
constexpr uid_t kWriterId = 4321;

/// In the kernel's encoding: the owner and kWriterId may read and write, and nobody else.
std::string make_acl() {
  struct Entry {
    std::uint16_t tag;
    std::uint16_t permissions;
    std::uint32_t id = ~0U;
  };
  const struct {
    std::uint32_t version = 2;
    // The owner, a named user, the group, the mask and others.
    Entry entries[5] = {{0x01, 6}, {0x02, 6, kWriterId}, {0x04, 0}, {0x10, 6}, {0x20, 0}};
  } acl;
  return {reinterpret_cast<const char*>(&acl), sizeof acl};
}

bool set_acl(const fs::path& path, const char* name = kAccessAcl) {
  const std::string acl = make_acl();
  return setxattr(path.c_str(), name, acl.data(), acl.size(), 0) == 0;
}

std::string get_acl(const fs::path& path) {
  std::string acl(256, '\0');
  acl.resize(std::max<ssize_t>(0, getxattr(path.c_str(), kAccessAcl, acl.data(), acl.size())));
  return acl;
}

std::tuple<uid_t, gid_t, mode_t> get_ownership(const fs::path& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return {status.st_uid, status.st_gid, status.st_mode};
}

TEST_F(OutputFileTest, KeepsTheAcl) {
  if (!set_acl(path)) GTEST_SKIP() << "the file system has no ACLs";
  write_new_contents(path);
  EXPECT_EQ(get_acl(path), make_acl());
}

TEST_F(OutputFileTest, DoesNotInheritAnAclThatTheOldFileLacked) {
  if (!set_acl(directory, "system.posix_acl_default"))
    GTEST_SKIP() << "the file system has no ACLs";
  write_new_contents(path);
  EXPECT_EQ(get_acl(path), "");
}

TEST_F(OutputFileTest, KeepsAnotherOwner) {
  if (chown(path.c_str(), kOwnerId, kOwnerId) != 0) GTEST_SKIP() << "needs root";
  const auto expected = get_ownership(path);
  write_new_contents(path);
  EXPECT_EQ(get_ownership(path), expected);
}

TEST_F(OutputFileTest, KeepsAnOwnerThatTheWriterMayNotSet) {
  if (chown(path.c_str(), kOwnerId, kOwnerId) != 0) GTEST_SKIP() << "needs root";
  std::ofstream(path) << "longer than the new contents";
  chmod(directory.c_str(), 0777);
  chmod(path.c_str(), 0606);  // The owning group is barred.
  const auto expected = get_ownership(path);
  const auto write_as_another_user = [&] {
    if (setgroups(0, nullptr) != 0 || setgid(kWriterId) != 0 || setuid(kWriterId) != 0) _exit(1);
    write_new_contents(path);
    _exit(0);
  };
  EXPECT_EXIT(write_as_another_user(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(read_contents(), "new");
  EXPECT_EQ(get_ownership(path), expected);
  EXPECT_EQ(std::distance(fs::directory_iterator(directory), {}), 1);
}

TEST_F(OutputFileTest, WritesThroughASymlink) {
  fs::create_symlink("result", directory / "link");
  write_new_contents(directory / "link");
  EXPECT_EQ(read_contents(), "new");
  EXPECT_TRUE(fs::is_symlink(directory / "link"));
}

TEST_F(OutputFileTest, NamesThePathAndTheCause) {
  EXPECT_THAT([&] { write_new_contents(directory / "no/file"); },
              IsRefusedWith("no/file: No such file"));
  EXPECT_THAT([&] { write_new_contents(directory); }, IsRefusedWith("Is a directory"));
}

}  // namespace
}  // namespace spanfit::internal
