#pragma once

#include <cstddef>
#include <string>

std::size_t count_lines(const std::string& text);
std::size_t count_words(const std::string& text);
