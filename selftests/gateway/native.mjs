// SPDX-License-Identifier: GPL-2.0
// Queues and messages that are shared with native programs.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, bodies, connect, range, refused, text } from './clients.mjs';
import { sh, sparePort, withSpareGateway } from './guest.mjs';

test('a message goes each way between the SDK and a C program', async () => {
	const jobs = await Queue.create('jobs');

	await sh('example-producer "from C"');
	const [message] = await jobs.receive();

	assert.equal(message.Body, 'from C');
	await sh(`sqsq delete jobs ${message.ReceiptHandle}`);
	await jobs.send('from the SDK');
	assert.equal(await sh('mkfifo job; example-consumer >job & head -n 1 job; kill $!; wait $! 2>/dev/null; true'),
		     'from the SDK');
	await jobs.send('x', { MessageAttributes: { colour: text('red') } });
	assert.match(await sh('sqsq receive jobs --json --max 10'), /"colour":"red"/);
});

test('a body that SQS could not carry is delivered, and its group goes on', async () => {
	const queue = await Queue.native('odd.fifo', '--dedup off');

	await sh(`printf '\\377\\000\\n' | sqsq send odd.fifo --group g
		  sqsq send odd.fifo '' --group g; sqsq send odd.fifo text --group g`);
	const messages = await queue.receive({ MessageSystemAttributeNames: [] });

	assert.deepEqual(messages.map(message => [message.Body, message.Attributes]),
			 [['/wAK', { SqsqBodyEncoding: 'base64' }], ['', undefined], ['text', undefined]]);
	for (const message of messages)
		await queue.delete(message);
	assert.equal(await queue.figure('deleted'), 3);
});

test('attributes that SQS could not carry come in their raw form', async () => {
	const queue = await Queue.native('odd-attributes');

	await sh(`sqsq send odd-attributes x --attr good=1 --attr 'bad name=2'`);
	const [message] = await queue.receive();

	assert.deepEqual(message.MessageAttributes, { good: text('1') });
	assert.equal(Buffer.from(message.Attributes.SqsqRawAttributes, 'base64').toString(),
		     '\x04\0\x06\0\x01\0\0\0good\0String\x001\0\x08\0\x06\0\x01\0\0\0bad name\0String\x002\0');
});

test("settings and bodies beyond SQS's ranges are served", async () => {
	const queue = await Queue.native('beyond', '--visibility 1500ms --wait 1h --retention forever --max-message 4M');
	const attributes = await queue.attributes();

	assert.deepEqual([attributes.VisibilityTimeout, attributes.ReceiveMessageWaitTimeSeconds,
			  attributes.MessageRetentionPeriod, attributes.MaximumMessageSize],
			 ['2', '20', '2147483647', '1048576']);
	await queue.set({ DelaySeconds: '0' });
	assert.deepEqual(await queue.receive({ WaitTimeSeconds: 0 }), []);
	await sh('printf %01100000d 0 | sqsq send beyond');
	assert.equal((await queue.receive())[0].Body.length, 1100000);
	await refused(queue.send('x'.repeat(1048577)), 'InvalidParameterValue');
});

test("a queue made through the gateway has SQS's rules, and a native one keeps its own", async () => {
	const queues = [await Queue.create('sqs-rules.fifo', { ContentBasedDeduplication: 'true' }),
			await Queue.native('own-rules.fifo', '--dedup body')];
	const afterRelease = [];

	for (const queue of queues) {
		await Queue.create(queue.name);
		await queue.sendBatch(['a', 'b'].map(MessageBody => ({ MessageBody, MessageGroupId: 'g' })));
		await queue.extend((await queue.receive())[0], 0);
		afterRelease.push([(await queue.attributes()).MessageRetentionPeriod, await queue.figure('in_flight')]);
	}
	assert.deepEqual(afterRelease, [['345600', 1], ['2147483647', 0]]);
});

