// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/command.h"
#include "common/report.h"
#include "job.h"

/* This is the kernel's PID_MAX_LIMIT. Trying that many pids takes long, so it is done in steps. */
#define PID_LIMIT	(4U * 1024 * 1024)
#define PROBES_PER_STEP	(64U * 1024)

/* What a child needs before its exec. Until then it shares our memory, while we wait. */
struct launch {
	const struct program *program;
	char *const *environment;
	int input, output;
	int error;
};

/*
 * A pipe that only this process holds. When either end closes, the kernel sends
 * SIGKILL to the owner of the other, which is the job's process group. That works
 * even if we are killed ourselves; PR_SET_PDEATHSIG would reach a single process.
 */
static int kill_pipe[2];

/* posix_spawn() would not do, as it cannot make the child the pipe's owner before the exec. */
static pid_t launch_child(int (*become)(void *launch), struct launch *launch)
{
	static _Alignas(16) char stack[64 * 1024];
	int flags = CLONE_VM | CLONE_VFORK | SIGCHLD;
	pid_t child = clone(become, stack + sizeof(stack), flags, launch);

	if (child < 0)
		launch->error = errno;
	return child;
}

static int execute(struct launch *launch, const sigset_t *blocked)
{
	sigprocmask(SIG_SETMASK, blocked, NULL);
	execve(launch->program->path, launch->program->argv, launch->environment);
	launch->error = errno;
	return EXIT_FAILURE;
}

/* A traced process stops after its exec, before the program's first instruction. */
static int become_trial(void *launch)
{
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGTRAP);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Where tracing is forbidden, a bad program is found out only by the first job. */
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
		return EXIT_FAILURE;
	return execute(launch, &blocked);
}

/* Only an exec shows that a script's interpreter is missing, or that a file is no program. */
static int try_to_execute(const struct program *program)
{
	struct launch launch = { .program = program, .environment = environ };
	pid_t child = launch_child(become_trial, &launch);

	if (child > 0) {
		kill(child, SIGKILL);
		/* waitpid() may report that the child has stopped, and only then its end. */
		while (waitpid(child, NULL, 0) > 0)
			;
	}
	return launch.error;
}

static int check_executable(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0 || eaccess(path, X_OK) < 0)
		return errno;
	return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

static char *search_path(const char *name)
{
	const char *folder = getenv("PATH") ?: _PATH_DEFPATH;

	for (const char *end;; folder = end + 1) {
		char *path;

		end = strchrnul(folder, ':');
		path = format_text("%.*s%s%s", (int)(end - folder), folder, end > folder ? "/" : "",
				   name);
		if (!check_executable(path))
			return path;
		free(path);
		if (!*end)
			fail("cannot run '%s': PATH has no such program; give its path, and each "
			     "argument as a word of its own", name);
	}
}

struct program find_program(char *const *argv)
{
	struct program program = { strchr(*argv, '/') ? *argv : search_path(*argv), argv };
	int error = check_executable(program.path);

	if (error)
		fail("cannot run '%s': %s; check its path and its mode", *argv, strerror(error));
	error = try_to_execute(&program);
	if (error == ENOENT)
		fail("cannot run '%s': its interpreter is missing; check its #! line, which must "
		     "not end in CRLF", *argv);
	if (error == ENOEXEC)
		fail("cannot run '%s': it is no program for this machine; a script needs a #! line",
		     *argv);
	if (error)
		fail("cannot run '%s': %s", *argv, strerror(error));
	return program;
}

void adopt_orphans(void)
{
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		fail("cannot prepare to run jobs: %m");
}

void become_parent_of_jobs(void)
{
	adopt_orphans();
	if (pipe2(kill_pipe, O_CLOEXEC) < 0)
		fail("cannot prepare to run jobs: %m");
	for (size_t i = 0; i < ARRAY_SIZE(kill_pipe); i++)
		if (fcntl(kill_pipe[i], F_SETSIG, SIGKILL) < 0 ||
		    fcntl(kill_pipe[i], F_SETFL, O_ASYNC) < 0)
			fail("cannot prepare to run jobs: %m");
}

