// Streams, containers, exceptions, virtual calls, static constructors and the file system.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <vector>

struct Noisy {
    explicit Noisy(const char* name) : name(name) { std::cout << "make " << name << '\n'; }
    virtual ~Noisy() { std::cout << "drop " << name << '\n'; }
    const char* name;
};

static Noisy global("global");

static void fail(int depth) {
    auto guard = std::make_shared<Noisy>("frame");
    if (depth > 0)
        fail(depth - 1);
    std::cout << std::vector<int>(3).at(5 - depth);
}

int main(int, char** argv) {
    namespace fs = std::filesystem;
    std::map<std::string, int> counts;
    for (std::string word; std::cin >> word;)
        counts[word]++;

    fs::current_path(argv[1]);
    fs::create_directories("a/b");
    {
        std::ofstream file("a/b/counts");
        for (const auto& [word, count] : counts)
            file << word << ' ' << count / 3.0 << '\n';
    }
    fs::copy_file("a/b/counts", "a/copy");
    std::cout << std::ifstream("a/copy").rdbuf() << fs::file_size("a/copy") << '\n';
    std::vector<fs::path> paths(fs::recursive_directory_iterator("."), {});
    std::sort(paths.begin(), paths.end());
    for (const auto& path : paths)
        std::cout << path << fs::equivalent(path, "a/copy") << '\n';
    std::cout << fs::remove_all("a") << '\n';

    try {
        fail(2);
    } catch (const std::out_of_range& error) {
        std::cout << error.what() << std::endl;
    }
    return 7;
}
