// Inlined C++ functions of each kind of scope, for the symbolizer to name.
#include <algorithm>
#include <cstdio>
#include <vector>

#define INLINED inline __attribute__((always_inline))

volatile int seed = 3;

namespace geometry
{
namespace
{
struct Hidden {
    static INLINED int scale(int size)
    {
        return size * seed;
    }
};
} // namespace

template <typename Number> struct Box {
    Number side;
    Number area() const;
};

template <typename Number> INLINED Number Box<Number>::area() const
{
    return Hidden::scale(side) * seed;
}

__attribute__((noinline)) int total_area(std::vector<Box<int>> &boxes)
{
    std::sort(boxes.begin(), boxes.end(), [](Box<int> a, Box<int> b) { return a.side < b.side; });
    int total = 0;
    for (const Box<int> &box : boxes)
        total += box.area();
    return total;
}
} // namespace geometry

int main(int count, char **)
{
    std::vector<geometry::Box<int>> boxes(count, {seed});
    std::printf("%d\n", geometry::total_area(boxes));
}
