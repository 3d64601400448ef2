// SPDX-License-Identifier: GPL-2.0
// Replies with messages that never reach their client.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Connection, Queue, connect, eventually, exchange, raw, refused, signed } from './clients.mjs';
import { sh, sparePort, withSpareGateway } from './guest.mjs';

// Its one message is more than the sockets on the way can hold, and is held after one delivery.
async function withLargeMessage(name) {
	const queue = await Queue.native(name, '--max-message 16M --max-receives 1 --visibility 1h --dedup off');

	await sh(`head -c 12000000 /dev/zero | sqsq send ${name} --group g`);
	return queue;
}

async function receiveWithoutReading(queue, input) {
	const client = await Connection.open(await signed('ReceiveMessage', { QueueUrl: queue.name, ...input }), sparePort);

	await eventually(async () => await queue.figure('received') === 1);
	return client;
}

async function limitMemory({ pid }, moreBytes) {
	const kib = Number(await sh(`awk '$1 == "VmSize:" { print $2 }' /proc/${pid}/status`));

	await sh(`limit-memory ${pid} ${kib * 1024 + moreBytes}`);
}

async function assertHandedBack(queue) {
	await eventually(async () => await queue.figure('in_flight') === 0);
	assert.equal(await sh(`sqsq peek ${queue.name} --json | jq -r '"\\(.state) \\(.receive_count)"'`), 'ready 0');
	await queue.call('deleteQueue');
}

test('a message is handed back when its client hangs up half way through the reply', () =>
	withSpareGateway('--timeout 600', async () => {
		const queue = await withLargeMessage('cut.fifo');

		(await receiveWithoutReading(queue)).socket.resetAndDestroy();
		await assertHandedBack(queue);
	}));

test('a message is handed back when its reply takes too long to leave', () =>
	withSpareGateway('--timeout 1', async () => {
		const queue = await withLargeMessage('slow.fifo'), client = await receiveWithoutReading(queue);

		await assertHandedBack(queue);
		client.socket.destroy();
	}));

test('a message is handed back when the gateway stops before its reply has left', async () => {
	const queue = await withLargeMessage('stopped.fifo');
	let client;

	await withSpareGateway('--timeout 600', async () => client = await receiveWithoutReading(queue));
	await assertHandedBack(queue);
	client.socket.destroy();
});

test('a message is handed back when there is no memory for its reply', () =>
	withSpareGateway('', async spare => {
		const queue = await withLargeMessage('unbuilt.fifo');

		// This is enough for the message, but not for its base64 as well.
		await limitMemory(spare, 20000000);
		await refused(new Queue(queue.name, connect(sparePort)).receive({ MaxNumberOfMessages: 1 }),
			      'ServiceUnavailable');
		assert.equal(await queue.figure('received'), 1);
		await assertHandedBack(queue);
	}));

test('a message is handed back, and not sent without its body, when there is no memory for its XML', () =>
	withSpareGateway('', async spare => {
		const queue = await Queue.native('unescaped', '--max-message 4M --max-receives 1 --visibility 1h');

		await sh("head -c 3000000 /dev/zero | tr '\\0' '&' | sqsq send unescaped");
		// This is enough for its JSON, but not for five bytes a character.
		await limitMemory(spare, 18000000);
		assert.equal((await exchange(signed(null, 'Action=ReceiveMessage&QueueUrl=unescaped'), sparePort)).status, 503);
		assert.equal(await queue.figure('received'), 1);
		await assertHandedBack(queue);
	}));

test('a lease stays once a repeated attempt has delivered it', async () => {
	const queue = await withLargeMessage('repeated.fifo'), attempt = { ReceiveRequestAttemptId: 'once' };
	let client, message;

	await withSpareGateway('--timeout 600', async () => {
		client = await receiveWithoutReading(queue, attempt);
		[message] = await new Queue(queue.name, connect(sparePort)).receive(attempt);
	});
	await queue.delete(message);
	assert.equal(await queue.figure('deleted'), 1);
	client.socket.destroy();
});

test('a lease stays when the connection closes after its reply', async () => {
	const queue = await Queue.create('closed', { VisibilityTimeout: '600' });

	for (const connection of ['close', 'keep-alive']) {
		await queue.send(connection);
		assert.match((await raw('ReceiveMessage', { QueueUrl: 'closed' }, { headers: { connection } })).body,
			     new RegExp(`"Body":"${connection}"`));
	}
	assert.deepEqual(await queue.receive(), []);
});
