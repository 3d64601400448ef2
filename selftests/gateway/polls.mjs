// SPDX-License-Identifier: GPL-2.0
// Long polls.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Connection, Queue, bodies, eventually, range, refused, signed } from './clients.mjs';
import { gateway, sh } from './guest.mjs';

const longPoll = queue => signed('ReceiveMessage', { QueueUrl: queue.name, WaitTimeSeconds: 20 });
const status = async name => Number(await sh(`awk '$1 == "${name}:" { print $2 }' /proc/${gateway.pid}/status`));

test("a long poll lasts for the queue's wait, and ends empty", async () => {
	const queue = await Queue.create('patient', { ReceiveMessageWaitTimeSeconds: '1' }), began = performance.now();

	assert.deepEqual(await queue.receive(), []);
	assert(performance.now() - began >= 1000);
});

test('a long poll wakes for a send, a freed group and a destroyed queue', async () => {
	const queue = await Queue.create('woken.fifo', { ContentBasedDeduplication: 'true' });
	const wait = () => queue.receive({ WaitTimeSeconds: 20, MaxNumberOfMessages: 1 });
	let waiting = wait();

	await queue.untilPolled(1);
	await sh('seq 2 | sqsq send woken.fifo --lines --group g');
	const [first] = await waiting;

	waiting = wait();
	await queue.untilPolled(2);
	await queue.delete(first);
	assert.deepEqual(bodies([first, ...await waiting]), ['1', '2']);
	waiting = refused(wait(), 'NonExistentQueue');
	await queue.untilPolled(3);
	await sh('sqsq destroy woken.fifo');
	await waiting;
});

test('a client that hangs up takes no message', async () => {
	const queue = await Queue.create('hang-up'), request = await longPoll(queue);
	const established = () => sh("grep -c ':246C [0-9A-F:]* 01' /proc/net/tcp; true").then(Number);
	const clients = [await Connection.open(request), await Connection.open(request),
			 await Connection.open(Buffer.concat([request, request]))];

	await queue.untilPolled(3);
	// Stopped, it learns of the hang-ups and of the message at the same moment.
	await sh(`kill -STOP ${gateway.pid}; sqsq send hang-up kept`);
	const before = await established();

	clients[0].socket.end();
	clients[1].socket.resetAndDestroy();
	clients[2].socket.destroy();
	await eventually(async () => await established() <= before - 3);
	await sh(`kill -CONT ${gateway.pid}`);
	assert.equal(await clients[0].response(), null);
	assert.deepEqual((await queue.receive()).map(message => message.Attributes.ApproximateReceiveCount), ['1']);
});

test('a request behind a long poll is answered in its turn', async () => {
	const queue = await Queue.create('pipeline'), client = await Connection.open(await longPoll(queue));

	await queue.untilPolled(1);
	client.socket.write(await signed('GetQueueUrl', { QueueName: 'pipeline' }));
	await queue.send('first');
	assert.match((await client.response()).body, /"Body":"first"/);
	assert.match((await client.response()).body, /"QueueUrl"/);
	client.socket.destroy();
});

test('1,000 long polls take one thread and little memory, and each gets one message', async () => {
	const queue = await Queue.create('thousand', { VisibilityTimeout: '600' }), request = await longPoll(queue);
	const memory = await status('VmRSS'), clients = [];

	// On a slow machine the first polls end before the last have begun, and start again.
	async function receiveOne(client) {
		for (;;) {
			const [message] = JSON.parse((await client.response()).body).Messages ?? [];

			if (message)
				return Number(message.Body);
			client.socket.write(request);
		}
	}

	// QEMU's forwarding has a backlog of one, so a reply must come before the next connect.
	for (const greeting = await signed('GetQueueUrl', { QueueName: 'thousand' }); clients.length < 1000;) {
		clients.push(await Connection.open(greeting));
		await clients.at(-1).response();
	}
	const received = clients.map(client => (client.socket.write(request), receiveOne(client)));

	await queue.untilPolled(1000);
	assert.equal(await status('Threads'), 1);
	assert(await status('VmRSS') - memory < 48 * 1000);
	await sh('seq 0 999 | sqsq send thousand --lines');
	assert.deepEqual((await Promise.all(received)).sort((a, b) => a - b), range(1000));
	clients.forEach(client => client.socket.destroy());
	await eventually(async () => Number(await sh(`ls /proc/${gateway.pid}/fd | wc -l`)) < 100);
});
