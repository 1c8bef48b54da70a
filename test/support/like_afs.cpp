// Preloaded, this makes the file system refuse what AFS refuses: hard links, and the exchange of two folders.
#include <cerrno>

namespace {

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

extern "C" {
int link(const char*, const char*) { return fail_with(EXDEV); }
int linkat(int, const char*, int, const char*, int) { return fail_with(EXDEV); }
int renameat2(int, const char*, int, const char*, unsigned) { return fail_with(EINVAL); }
}
