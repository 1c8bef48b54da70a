#include <algorithm>
#include <exception>
#include <future>
#include <io/parallel.hpp>
#include <mutex>
#include <vector>

namespace trellis::io {

void parallel_for(int threads, std::size_t count, const Task& work, const Task& prepare) {
  std::mutex mutex;
  std::size_t next = 0, end = count;  // the end moves to the first task that fails
  std::exception_ptr failure;
  const auto take_tasks = [&] {
    for (std::unique_lock lock{mutex}; next < end;) {
      const std::size_t task = next++;
      try {
        if (prepare) prepare(task);
        lock.unlock();
        work(task);
        lock.lock();
      } catch (...) {
        if (!lock) lock.lock();
        if (task < end) failure = std::current_exception();
        end = std::min(end, task);
      }
    }
  };
  {
    std::vector<std::future<void>> others;  // each waits for its thread as it goes
    while (others.size() + 1 < std::min<std::size_t>(threads, count))
      others.push_back(std::async(std::launch::async, take_tasks));
    take_tasks();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace trellis::io
