// SPDX-License-Identifier: GPL-2.0
// What programs do with SQS, from start to end.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, arn, bodies, redrivePolicy, refused, sqs, text, eventually } from './clients.mjs';

test('an order stream keeps each order in sequence and drops a retry', async () => {
	const orders = await Queue.create('orders.fifo');
	const event = (order, step) => ({ MessageBody: `${order} ${step}`, MessageGroupId: order,
					  MessageDeduplicationId: `${order}-${step}` });
	const { Successful } = await orders.sendBatch(
		[event('a', 'placed'), event('b', 'placed'), event('a', 'paid'), event('a', 'shipped')]);
	const retry = await orders.send('other words', { ...event('a', 'paid'), MessageBody: 'other words' });

	assert.deepEqual(Successful.map(entry => entry.SequenceNumber),
			 [1, 2, 3, 4].map(n => `1000000000000000000${n}`));
	assert.equal(retry.MessageId, Successful[2].MessageId);
	assert.equal(retry.SequenceNumber, Successful[2].SequenceNumber);

	const [placed] = await orders.receive({ MaxNumberOfMessages: 1 });

	assert.equal(placed.MessageId, Successful[0].MessageId);
	assert.equal(placed.Attributes.MessageDeduplicationId, 'a-placed');
	assert.deepEqual(bodies(await orders.receive()), ['b placed']);
	await orders.delete(placed);
	assert.deepEqual(bodies(await orders.receive()), ['a paid', 'a shipped']);
});

test('a heartbeat keeps a message hidden, and its end brings it back', async () => {
	const jobs = await Queue.create('heartbeat', { VisibilityTimeout: '600' });

	await jobs.send('render');
	const [first] = await jobs.receive();

	await jobs.extend(first, 1200);
	assert.deepEqual(await jobs.receive(), []);
	await jobs.extend(first, 1);
	const [second] = await jobs.receive({ WaitTimeSeconds: 20 });

	assert.equal(second.Attributes.ApproximateReceiveCount, '2');
	assert.equal(second.Attributes.ApproximateFirstReceiveTimestamp,
		     first.Attributes.ApproximateFirstReceiveTimestamp);
	await refused(jobs.extend(second, 43200), 'InvalidParameterValue', /12 hours/);
	await jobs.delete(second);
	await jobs.delete(second);
	await refused(jobs.extend(second, 60), 'InvalidParameterValue', /does not exist/);
});

test('a poison message goes to the dead-letter queue, and a redrive brings it home anew', async () => {
	const dlq = await Queue.create('poison-dlq.fifo');
	const work = await Queue.create('poison.fifo',
		{ ContentBasedDeduplication: 'true', RedrivePolicy: redrivePolicy(dlq.name, '2') });
	const sent = await work.send('bad', { MessageGroupId: 'g', MessageAttributes: { k: text('x') } });

	await work.send('good', { MessageGroupId: 'g' });
	for (const count of ['1', '2']) {
		const [message] = await work.receive({ MaxNumberOfMessages: 1, VisibilityTimeout: 0 });

		assert.deepEqual([message.Body, message.Attributes.ApproximateReceiveCount], ['bad', count]);
	}
	const [good] = await work.receive();

	assert.equal(good.Body, 'good');
	await work.delete(good);

	const [dead] = await dlq.receive({ VisibilityTimeout: 0 });

	assert.equal(dead.MessageId, sent.MessageId);
	assert.equal(dead.Attributes.MessageDeduplicationId, sent.MessageId);
	assert.equal(dead.Attributes.ApproximateReceiveCount, '3');
	assert.equal(dead.Attributes.DeadLetterQueueSourceArn, arn(work.name));
	assert.deepEqual((await dlq.call('listDeadLetterSourceQueues')).queueUrls, [work.QueueUrl]);

	await sqs.startMessageMoveTask({ SourceArn: arn(dlq.name) });
	const [back] = await work.receive({ WaitTimeSeconds: 20 });

	assert.equal(back.Body, 'bad');
	assert.notEqual(back.MessageId, sent.MessageId);
	assert.equal(back.Attributes.ApproximateReceiveCount, '1');
	assert.equal(back.Attributes.DeadLetterQueueSourceArn, undefined);
	assert.equal(back.MD5OfMessageAttributes, sent.MD5OfMessageAttributes);
	await eventually(async () =>
		(await sqs.listMessageMoveTasks({ SourceArn: arn(dlq.name) })).Results[0].Status === 'COMPLETED');
});
