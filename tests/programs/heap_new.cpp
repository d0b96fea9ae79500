// Allocates with each form of new, and with what the allocator has of its own. With -DREPLACES it
// has its own operator, which every form must still reach.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <new>

#define SITE extern "C" __attribute__((noipa))

struct alignas(256) Aligned {
    char bytes[2048];
};

struct Object {
    char bytes[1001];
};

static void *volatile kept;
static int replaced_calls;

#ifdef REPLACES
void *operator new(size_t size)
{
    replaced_calls++;
    void *block = malloc(size);
    return block ? block : throw std::bad_alloc();
}

void operator delete(void *block) noexcept
{
    free(block);
}
#endif

SITE void by_new()
{
    kept = new Object;
}

SITE void by_array()
{
    kept = new char[1002];
}

SITE void by_nothrow()
{
    kept = new (std::nothrow) char[1003];
}

SITE void by_aligned()
{
    kept = new Aligned;
}

SITE void is_deleted()
{
    delete static_cast<Object *>(kept = new Object);
    delete[] static_cast<char *>(kept = new char[1002]);
    delete static_cast<Aligned *>(kept = new Aligned);
}

SITE void by_extension(const char *allocating, const char *freeing)
{
    auto allocate = (void *(*)(size_t, int))dlsym(RTLD_DEFAULT, allocating);
    auto release = (void (*)(void *, int))dlsym(RTLD_DEFAULT, freeing);
    release(allocate(5000, 0), 0);
    kept = allocate(1004, 0);
}

int main(int count, char **words)
{
    volatile size_t too_much = size_t(1) << 60;
    try {
        if (count == 1)
            kept = new char[too_much];
    } catch (std::bad_alloc &) {
        puts("thrown");
    }
    replaced_calls = 0;
    by_new(), by_array(), by_nothrow(), by_aligned(), is_deleted();
    if (count > 2)
        by_extension(words[1], words[2]);
    printf("%d\n", replaced_calls);
}
