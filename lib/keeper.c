// SPDX-License-Identifier: MIT
/* The keeper's state, and the names that are reserved for saved queues. */
#include "internal.h"

int sqsq_get_keeper_stat(struct sqsq_keeper_stat *stat)
{
	struct sqsq_keeper_stat_args args = { .call = SQSQ_CALL(args, 0), .stat = (uintptr_t)stat };

	return sqsq_unbound_ioctl(SQSQ_IOC_KEEPER_STAT, &args.call);
}

int sqsq_flush(void)
{
	struct sqsq_call call = SQSQ_CALL(call, 0);

	return sqsq_unbound_ioctl(SQSQ_IOC_FLUSH, &call);
}

static int reserve(const char *name, unsigned int flags)
{
	struct sqsq_reserve_args args = { .call = SQSQ_CALL(args, flags) };

	/* The module would take an empty name to mean all names, which only NULL may ask for. */
	if (name && !*name)
		return -SQSQ_E_NAME;
	return sqsq_put_name(args.name, name) ?: sqsq_unbound_ioctl(SQSQ_IOC_RESERVE, &args.call);
}

int sqsq_reserve(const char *name)
{
	return reserve(name, 0);
}

int sqsq_unreserve(const char *name)
{
	return reserve(name, SQSQ_UNRESERVE);
}