test('a retention of forever can be written back as it was read', async () => {
	const queue = await Queue.native('endless'), { MessageRetentionPeriod } = await queue.attributes();

	await Queue.create('endless', { MessageRetentionPeriod });
	await refused(Queue.create('endless', { MessageRetentionPeriod: '345600' }), 'QueueAlreadyExists');
	await queue.set({ MessageRetentionPeriod: '60' });
	await queue.set({ MessageRetentionPeriod });
	assert.match(await sh('sqsq stat endless'), /retention +forever/);
});

test('a queue that is destroyed and made again is found at once', async () => {
	const queue = await Queue.create('reborn');

	await queue.send('old');
	const [old] = await queue.receive();

	await sh('sqsq destroy reborn; sqsq create reborn; sqsq send reborn new');
	assert.deepEqual(bodies(await queue.receive()), ['new']);
	await refused(queue.delete(old), 'ReceiptHandleIsInvalid');
	await sh('sqsq destroy reborn');
	await refused(queue.send('x'), 'NonExistentQueue');
});

test('a long poll is told when its queue is evacuated, and a restore brings all back', async () => {
	const queue = await Queue.create('evacuated', { MaximumMessageSize: '1024' });

	await queue.send('kept', { DelaySeconds: 900 });
	const before = await queue.attributes();
	const waiting = refused(queue.receive({ WaitTimeSeconds: 20 }), 'ServiceUnavailable');

	await queue.untilPolled(1);
	await sh('sqsq dump --evacuate evacuated.dump evacuated');
	await waiting;
	await sh('sqsq restore evacuated.dump');
	assert.deepEqual(await queue.attributes(), before);
});

test('a full queue throttles, and a FIFO batch stops there to keep its order', async () => {
	const queue = await Queue.native('full.fifo', '--max-bytes 64K --dedup off');
	const entry = size => ({ MessageBody: 'x'.repeat(size), MessageGroupId: 'g' });
	const { Failed } = await queue.sendBatch([entry(30000), entry(40000), entry(1)]);

	assert.deepEqual(Failed.map(({ Id, Code, SenderFault }) => [Id, Code, SenderFault]),
			 [['e1', 'RequestThrottled', false], ['e2', 'RequestThrottled', false]]);
	await refused(queue.sendBatch([entry(40000)]), 'RequestThrottled', /full|max.bytes/);
	assert.equal(await queue.figure('visible'), 1);
});

test('the in-flight limit fails only a short poll of a standard queue', async () => {
	const queue = await Queue.native('limit', '--max-in-flight 1');
	const fifo = await Queue.native('limit.fifo', '--max-in-flight 1 --dedup off');

	for (const each of [queue, fifo])
		await each.sendBatch(range(2).map(i => ({ MessageBody: `${i}`, MessageGroupId: `${i}` })));
	const [first] = await queue.receive();

	await fifo.receive();
	assert.deepEqual(await fifo.receive(), []);
	await refused(queue.receive(), 'OverLimit');
	const before = await queue.figure('limited_receives'), waiting = queue.receive({ WaitTimeSeconds: 20 });

	while (await queue.figure('limited_receives') === before)
		continue;
	await queue.delete(first);
	assert.deepEqual(bodies(await waiting), ['1']);
});

test("a gateway has its own user's rights, and follows a change of mode", async () => {
	await sh('chmod 660 /dev/sqsq; sqsq create roots; sqsq create shared --mode 0666');
	await withSpareGateway('--mode 0640', async () => {
		const alice = connect(sparePort), shared = new Queue('shared', alice);

		await refused(new Queue('roots', alice).send('x'), 'AccessDenied');
		await shared.send('x');
		await refused(shared.call('purgeQueue'), 'AccessDenied');
		await refused(Queue.create('shared', {}, alice), 'QueueAlreadyExists', /another user/);
		await sh('sqsq set shared --mode 0644');
		await refused(shared.sendBatch([{ MessageBody: 'x' }]), 'AccessDenied');
		assert.equal((await shared.receive())[0].Attributes.SenderId, '1000');
		await Queue.create('alices', {}, alice);
		assert.match(await sh('sqsq stat alices'), /0640/);
	}, 'alice');
});
