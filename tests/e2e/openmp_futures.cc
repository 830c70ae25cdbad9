// One thread of a team waits on a std::future, or on a lock: `openmp_futures SHAPE`.
#include <future>
#include <mutex>
#include <string>
#include <thread>

int main(int count, char **words) {
    using namespace std::chrono_literals;
    std::string shape = count == 2 ? words[1] : "";
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    std::mutex mutex;
    if (shape == "promised")
        std::thread([&] {
            std::this_thread::sleep_for(1h);
            promise.set_value();
        }).detach();
#pragma omp parallel
    if (shape == "locked") {
        mutex.lock();
    } else {
#pragma omp single
        if (shape == "promised")
            future.get();
        else
            while (future.wait_for(shape == "polled" ? 10ms : 1h) == std::future_status::timeout)
                continue;
    }
}
