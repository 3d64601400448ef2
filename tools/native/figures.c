// SPDX-License-Identifier: GPL-2.0
/* Medians, and printing them as a table. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "figures.h"

#define ROWS_MAX	16
#define STEP_WIDTH	28

struct row {
	const char *step;
	unsigned int batch, columns;
	double times[SIZES_MAX];
};

static struct row rows[ROWS_MAX];
static unsigned int row_count;

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(struct samples *samples)
{
	qsort(samples->times, samples->count, sizeof(samples->times[0]), compare_times);
	return samples->times[samples->count / 2];
}

void table_add(const char *step, unsigned int batch, double time)
{
	struct row *row = rows;

	while (row < rows + row_count && (strcmp(row->step, step) != 0 || row->batch != batch))
		row++;
	if (row == rows + ROWS_MAX)
		errx(1, "a table has more than %d rows", ROWS_MAX);
	if (row == rows + row_count)
		rows[row_count++] = (struct row){ .step = step, .batch = batch };
	row->times[row->columns++] = time;
}

void table_print(const size_t *sizes, unsigned int count)
{
	printf("| %-*s | Batch |", STEP_WIDTH, "Nanoseconds for each, at N =");
	for (unsigned int i = 0; i < count; i++)
		printf(" %8zu |", sizes[i]);
	printf("\n|------------------------------|------:|");
	for (unsigned int i = 0; i < count; i++)
		printf("---------:|");
	for (const struct row *row = rows; row < rows + row_count; row++) {
		/* With a precision of zero, a zero prints as nothing. */
		printf("\n| %-*s | %5.0u |", STEP_WIDTH, row->step, row->batch);
		for (unsigned int i = 0; i < count; i++)
			printf(" %8.1f |", row->times[i]);
	}
	printf("\n\n");
	row_count = 0;
}
