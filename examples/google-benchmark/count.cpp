#include "count.h"

std::size_t count_lines(const std::string& text) {
    std::size_t lines = 0;
    for (char letter : text) lines += letter == '\n';
    return lines;
}

std::size_t count_words(const std::string& text) {
    std::size_t words = 0;
    bool inside = false;
    for (char letter : text) {
        bool blank = letter == ' ' || letter == '\n';
        words += !blank && !inside;
        inside = !blank;
    }
    return words;
}