static int become_job(void *launch)
{
	pid_t group = getpid();
	sigset_t none;

	setpgid(0, group);
	for (size_t i = 0; i < ARRAY_SIZE(kill_pipe); i++)
		fcntl(kill_pipe[i], F_SETOWN, -group);
	dup2(((struct launch *)launch)->input, STDIN_FILENO);
	dup2(((struct launch *)launch)->output, STDOUT_FILENO);
	/* If another program left these non-blocking, a slow reader would fail the job. */
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		ioctl(stream, FIONBIO, &(int){ 0 });
	/* start_output() ignores these signals, and the job would inherit that. */
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	sigemptyset(&none);
	return execute(launch, &none);
}

/* A file, unlike a pipe, takes a body of any size whether the job reads it or not. */
static int fill_file(int file, const char *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t written = pwrite(file, bytes + done, len - done, (off_t)done);

		if (written < 0)
			return errno;
		done += written;
	}
	return 0;
}

int start_job(struct job *job, const struct program *program, char *const *environment,
	      const void *input, size_t input_len, int output)
{
	struct launch launch = {
		.program = program,
		.environment = environment,
		.input = memfd_create("sqsq-body", MFD_CLOEXEC),
		.output = output,
	};
	pid_t child = -1;

	if (launch.input < 0)
		return errno;
	launch.error = fill_file(launch.input, input, input_len);
	if (!launch.error)
		child = launch_child(become_job, &launch);
	close(launch.input);
	if (!launch.error)
		*job = (struct job){ .leader = child, .group = child };
	else if (child > 0)
		waitpid(child, NULL, 0);
	return launch.error;
}

bool job_is_alive(struct job *job)
{
	pid_t ended;
	int status;

	while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
		/* We inherit its children, whose pids the search may have passed already. */
		job->probed = 0;
		if (ended == job->leader) {
			job->leader = 0;
			job->status = status;
		}
	}
	return ended == 0;
}

/* The answer stays true, since a child's pid and group id are not reused until we collect it. */
static bool has_child(idtype_t kind, pid_t id)
{
	siginfo_t unused;

	return id > 0 && waitid(kind, id, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Returns whether @pid is our child. signal_job() itself signals the job's first group. */
static bool signal_child(const struct job *job, pid_t pid, int signal_number)
{
	pid_t group;

	if (!has_child(P_PID, pid))
		return false;
	group = getpgid(pid);
	if (group > 1 && group != job->group)
		kill(group == getpgrp() ? pid : -group, signal_number);
	return true;
}

/*
 * Returns whether there was any child. This reads all of /proc, because a kernel may be built
 * without /proc/thread-self/children.
 */
static bool signal_listed_children(const struct job *job, int signal_number)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	bool found = false;

	if (!processes)
		return false;
	while ((entry = readdir(processes)))
		found |= signal_child(job, (pid_t)strtol(entry->d_name, NULL, 10), signal_number);
	closedir(processes);
	return found;
}

/*
 * Without /proc, children can be found only by trying pids with waitid(). Pids are given out
 * in order, so the search starts around the job's own, and each SIGKILL takes it a step further.
 */
static void signal_probed_children(struct job *job, int signal_number)
{
	unsigned int first = (job->group ?: getpid()) - PROBES_PER_STEP / 2 + job->probed;

	for (unsigned int i = 0; i < PROBES_PER_STEP; i++)
		signal_child(job, (pid_t)((first + i) % PID_LIMIT), signal_number);
	if (signal_number == SIGKILL)
		job->probed += PROBES_PER_STEP;
}

void signal_job(struct job *job, int signal_number)
{
	if (has_child(P_PGID, job->group))
		kill(-job->group, signal_number);
	if (!signal_listed_children(job, signal_number))
		signal_probed_children(job, signal_number);
}
