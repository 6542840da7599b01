// Baekjoon 2096 as a contestant would write it: the contender of `gridpath descent --judge`.
#include <algorithm>
#include <cstdio>

int main() {
    int rows, high[3] = {}, low[3] = {};
    if (std::scanf("%d", &rows) != 1) return 1;
    while (rows-- > 0) {
        int a, b, c;
        if (std::scanf("%d %d %d", &a, &b, &c) != 3) return 1;
        const int high_left = std::max(high[0], high[1]), high_right = std::max(high[1], high[2]);
        const int low_left = std::min(low[0], low[1]), low_right = std::min(low[1], low[2]);
        high[0] = high_left + a, high[1] = std::max(high_left, high_right) + b, high[2] = high_right + c;
        low[0] = low_left + a, low[1] = std::min(low_left, low_right) + b, low[2] = low_right + c;
    }
    std::printf("%d %d\n", *std::max_element(high, high + 3), *std::min_element(low, low + 3));
}
