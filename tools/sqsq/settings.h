/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of a queue: one table for the options, their help and what stat shows. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <jansson.h>

#include "command.h"
#include "sqsq.h"

extern const struct option_spec setting_options[];

/* Those that were given to a command whose options are setting_options. */
struct sqsq_settings given_settings(const struct invocation *call);
/* The value in force: a number, a word, or null where there is none. */
json_t *setting_to_json(const struct option_spec *setting, const struct sqsq_settings *settings);

#endif
