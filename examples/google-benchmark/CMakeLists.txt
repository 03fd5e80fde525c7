cmake_minimum_required(VERSION 3.16)
project(count CXX)

add_library(count count.cpp)
target_include_directories(count PUBLIC .)

find_package(benchmark REQUIRED)
add_executable(micro bench/bench.cpp)
target_link_libraries(micro count benchmark::benchmark)
