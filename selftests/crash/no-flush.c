// SPDX-License-Identifier: GPL-2.0
/* Preloaded into the keeper, this plants the fault that the ledger has to catch. */
#include <unistd.h>

int fsync(int fd)
{
	(void)fd;
	return 0;
}

int fdatasync(int fildes)
{
	return fsync(fildes);
}
