# SPDX-License-Identifier: GPL-2.0

obj-m := sqsq.o
sqsq-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kmod/*.c $(src)/kmod/*/*.c)))

# Includes are relative to kmod/, and define_trace.h finds the trace header there too.
ccflags-y := -I$(src)/kmod

# Even for a kernel with CONFIG_WERROR, only the project's checks stop at a warning.
ccflags-y += $(if $(WERROR),-Werror,-Wno-error)
