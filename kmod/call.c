// SPDX-License-Identifier: GPL-2.0
/*
 * What every ioctl shares and seldom needs: arguments of another size, and
 * failure. Inside the module an error is a negated errno or enum sqsq_error alike.
 */
#include "file.h"

/* For an argument whose @size is not the one that this module knows. */
int sqsq_call_check_size(const void __user *user, size_t size, size_t known)
{
	int zeroed;

	if (size < known)
		return -SQSQ_E_SIZE;
	zeroed = check_zeroed_user(user + known, size - known);
	if (zeroed < 0)
		return zeroed;
	return zeroed ? 0 : -SQSQ_E_NEWER;
}

static int to_errno(int err)
{
	switch (-err) {
	case SQSQ_E_NEWER:
		return -E2BIG;
	case SQSQ_E_SHORT_BUFFER:
		return -ENOBUFS;
	case SQSQ_E_NO_QUEUE:
	case SQSQ_E_TARGET_MISSING:
		return -ENOENT;
	case SQSQ_E_EXISTS:
	case SQSQ_E_OTHER_OWNER:
	case SQSQ_E_DIFFERENT:
	case SQSQ_E_NODE_TAKEN:
	case SQSQ_E_PRESENT:
		return -EEXIST;
	case SQSQ_E_NOT_EMPTY:
		return -ENOTEMPTY;
	case SQSQ_E_DENIED:
	case SQSQ_E_TARGET_DENIED:
		return -EACCES;
	case SQSQ_E_NOT_ROOT:
		return -EPERM;
	case SQSQ_E_NOT_BOUND:
		return -ENOTCONN;
	case SQSQ_E_BOUND:
		return -EISCONN;
	case SQSQ_E_DESTROYED:
		return -EIDRM;
	case SQSQ_E_STOPPED:
		return -ESHUTDOWN;
	case SQSQ_E_TOO_BIG:
	case SQSQ_E_NEVER_FITS:
		return -EMSGSIZE;
	case SQSQ_E_FULL:
		return -EAGAIN;
	case SQSQ_E_IN_FLIGHT:
	case SQSQ_E_WALKS:
		return -EBUSY;
	case SQSQ_E_USER_QUOTA:
	case SQSQ_E_MODULE_QUOTA:
	case SQSQ_E_QUEUE_QUOTA:
		return -EDQUOT;
	case SQSQ_E_PAUSES:
	case SQSQ_E_NODES:
	case SQSQ_E_TAGS:
		return -ENOSPC;
	case SQSQ_E_NOT_TRIED:
	case SQSQ_E_CANCELED:
		return -ECANCELED;
	case SQSQ_E_STALE:
		return -ESTALE;
	case SQSQ_E_GONE:
		return -ENOMSG;
	case SQSQ_E_LEASE_CAP:
		return -ERANGE;
	default:
		return -err < SQSQ_E_SIZE ? err : -EINVAL;
	}
}

/* The caller has errno in any case, so a fault here loses only detail. */
void sqsq_call_report(struct sqsq_call __user *user, int err)
{
	put_user(err == -ERESTARTSYS ? EINTR : -err, &user->error);
}

long sqsq_call_fail(void __user *user, int err)
{
	/*
	 * The argument of an unknown command, such as isatty()'s, is not ours to
	 * write, and a call that is restarted may yet succeed.
	 */
	if (err != -ENOTTY && err != -ERESTARTSYS)
		sqsq_call_report(user, err);
	return to_errno(err);
}
