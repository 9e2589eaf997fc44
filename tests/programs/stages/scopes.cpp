// Stages in the places that only C++ has.
#include <stdexcept>
#include <string>
#include <tare.h>
#include <thread>

struct Global {
    Global()
    {
        TARE_STAGE("constructor");
    }
    ~Global()
    {
        TARE_STAGE("destructor");
    }
} global;

template <typename T> void generic(const std::string &name)
{
    TARE_STAGE("template");
    TARE_STAGE(name.c_str());
}

inline void fail()
{
    TARE_STAGE("throws");
    throw std::runtime_error("on purpose");
}

int main()
{
    try {
        fail();
    } catch (const std::exception &) {
        TARE_STAGE("catches");
    }
    generic<int>("first");
    generic<int>("second");
    generic<char>("second");
    std::thread([] { TARE_STAGE("lambda"); }).join();
}
