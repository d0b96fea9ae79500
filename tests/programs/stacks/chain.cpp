#include "spin.h"

namespace shapes
{
template <typename T> struct Box {
    KEPT static void leaf(T)
    {
        SPIN();
    }
    __attribute__((always_inline)) void inlined()
    {
        leaf(T());
        STAY();
    }
};

KEPT void outer()
{
    Box<int>().inlined();
}
} // namespace shapes

int main()
{
    start_timer();
    shapes::outer();
    STAY();
}
