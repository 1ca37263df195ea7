# An outside project: test_install.py builds it against the installed library.
cmake_minimum_required(VERSION 3.22)
project(outside CXX)

find_package(warpfrog REQUIRED)
find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(library_test library_test.cpp scores_test.cpp)
target_link_libraries(library_test PRIVATE warpfrog::warpfrog GTest::gtest_main Eigen3::Eigen)

add_subdirectory(${MANUAL} manual)
