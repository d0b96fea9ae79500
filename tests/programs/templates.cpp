// Spins in functions with C++ names, some of them inlined.
namespace shapes
{

volatile unsigned long sink;

namespace
{
inline __attribute__((always_inline)) void step(unsigned long &x)
{
    for (long i = 0; i < 200000000; i++)
        x = x * 6364136223846793005UL + 1;
}
} // namespace

template <typename T> struct Grid {
    __attribute__((always_inline)) void fill()
    {
        unsigned long x = sink;
        step(x);
        sink = x;
    }
};

__attribute__((noipa)) void draw(int)
{
    Grid<double>().fill();
}

} // namespace shapes

int main()
{
    shapes::draw(1);
    return 0;
}
