// SPDX-License-Identifier: GPL-2.0
// Boots a guest with the gateway in it, and runs shell commands there.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import readline from 'node:readline';

export const credentials = { accessKeyId: 'TESTKEY', secretAccessKey: 'test-secret' };
export const keyVariables = 'AWS_ACCESS_KEY_ID=TESTKEY AWS_SECRET_ACCESS_KEY=test-secret';

async function freePorts(count) {
	const servers = Array.from({ length: count }, () => net.createServer().listen(0, '127.0.0.1'));

	await Promise.all(servers.map(server => once(server, 'listening')));
	return servers.map(server => server.address().port).map((port, i) => (servers[i].close(), port));
}

// The spare port is for a second gateway, with other options.
export const [port, sparePort] = await freePorts(2);

const programs = [
	'sqsq-gateway', 'example-producer', 'example-consumer', '../selftests/programs/limit-memory',
];
// Node's pipes are sockets, and the rig passes on only a true pipe.
const guest = spawn('bash', [
	'-c', 'exec tools/vm/run "$@" < <(cat)', 'bash',
	'--kernel', process.env.GUEST_KERNEL, '--timeout', '900',
	'--forward', `${port}:9324`, '--forward', `${sparePort}:9325`,
	...programs.flatMap(name => ['--put', path.join(path.dirname(process.env.GATEWAY), name)]),
], { stdio: ['pipe', 'pipe', 'inherit'] });
const exited = once(guest, 'exit');
const lines = readline.createInterface(guest.stdout)[Symbol.asyncIterator]();

// Returns the exit status and both outputs.
export async function attempt(command) {
	let output = '';

	guest.stdin.write(`{ ${command}\n} </dev/null 2>&1; echo "@@ $?"\n`);
	for (;;) {
		const { value, done } = await lines.next();
		const end = /^(.*)@@ (\d+)$/.exec(value);

		assert(!done, 'the guest has ended');
		if (end)
			return { status: Number(end[2]), output: (output + end[1]).trimEnd() };
		output += `${value}\n`;
	}
}

export async function sh(command) {
	const { status, output } = await attempt(command);

	assert.equal(status, 0, `${command}: ${output}`);
	return output;
}

// Returns its pid, and what it printed once it was listening.
export async function startGateway(command) {
	const [pid, ...printed] = (await sh(`rm -f printed; mkfifo printed
		${command} >printed 2>&1 & echo $!
		dd if=printed bs=4096 count=1 status=none`)).split('\n');

	assert.match(printed[0], /^# To point/);
	return { pid, printed: printed.join('\n') };
}

export const stopGateway = ({ pid }, signal = 'TERM') => attempt(`kill -${signal} ${pid}; wait ${pid}`);

// Runs @body while a second gateway listens on the spare port.
export async function withSpareGateway(options, body, user = 'root') {
	const spare = await startGateway(
		`${keyVariables} su ${user} -c 'exec /work/sqsq-gateway --listen 127.0.0.1:9325 ${options}'`);

	try {
		await body(spare);
	} finally {
		await stopGateway(spare);
	}
}

const startMain = () => startGateway(`${keyVariables} sqsq-gateway --listen 0.0.0.0:9324`);
export let gateway = await startMain();

// Returns the old one's exit status.
export async function restartGateway(signal) {
	const { status } = await stopGateway(gateway, signal);

	gateway = await startMain();
	return status;
}

export async function endGuest() {
	guest.stdin.end('exit 0\n');
	return (await exited)[0];
}
