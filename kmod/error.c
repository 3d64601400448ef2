// SPDX-License-Identifier: GPL-2.0
/* The errno that goes with each cause of failure. */
#include <linux/errno.h>

#include "../uapi/sqsq.h"
#include "error.h"

int sqsq_errno(int error)
{
	switch (error) {
	case SQSQ_E_NEWER:
		return E2BIG;
	case SQSQ_E_SHORT_BUFFER:
		return ENOBUFS;
	case SQSQ_E_NO_QUEUE:
	case SQSQ_E_TARGET_MISSING:
		return ENOENT;
	case SQSQ_E_EXISTS:
	case SQSQ_E_OTHER_OWNER:
	case SQSQ_E_DIFFERENT:
		return EEXIST;
	case SQSQ_E_DENIED:
	case SQSQ_E_TARGET_DENIED:
		return EACCES;
	case SQSQ_E_NOT_BOUND:
		return ENOTCONN;
	case SQSQ_E_BOUND:
		return EISCONN;
	case SQSQ_E_DESTROYED:
		return EIDRM;
	case SQSQ_E_TOO_BIG:
	case SQSQ_E_NEVER_FITS:
		return EMSGSIZE;
	case SQSQ_E_FULL:
		return EAGAIN;
	case SQSQ_E_IN_FLIGHT:
	case SQSQ_E_WALKS:
		return EBUSY;
	case SQSQ_E_USER_QUOTA:
	case SQSQ_E_MODULE_QUOTA:
	case SQSQ_E_QUEUE_QUOTA:
		return EDQUOT;
	case SQSQ_E_PAUSES:
		return ENOSPC;
	case SQSQ_E_NOT_TRIED:
		return ECANCELED;
	case SQSQ_E_STALE:
		return ESTALE;
	case SQSQ_E_GONE:
		return ENOMSG;
	case SQSQ_E_LEASE_CAP:
		return ERANGE;
	default:
		return error < SQSQ_E_SIZE ? error : EINVAL;
	}
}
