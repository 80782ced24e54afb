// The standard headers that most files need. GCC parses them once for each build, and not once for each file.
// A file still includes what it uses: nvcc and clang-tidy do not see this.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <vector>
