/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal: a title, a list that scrolls, a line about its selected row, and the keys. */
#ifndef SCREEN_H
#define SCREEN_H

#include "common/table.h"

struct listing {
	/* The first is the name. A narrow window drops the others from the right. */
	const struct column *columns;
	/* Only rows on the screen are asked for. Returns whether the row should stand out. */
	bool (*fill_row)(struct cell row[CELLS_MAX], size_t index);
	/* More about the selected row, safe to show; or NULL. The caller frees it. */
	char *(*detail)(void);
	const char *keys;
	char *title;
	size_t count, selected;
	size_t first_shown;
	int widths[COLUMNS_MAX];	/* they only grow, so that the columns stand still */
};

/* Exits unless there is a terminal that can be drawn on. */
void open_screen(void);
void draw(struct listing *listing);
/* Returns a key of <curses.h>, or ERR when the time is up. Exits if the terminal has gone. */
int wait_for_key(uint64_t wait_ns);
/* Does nothing unless @key is one that moves. */
void move_selection(struct listing *listing, int key);
/* Frees the text that was there. */
void replace_text(char **place, char *text);

#endif
