/* What tare still does when memory runs out: see mem_exhausted(). */
#pragma once

/* The message names the first file that was given here. */
void exhaustion_name_output(const char *path);

/* Steps run after the message, the newest first, on any thread while the others go on. They must
 * not allocate. Adding one again does nothing. */
void exhaustion_add_step(void (*step)(void));
