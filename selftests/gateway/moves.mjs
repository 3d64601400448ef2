// SPDX-License-Identifier: GPL-2.0
// Message move tasks.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, arn, bodies, eventually, range, redrivePolicy, refused, sqs } from './clients.mjs';
import { restartGateway, sh } from './guest.mjs';

const start = (dlq, more) => sqs.startMessageMoveTask({ SourceArn: arn(dlq.name), ...more });
const tasks = async (dlq, MaxResults) =>
	(await sqs.listMessageMoveTasks({ SourceArn: arn(dlq.name), MaxResults })).Results ?? [];

async function outcome(dlq) {
	await eventually(async () => (await tasks(dlq))[0].Status !== 'RUNNING');
	const [task] = await tasks(dlq);

	return [task.Status, task.ApproximateNumberOfMessagesMoved, task.FailureReason];
}

// Makes a queue whose @count messages are all dead letters in @dlq.
async function failingSource(name, dlq, count) {
	const source = await Queue.create(name, { RedrivePolicy: redrivePolicy(dlq.name, 1), VisibilityTimeout: '0' });

	if (name.endsWith('.fifo'))
		await source.set({ ContentBasedDeduplication: 'true' });
	await sh(`seq ${count} | sed 's/^/${name} /' | sqsq send ${name} --lines --group g`);
	while (await source.figure('dead_lettered') < count)
		await sh(`sqsq receive ${name} --max 1000 >/dev/null; true`);
	await source.set({ VisibilityTimeout: '600', RedrivePolicy: redrivePolicy(dlq.name, 5) });
	return source;
}

test('a task takes each message to its own source, and reports one that has none', async () => {
	const dlq = await Queue.create('home-dlq');

	await dlq.send('stray');
	const [many, few] = [await failingSource('home-many', dlq, 600), await failingSource('home-few', dlq, 2)];

	await start(dlq);
	assert.deepEqual(await outcome(dlq), ['FAILED', 602, 'CouldNotDetermineMessageSource']);
	assert.deepEqual(bodies(await few.receive()), ['home-few 1', 'home-few 2']);
	assert.equal(await many.figure('visible'), 600);
	await start(dlq, { DestinationArn: arn(few.name) });
	assert.deepEqual(await outcome(dlq), ['COMPLETED', 1, undefined]);
	assert.deepEqual(bodies(await few.receive()), ['stray']);

	const page = await dlq.call('listDeadLetterSourceQueues', { MaxResults: 1 });
	const last = await dlq.call('listDeadLetterSourceQueues', { MaxResults: 1, NextToken: page.NextToken });

	assert.deepEqual([page.queueUrls, last.queueUrls, last.NextToken], [[few.QueueUrl], [many.QueueUrl], undefined]);
});

test('a task outlives a killed gateway, waits for a FIFO head, and keeps the order', async () => {
	const dlq = await Queue.create('wait-dlq.fifo'), source = await failingSource('wait.fifo', dlq, 3);
	const [head] = await dlq.receive({ MaxNumberOfMessages: 1, VisibilityTimeout: 600 });
	const { TaskHandle } = await start(dlq);

	await refused(start(dlq), 'InvalidParameterValue', /running/);
	const [before] = await tasks(dlq);

	assert.deepEqual(before, { TaskHandle, Status: 'RUNNING', SourceArn: arn(dlq.name), ApproximateNumberOfMessagesMoved: 0,
				   ApproximateNumberOfMessagesToMove: 3, StartedTimestamp: before.StartedTimestamp });
	await restartGateway('KILL');
	await sh(`sqsq release ${dlq.name} ${head.ReceiptHandle}`);
	await eventually(async () => await source.figure('visible') === 3);
	assert.deepEqual(bodies(await source.receive()), range(3).map(i => `wait.fifo ${i + 1}`));
	assert.deepEqual(await outcome(dlq), ['COMPLETED', 3, undefined]);
	assert.equal((await dlq.call('listQueueTags')).Tags, undefined);
});

test('a task keeps to its rate, and can be cancelled or lose its destination', async () => {
	const dlq = await Queue.create('slow-dlq'), target = await Queue.create('slow-target');
	const slowly = { DestinationArn: arn(target.name), MaxNumberOfMessagesPerSecond: 1 }, began = Date.now();

	await failingSource('slow', dlq, 500);
	const { TaskHandle } = await start(dlq, slowly);

	await eventually(async () => await target.figure('visible') >= 2);
	const moved = (await sqs.cancelMessageMoveTask({ TaskHandle })).ApproximateNumberOfMessagesMoved;

	assert(moved <= 2 + (Date.now() - began) / 1000);
	assert.deepEqual(await outcome(dlq), ['CANCELLED', moved, undefined]);
	assert.equal(await target.figure('visible'), moved);
	await refused(sqs.cancelMessageMoveTask({ TaskHandle }), 'InvalidParameterValue');

	await start(dlq, slowly);
	await target.call('deleteQueue');
	const [status, , reason] = await outcome(dlq);

	assert.deepEqual([status, reason], ['FAILED', 'AWS.SimpleQueueService.NonExistentQueue']);
	assert.deepEqual((await tasks(dlq, 10)).map(task => [task.Status, task.DestinationArn, task.MaxNumberOfMessagesPerSecond]),
			 ['FAILED', 'CANCELLED'].map(each => [each, arn(target.name), 1]));
});

test('a task is checked before it starts, and the last ten are kept', async () => {
	const dlq = await Queue.create('checked-dlq');

	await refused(start(dlq), 'InvalidParameterValue', /not the dead-letter queue/);
	await Queue.create('checked', { RedrivePolicy: redrivePolicy(dlq.name, 1) });
	await Queue.create('checked.fifo');
	await refused(start({ name: 'missing' }), 'ResourceNotFoundException');
	await refused(start(dlq, { DestinationArn: arn('missing') }), 'ResourceNotFoundException');
	for (const bad of [{ DestinationArn: arn('checked.fifo') }, { DestinationArn: 'checked' },
		{ MaxNumberOfMessagesPerSecond: 501 }])
		await refused(start(dlq, bad), 'InvalidParameterValue');
	await refused(sqs.cancelMessageMoveTask({ TaskHandle: 'junk' }), 'InvalidParameterValue');
	await refused(sqs.cancelMessageMoveTask({ TaskHandle: 'checked-dlq:1' }), 'ResourceNotFoundException');
	assert.deepEqual(await tasks(dlq), []);
	for (const i of range(12)) {
		await start(dlq, { MaxNumberOfMessagesPerSecond: i + 1 });
		await outcome(dlq);
	}
	assert.deepEqual((await tasks(dlq, 10)).map(task => task.MaxNumberOfMessagesPerSecond), range(10).map(i => 12 - i));
});
