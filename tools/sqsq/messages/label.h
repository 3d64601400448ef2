/* Any text as a group or a dedup id, which are 1 to 128 ASCII characters without spaces. */
#ifndef LABEL_H
#define LABEL_H

#include "sqsq.h"

/*
 * @text is UTF-8 as read_json() gives it. If it is a label already, it stays as it is.
 * Different texts never give the same label.
 */
void encode_label(char label[SQSQ_LABEL_SIZE], const char *text);

#endif
