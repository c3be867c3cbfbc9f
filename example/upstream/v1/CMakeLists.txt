cmake_minimum_required(VERSION 3.16)
project(tilekit VERSION 1 LANGUAGES CXX)

add_library(tilekit STATIC
  tilekit/config.cpp
  tilekit/device.cpp
  tilekit/elementwise.cpp
  tilekit/gemm.cpp
  tilekit/tiling.cpp)
target_include_directories(tilekit PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(tilekit PUBLIC cxx_std_17)
