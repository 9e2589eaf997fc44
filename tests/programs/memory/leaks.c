/* Holds blocks in each kind of root, and loses others in each way. Every block has a size of its
 * own, by which the tests know it. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct node {
    struct node *next;
};

void *volatile in_global;
void *volatile in_table[4];
char *volatile inside;
__thread void *volatile in_thread_local;
static void *volatile passing;
static sem_t ready;

/* The compiler must make the block, and nothing is left pointing at it. Any thread may call it. */
// NOLINTBEGIN(clang-analyzer-*): it leaks, and asks for no bytes, on purpose
static APART void *block(size_t size)
{
    void *made = malloc(size);
    __asm__ volatile("" : "+r"(made) : : "memory");
    return made;
}
// NOLINTEND(clang-analyzer-*)

static APART void *pointing_at(void *target, size_t size)
{
    void *volatile *made = block(size);
    made[2] = target;
    return (void *)made;
}

static APART void hold_blocks(void)
{
    in_global = pointing_at(block(1001), 1002);
    in_table[2] = block(1003);
    inside = (char *)block(1004) + 100;
    in_thread_local = block(1005);
    void **mapped = mmap(NULL, 16 << 20, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    mapped[1000000] = block(1006);
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, block(1007));
    in_table[0] = block(0);
    void *volatile *large = in_table[1] = block(5 << 20);
    large[500000] = block(1008);
}

static APART void lose_blocks(void)
{
    block(101);
    pointing_at(pointing_at(block(201), 202), 102);
    void *volatile *cycle = block(103);
    cycle[0] = pointing_at((void *)cycle, 103);
    block(300000);
    /* The pointer stays in a freed block, and then in the block that takes its place. */
    free(pointing_at(block(104), 500));
    free(pointing_at(block(105), 600));
    in_table[3] = block(600);
    passing = realloc(block(10), 106);
    passing = NULL;
    /* The allocator's pointer to the free chunk after it points into this one. */
    block(5000 + 16);
}

static void *lose_and_end(void *lost)
{
    in_thread_local = block(107);
    return lost ? NULL : &ready;
}

static void *hold_and_wait(void *unused)
{
    void *volatile on_stack = block(1009);
    in_thread_local = block(1010);
    pthread_setname_np(pthread_self(), "keeper");
    sem_post(&ready);
    while (on_stack)
        pause();
    return unused;
}

static APART void use_threads(void)
{
    pthread_t waiting, ending;
    pthread_create(&waiting, NULL, hold_and_wait, NULL);
    sem_wait(&ready);
    pthread_create(&ending, NULL, lose_and_end, block(108));
    pthread_join(ending, NULL);
}

/* Keeps a list of 50 blocks whole, through a table that it moves all the time. */
static void *churn(void *unused)
{
    enum { BLOCKS = 50 };
    void **volatile table = calloc(BLOCKS, sizeof *table);
    for (int i = 0; i < BLOCKS; i++)
        table[i] = block(77);
    sem_post(&ready);
    for (size_t round = 0;; round++) {
        free(table[round % BLOCKS]);
        table[round % BLOCKS] = block(77);
        table = realloc(table, (BLOCKS + round % 7 * 300) * sizeof *table);
        for (volatile int work = 0; work < 300; work++)
            continue;
    }
    return unused;
}

static APART void serve(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, churn, NULL);
        sem_wait(&ready);
    }
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

static APART void fork_and_lose(void)
{
    void *volatile *inherited = in_global;
    if (fork() == 0) {
        inherited[0] = block(1011);
        block(109);
        _exit(0);
    }
    wait(NULL);
}

static APART void make_list(long length)
{
    struct node *head = NULL;
    for (long i = 0; i < length; i++) {
        struct node *node = block(sizeof *node);
        node->next = head;
        head = node;
    }
    in_global = head;
}

/* Like a sanitizer's. */
static APART void lose_in_shadow(void)
{
    size_t size = (size_t)1 << 40;
    void **shadow = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shadow == MAP_FAILED || madvise(shadow, size, MADV_DONTDUMP) != 0)
        exit(4);
    *shadow = block(107);
}

static APART void exit_holding(void)
{
    void *volatile on_stack = block(1012);
    exit(on_stack ? 3 : 1);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    sem_init(&ready, 0, 0);
    if (strcmp(mode, "list") == 0) {
        make_list(atol(arguments[2]));
        return 0;
    }
    hold_blocks();
    dlopen("libm.so.6", RTLD_NOW);
    if (strcmp(mode, "threads") == 0 || strcmp(mode, "exit") == 0)
        use_threads();
    if (strcmp(mode, "shadow") == 0)
        lose_in_shadow();
    lose_blocks();
    if (strcmp(mode, "exit") == 0)
        exit_holding();
    if (strcmp(mode, "fork") == 0)
        fork_and_lose();
    if (strcmp(mode, "serve") == 0)
        serve();
    if (strcmp(mode, "killed") == 0)
        raise(SIGKILL);
    return 0;
}
