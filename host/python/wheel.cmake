# A wheel has the module, the command and their shared libraries, except the compiler's, which sampling needs
# anyway. Each gets its own copy of the libraries, because pip may put their two folders anywhere.
set(module_libraries warpfrog/lib)
set(command_libraries lib/warpfrog)
set_target_properties(warpfrog_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(warpfrog PROPERTIES INSTALL_RPATH "$ORIGIN/../${command_libraries}")
foreach(target warpfrog_python warpfrog)
  # Unlike a RUNPATH, an RPATH also finds the libraries' own libraries.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS warpfrog_python DESTINATION warpfrog COMPONENT wheel)
install(FILES ${package}/_commands.pyi DESTINATION warpfrog COMPONENT wheel)
install(TARGETS warpfrog DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
# The plugin uses the MPI of the machine that it runs on, since that must match the launcher.
if(TARGET warpfrog_mpi)
  install(TARGETS warpfrog_mpi DESTINATION ${SKBUILD_DATA_DIR}/${command_libraries} COMPONENT wheel)
endif()
install(CODE "
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
       EXECUTABLES \"$<TARGET_FILE:warpfrog>\" MODULES \"$<TARGET_FILE:warpfrog_python>\"
       PRE_EXCLUDE_REGEXES \"^ld-linux\" \"^lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc..)[.]so\")
  foreach(library \${libraries})
    cmake_path(GET library FILENAME name)
    foreach(folder \"${SKBUILD_PLATLIB_DIR}/${module_libraries}\" \"${SKBUILD_DATA_DIR}/${command_libraries}\")
      file(MAKE_DIRECTORY \"\${folder}\")
      file(COPY_FILE \"\${library}\" \"\${folder}/\${name}\")
    endforeach()
  endforeach()" COMPONENT wheel)
