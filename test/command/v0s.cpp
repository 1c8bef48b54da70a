#include <command/workspace.hpp>

namespace trellis::test::v0_command {

TEST_CASE_METHOD(Workspace, "V0s are written on request, are checked by --resume, and do not outlive their result") {
  simulate("decays", "--detector its2 --decays 1");
  const std::string reco = "reco decays -o result --resume --set output.v0s=true";
  succeed(reco);
  const std::string table = contents(path() / "result/v0s.csv");
  CHECK(count("v0s") > 20);
  CHECK(std::ranges::count(table, '\n') == count("v0s") + 1);

  CHECK_THAT(succeed(reco).output, Catch::Contains("complete already"));
  write("result/v0s.csv", table.substr(0, table.size() / 2));
  succeed(reco);
  CHECK(contents(path() / "result/v0s.csv") == table);

  succeed(reco + " --format npy");
  CHECK(exists(path() / "result/v0s.npy"));
  CHECK_FALSE(exists(path() / "result/v0s.csv"));
  succeed("reco decays -o result --format npy");
  CHECK_FALSE(exists(path() / "result/v0s.npy"));
}

}  // namespace trellis::test::v0_command
