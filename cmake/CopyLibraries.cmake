# Copies libraries of the conda environment PREFIX below FOLDER: to linked/ those that the binaries
# USERS need, and to optional/ those that OPTIONAL names, with all that they need in turn. LICENCES
# gets the licence of each, and a README that lists them.
cmake_minimum_required(VERSION 3.19)

function(read_dynamic_entries binary tag result)
    execute_process(COMMAND ${OBJDUMP} -p ${binary} OUTPUT_VARIABLE headers
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " ${tag} +[^\n]+" entries "${headers}")
    list(TRANSFORM entries REPLACE "^ ${tag} +" "")
    set(${result} ${entries} PARENT_SCOPE)
endfunction()

# Each of these libraries looks for others in its own folder. A name that PREFIX lacks is glibc's.
function(copy_libraries folder)
    foreach(name ${ARGN})
        set(copy ${FOLDER}/${folder}/${name})
        if(EXISTS ${PREFIX}/lib/${name} AND NOT EXISTS ${copy})
            file(REAL_PATH ${PREFIX}/lib/${name} original)
            execute_process(COMMAND ${STRIP} --strip-unneeded -o ${copy} ${original}
                            COMMAND_ERROR_IS_FATAL ANY)
            read_dynamic_entries(${original} NEEDED needed)
            copy_libraries(${folder} ${needed})
        endif()
    endforeach()
endfunction()

# Adds a line to `listing` for the package of this record. Its licence is in conda's cache alone.
function(copy_licence record)
    foreach(key name version build license extracted_package_dir)
        string(JSON ${key} GET "${record}" ${key})
    endforeach()
    set(listing "${listing}${name} ${version} (${build}): ${license}\n" PARENT_SCOPE)
    if(EXISTS ${extracted_package_dir}/info/licenses)
        file(COPY ${extracted_package_dir}/info/licenses/ DESTINATION ${LICENCES}/${name}
             NO_SOURCE_PERMISSIONS)
    elseif(license STREQUAL blessing)
        file(WRITE ${LICENCES}/${name}/LICENSE "SQLite is in the public domain.\n")
    elseif(NOT EXISTS ${LICENCES}/${name})
        message(WARNING "conda's cache has no licence of ${name}")
    endif()
endfunction()

file(REMOVE_RECURSE ${FOLDER}/linked ${FOLDER}/optional)
file(MAKE_DIRECTORY ${FOLDER}/linked ${FOLDER}/optional)
foreach(user ${USERS})
    read_dynamic_entries(${user} NEEDED needed)
    copy_libraries(linked ${needed})
endforeach()
foreach(library ${OPTIONAL})
    read_dynamic_entries(${PREFIX}/lib/lib${library}.so SONAME name)
    copy_libraries(optional ${name})
endforeach()

file(GLOB copies ${FOLDER}/linked/* ${FOLDER}/optional/*)
list(TRANSFORM copies REPLACE ".*/" "")
list(JOIN copies | any_copy)
file(GLOB record_files ${PREFIX}/conda-meta/*.json)
set(listing "")
foreach(record_file ${record_files})
    file(READ ${record_file} record)
    if(record MATCHES "\"lib/(${any_copy})\"")
        copy_licence("${record}")
    endif()
endforeach()
file(WRITE ${LICENCES}/README
"The libraries in lib/tare/linked and lib/tare/optional are these builds of conda-forge, without
their symbol tables. Each package's recipe names its source. You may replace any of the files.

${listing}")
