# Two small programs that embed an installed layerpipe:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/it/is && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(layerpipe_samples LANGUAGES C CXX)

find_package(layerpipe 0.2 REQUIRED)

add_executable(slicer slicer.c)
target_link_libraries(slicer PRIVATE layerpipe::layerpipe m)

add_executable(editor editor.cpp)
target_compile_features(editor PRIVATE cxx_std_17)
target_link_libraries(editor PRIVATE layerpipe::static)
