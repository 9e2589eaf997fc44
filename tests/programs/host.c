/* Runs each library named in turn, from another folder, and prints where it was loaded. */
#include "modes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    int home = open(".", O_RDONLY);
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        CHECK(library && chdir("/") == 0);
        void (*run)(void) = dlsym(library, "run");
        printf("%p\n", (void *)run);
        run();
        CHECK(dlclose(library) == 0 && fchdir(home) == 0);
    }
    return 0;
}
