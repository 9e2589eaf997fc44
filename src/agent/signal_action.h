/* Keeps the agent's handler on the timer's signal, while the program sees the action that it set
 * and gets the signals that are its own. */
#pragma once

#include <stdbool.h>

bool action_start(void);
/* Before the process gets its second thread. */
void action_expect_threads(void);

/* Ignores the signal for real if the program does, for another program to inherit. Pass what it
 * returns to action_conceal afterwards. */
bool action_reveal(void);
void action_conceal(bool revealed);
