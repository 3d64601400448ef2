/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of a queue: one table for the options, their help and what stat shows. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "common/cell.h"
#include "common/command.h"
#include "sqsq.h"

/* The options of set: its own, and then the settings. */
enum { SET_FORCE, FIRST_SETTING };
extern const struct option_spec set_options[];
#define setting_options (set_options + FIRST_SETTING)

/* Gives one setting the value @text, which parse_value() has turned into @number. */
void put_setting(struct sqsq_settings *settings, const struct option_spec *setting,
		 const char *text, uint64_t number);
/* Those that were given to create or set. */
struct sqsq_settings given_settings(const struct invocation *call);
/* A change that gives only the settings whose SQSQ_SET_* are in @bits. */
struct sqsq_settings pick_settings(const struct sqsq_settings *settings, uint64_t bits);
/* The value in force: a number, a word, or null where there is none. */
struct cell setting_cell(const struct option_spec *setting, const struct sqsq_settings *settings);

/* chaos.c */
extern const struct value_type chaos_type;

#endif
