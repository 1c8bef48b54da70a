#include <command_line.hpp>

int main(int argc, char** argv) { return trellis::command::run(argc, argv); }
