#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Needs: build/python/python-runtime build/python/python-tests
# Kernels: one
# The tests of selftests/python/, against the wheel as pip installs it. On counted time their
# waits take none, and what they measure does not depend on the load.

PATH=$PWD/python-runtime/bin:$PATH
cd python-tests && exec python3 run.py
