# CPack runs this on the installed files. It arranges them as Debian's policy asks.
if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/tare)

file(RENAME ${doc}/LICENSE ${doc}/copyright)
file(READ ${doc}/README.md readme)
string(REPLACE "](LICENSE)" "](copyright)" readme "${readme}")
file(WRITE ${doc}/README.md "${readme}")
file(GLOB licences ${doc}/licences/*/LICENSE)
foreach(licence ${licences})
    string(REGEX REPLACE ".*/([^/]+)/LICENSE$" "\\1" part ${licence})
    file(READ ${licence} text)
    file(APPEND ${doc}/copyright "\n---- ${part} ----\n\n${text}")
endforeach()
file(REMOVE_RECURSE ${doc}/licences)

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "tare (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Release ${CPACK_PACKAGE_VERSION}.

 -- ${CPACK_DEBIAN_PACKAGE_MAINTAINER}  ${now}
")

file(GLOB pages ${share}/man/*/*)
execute_process(COMMAND gzip -9n ${doc}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)

file(WRITE ${share}/lintian/overrides/tare "# Profiles name tare's own functions too.
tare: unstripped-binary-or-object
# The program, libtare and its header are one package, for one architecture.
tare: link-to-shared-library-in-wrong-package
tare: package-name-doesnt-match-sonames
tare: pkg-config-unavailable-for-cross-compilation
# CPack writes these scripts.
tare: maintscript-calls-ldconfig
")

if(EXISTS ${share}/zsh/site-functions)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
