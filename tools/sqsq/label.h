/* Any text as a group or a dedup id, which are 1 to 128 ASCII characters without spaces. */
#ifndef LABEL_H
#define LABEL_H

#include "sqsq.h"

/*
 * In the text, this byte and four hex digits stand for a UTF-16 code unit that a C
 * string of UTF-8 cannot hold: NUL or half a surrogate pair. So is the mark itself written.
 */
#define UNIT_MARK 0x01

/* Text that is a label already stays as it is. Different texts never give the same label. */
void encode_label(char label[SQSQ_LABEL_SIZE], const char *text, size_t len);

#endif
