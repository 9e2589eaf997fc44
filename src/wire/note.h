/* The ELF notes by which the runtime, the agents and the recorder find each other's structs in a
 * process, with no exported symbol. A note holds the distance from itself to its struct. */
#pragma once

#define WIRE_NOTE_OWNER "tare"

#define WIRE_COPY_NOTE 1    /* struct runtime, of runtime/copies.h */
#define WIRE_SHELVES_NOTE 2 /* the lists of struct wire_shelved_page */
#define WIRE_BRIDGE_NOTE 3  /* struct wire_bridge */
#define WIRE_HEAPS_NOTE 4   /* struct wire_heaps_bridge */

#define WIRE_NOTE_TYPE_TEXT(type) #type

// clang-format off
#define WIRE_NOTE(type, variable)                                                                  \
    __asm__(".pushsection .note.tare, \"a\", %note\n"                                              \
            ".balign 4\n"                                                                          \
            ".long 5, 4, " WIRE_NOTE_TYPE_TEXT(type) "\n"                                          \
            ".asciz \"" WIRE_NOTE_OWNER "\"\n"                                                     \
            ".balign 4\n"                                                                          \
            ".long " #variable " - .\n"                                                            \
            ".popsection")
// clang-format on
