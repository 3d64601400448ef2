/* SPDX-License-Identifier: GPL-2.0 */
/* Inside the module an error is a negated errno or enum sqsq_error alike. */
#ifndef SQSQ_ERROR_H
#define SQSQ_ERROR_H

int sqsq_errno(int error);

#endif
