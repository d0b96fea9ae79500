// Spends its time in two instances of a template whose names differ only far from either end.
#include <map>
#include <string>
#include <vector>

namespace shop
{
struct Apple {
};
struct Pear {
};

using Prices = std::map<std::string, std::vector<std::string>>;

template <typename Table, typename Fruit, typename Index> struct Stock {
    __attribute__((noipa)) static size_t count(int rounds)
    {
        volatile size_t sum = 0;
        for (int round = 0; round < rounds; round++) {
            Table table;
            for (int i = 0; i < 200; i++)
                table[std::string(40, 'a' + i % 26)].push_back("a text that needs the heap");
            for (int i = 0; i < 20000; i++)
                sum = sum * 31 + table.size();
        }
        return sum;
    }
};

__attribute__((noipa)) size_t take_stock()
{
    return Stock<Prices, Apple, Prices>::count(2400) + Stock<Prices, Pear, Prices>::count(800);
}
} // namespace shop

int main()
{
    shop::take_stock();
    return 0;
}
