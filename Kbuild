# SPDX-License-Identifier: GPL-2.0

obj-m := sqsq.o
sqsq-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kmod/*.c)))

# define_trace.h finds the module's trace header through the include path.
ccflags-y := -I$(src)/kmod
