// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/report.h"
#include "screen.h"
#include "sqsq.h"

#define GAP 2
#define ESCAPE_DELAY_MS 50
/* With fewer lines than this, the headings and the rows get them all. */
#define ROOMY_LINES 6

struct shown_row {
	char *cells[COLUMNS_MAX];
	bool trouble;
};

static void close_screen(void)
{
	endwin();
}

void open_screen(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		fail("top needs a terminal; for a script use 'sqsq list' or 'sqsq metrics'");
	/* ncurses needs a stream that has a descriptor, and start_streams() left stdout none. */
	if (!newterm(NULL, must(fdopen(STDOUT_FILENO, "w")), stdin))
		fail("terminfo does not know the terminal '%s'; try TERM=xterm",
		     getenv("TERM") ?: "");
	if (!tigetstr("cup")) {
		endwin();
		fail("the terminal '%s' cannot move its cursor; use 'sqsq list'", termname());
	}
	atexit(close_screen);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
}

void replace_text(char **place, char *text)
{
	free(*place);
	*place = text;
}

static bool is_roomy(void)
{
	return LINES >= ROOMY_LINES;
}

static size_t page_size(void)
{
	return MAX(LINES - (is_roomy() ? 4 : 1), 1);
}

/* Inserted text is cut at the margin, where added text would wrap. */
static void draw_line(int y, const char *text, attr_t attributes)
{
	mvinsstr(y, 0, text);
	mvchgat(y, 0, -1, attributes, 0, NULL);
}

/* Returns how many columns fit. A long name gives way down to a third of the window. */
static int fit_columns(const struct listing *listing, int *name_width)
{
	int least = MIN(listing->widths[0], MAX(COLS / 3, 8)), used = 0, count = 1;

	for (; listing->columns[count].heading; count++) {
		if (least + used + GAP + listing->widths[count] > COLS)
			break;
		used += GAP + listing->widths[count];
	}
	*name_width = MIN(listing->widths[0], COLS - used);
	return count;
}

/* Names and groups are ASCII, so a byte is a column. They often differ at the end. */
static void draw_cells(const struct listing *listing, int y, char *const *cells, attr_t attributes)
{
	int x, count = fit_columns(listing, &x), length = (int)strlen(cells[0]);

	if (length <= x)
		mvaddstr(y, 0, cells[0]);
	else
		mvprintw(y, 0, "%.*s~%s", x / 2, cells[0], cells[0] + length - (x - 1) / 2);
	for (int i = 1; i < count; i++) {
		int width = listing->widths[i];

		mvprintw(y, x + GAP, "%*s", listing->columns[i].type ? width : -width, cells[i]);
		x += GAP + width;
	}
	mvchgat(y, 0, -1, attributes, 0, NULL);
}

/* Without @values, the row is the headings. */
static void format_row(struct listing *listing, struct shown_row *row, const struct cell *values)
{
	for (int i = 0; listing->columns[i].heading; i++) {
		const struct column *column = &listing->columns[i];

		row->cells[i] = values ? cell_text(find_cell(values, column->key), column->type) :
					 must(strdup(column->heading));
		listing->widths[i] = MAX(listing->widths[i], (int)strlen(row->cells[i]));
	}
}

/* Returns how many rows are shown. */
static size_t scroll_to_selection(struct listing *listing)
{
	size_t shown = MIN(page_size(), listing->count);

	listing->first_shown = MIN(listing->first_shown,
				   MIN(listing->selected, listing->count - shown));
	if (shown && listing->selected >= listing->first_shown + shown)
		listing->first_shown = listing->selected - shown + 1;
	return shown;
}

void draw(struct listing *listing)
{
	size_t shown = scroll_to_selection(listing);
	struct shown_row *rows = must(calloc(shown + 1, sizeof(*rows)));

	format_row(listing, &rows[0], NULL);
	for (size_t i = 1; i <= shown; i++) {
		struct cell values[CELLS_MAX];

		rows[i].trouble = listing->fill_row(values, listing->first_shown + i - 1);
		format_row(listing, &rows[i], values);
	}

	erase();
	for (size_t i = 0; i <= shown; i++) {
		attr_t attributes = rows[i].trouble ? A_BOLD : A_NORMAL;

		if (i == 0)
			attributes = A_UNDERLINE;
		else if (listing->first_shown + i - 1 == listing->selected)
			attributes |= A_REVERSE;
		draw_cells(listing, is_roomy() + (int)i, rows[i].cells, attributes);
		for (int j = 0; j < COLUMNS_MAX; j++)
			free(rows[i].cells[j]);
	}
	free(rows);
	if (is_roomy()) {
		char *detail = shown ? listing->detail() : NULL;

		draw_line(0, listing->title, A_BOLD);
		draw_line(LINES - 2, detail ?: "", A_DIM);
		draw_line(LINES - 1, listing->keys, A_REVERSE);
		free(detail);
	}
	refresh();
}

int wait_for_key(uint64_t wait_ns)
{
	int key;

	timeout((int)MIN(howmany(wait_ns, SQSQ_MSEC), INT_MAX));
	key = getch();
	/* After a hang-up, every read fails at once. */
	if (key == ERR && !isatty(STDIN_FILENO))
		exit(EXIT_FAILURE);
	return key;
}

void move_selection(struct listing *listing, int key)
{
	size_t *selected = &listing->selected;

	if (key == KEY_UP || key == 'k')
		*selected -= *selected > 0;
	else if (key == KEY_DOWN || key == 'j')
		*selected += 1;
	else if (key == KEY_PPAGE)
		*selected -= MIN(*selected, page_size());
	else if (key == KEY_NPAGE || key == ' ')
		*selected += page_size();
	else if (key == KEY_HOME)
		*selected = 0;
	else if (key == KEY_END)
		*selected = listing->count;
	*selected = MIN(*selected, MAX(listing->count, 1) - 1);
}
