# Written by `fixstack cmake`. It needs CMake 3.16.
#
#   fixstack_apply(NAME PROJECT_DIR [FEATURES feature...])
#
# Writes the tree of the fixstack project in PROJECT_DIR into the build folder, and sets
# NAME_SOURCE_DIR to it. NAME_BINARY_DIR is a folder to build it in:
#
#   add_subdirectory("${NAME_SOURCE_DIR}" "${NAME_BINARY_DIR}")
#
# After a change to the project, `cmake --build` rewrites the files of the tree that differ.
#
#   FIXSTACK_EXECUTABLE   the program; by default it is looked for on the PATH
#   FIXSTACK_OPTIONS      a list of its options, such as --offline or --locked

include_guard(GLOBAL)
cmake_policy(VERSION 3.16...3.31)

function(fixstack_apply name project_dir)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" FEATURES)
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT name MATCHES "^[A-Za-z0-9_][A-Za-z0-9_.+-]*$")
    message(FATAL_ERROR "usage: fixstack_apply(NAME PROJECT_DIR [FEATURES feature...])")
  endif()

  # The program would go on to a project further up.
  get_filename_component(project_dir "${project_dir}" ABSOLUTE)
  if(NOT EXISTS "${project_dir}/fixstack.yaml" AND NOT EXISTS "${project_dir}/fixstack.yml")
    message(FATAL_ERROR
      "there is no fixstack.yaml in ${project_dir}: name the folder that has the manifest")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/_fixstack/${name}")
  get_property(folders GLOBAL PROPERTY _FIXSTACK_FOLDERS)
  if(folder IN_LIST folders)
    message(FATAL_ERROR "${name} is applied twice: give each tree a name of its own")
  endif()
  set_property(GLOBAL APPEND PROPERTY _FIXSTACK_FOLDERS "${folder}")

  _fixstack_write_tree("${name}" "${project_dir}" "${folder}" "${arg_FEATURES}")
  _fixstack_watch("${folder}")

  set(${name}_SOURCE_DIR "${folder}/tree" PARENT_SCOPE)
  set(${name}_BINARY_DIR "${folder}/build" PARENT_SCOPE)
endfunction()

function(_fixstack_write_tree name project_dir folder features)
  if(NOT FIXSTACK_EXECUTABLE)
    find_program(FIXSTACK_EXECUTABLE fixstack DOC "The fixstack program")
  endif()
  if(NOT FIXSTACK_EXECUTABLE)
    message(FATAL_ERROR "fixstack is not on the PATH: install it, or set FIXSTACK_EXECUTABLE")
  endif()

  list(JOIN features "," features)
  execute_process(
    COMMAND "${FIXSTACK_EXECUTABLE}" -C "${project_dir}" "--features=${features}"
      ${FIXSTACK_OPTIONS} cmake --apply "${folder}"
    RESULT_VARIABLE result
    OUTPUT_VARIABLE summary OUTPUT_STRIP_TRAILING_WHITESPACE
    ERROR_VARIABLE problems ERROR_STRIP_TRAILING_WHITESPACE)

  # CMake leaves indented lines as they are, and wraps the others.
  string(REPLACE "\n" "\n " problems "${problems}")
  if(NOT result MATCHES "^[0-9]+$")
    message(FATAL_ERROR
      "cannot run ${FIXSTACK_EXECUTABLE}: ${result}. Set FIXSTACK_EXECUTABLE to the program.")
  elseif(NOT result EQUAL 0)
    message(FATAL_ERROR "fixstack cannot apply ${project_dir}:\n ${problems}")
  elseif(NOT problems STREQUAL "")
    message(STATUS "fixstack: ${name}:\n ${problems}")
  endif()
  message(STATUS "fixstack: ${name}: ${summary}")
endfunction()

# Has the build configure again when an input changes. That comes before all compiling, so one run
# is enough, even if a fix changes the tree's own CMakeLists.txt.
function(_fixstack_watch folder)
  file(STRINGS "${folder}/inputs" inputs ENCODING UTF-8)
  set(present "")
  set(may_come_or_go "${folder}/tree")
  foreach(input IN LISTS inputs)
    if(EXISTS "${input}")
      list(APPEND present "${input}")
    else()
      list(APPEND may_come_or_go "${input}")
    endif()
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${present})

  # Only a glob can wait for a file. Its special characters have no escape, but `?` matches them.
  foreach(path IN LISTS may_come_or_go)
    string(REGEX REPLACE "[][*]" "?" pattern "${path}")
    file(GLOB found CONFIGURE_DEPENDS "${pattern}")
  endforeach()
endfunction()
