// SPDX-License-Identifier: GPL-2.0
// Making, finding, describing and tagging queues.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, arn, connect, range, redrivePolicy, refused, sqs } from './clients.mjs';
import { port, sh } from './guest.mjs';

test('a new queue has the attributes that SQS gives it', async () => {
	const queue = await Queue.create('defaults');
	const { CreatedTimestamp, LastModifiedTimestamp, ...rest } = await queue.attributes();

	assert.equal(queue.QueueUrl, `http://127.0.0.1:${port}/000000000000/defaults`);
	assert.deepEqual(rest, {
		VisibilityTimeout: '30', DelaySeconds: '0', ReceiveMessageWaitTimeSeconds: '0',
		MessageRetentionPeriod: '345600', MaximumMessageSize: '1048576', SqsManagedSseEnabled: 'false',
		QueueArn: arn('defaults'), ApproximateNumberOfMessages: '0',
		ApproximateNumberOfMessagesNotVisible: '0', ApproximateNumberOfMessagesDelayed: '0',
	});
	assert(Math.abs(CreatedTimestamp - Date.now() / 1000) < 900);
	assert.equal(LastModifiedTimestamp, CreatedTimestamp);
	assert.equal((await queue.call('getQueueAttributes')).Attributes, undefined);
	await refused(queue.call('getQueueAttributes', { AttributeNames: ['Colour'] }), 'InvalidAttributeName');
});

test('each number is taken at both ends of its range and refused past them', async () => {
	const queue = await Queue.create('ranges');

	for (const [name, min, max] of [['VisibilityTimeout', 0, 43200], ['MessageRetentionPeriod', 60, 1209600],
		['DelaySeconds', 0, 900], ['ReceiveMessageWaitTimeSeconds', 0, 20], ['MaximumMessageSize', 1024, 1048576]]) {
		for (const value of [min, max]) {
			await queue.set({ [name]: `${value}` });
			assert.equal((await queue.attributes())[name], `${value}`);
		}
		for (const value of [min - 1, max + 1, '', '1.5', '4294967326'])
			await refused(queue.set({ [name]: `${value}` }), 'InvalidAttributeValue');
	}
	await refused(queue.set({ MessageRetentionPeriod: '60' }), 'InvalidAttributeValue', /DelaySeconds/);
	await refused(queue.set({ VisibilityTimeout: '7', QueueArn: 'x' }), 'InvalidAttributeName');
	assert.equal((await queue.attributes()).VisibilityTimeout, '43200');
});

test('a create compares only what it gives', async () => {
	const create = input => sqs.createQueue({ QueueName: 'again', ...input });
	const { QueueUrl } = await create({ Attributes: { DelaySeconds: '5' }, tags: { team: 'a' } });

	assert.equal((await create()).QueueUrl, QueueUrl);
	await create({ Attributes: { DelaySeconds: '5', MaximumMessageSize: '1048576' }, tags: { team: 'a' } });
	await assert.rejects(create({ Attributes: { DelaySeconds: '6' } }),
			     { name: 'QueueNameExists', Code: 'QueueAlreadyExists', message: /DelaySeconds/ });
	await refused(create({ tags: { team: 'b' } }), 'QueueAlreadyExists');
});

test('names and FIFO attributes follow the rules', async () => {
	for (const QueueName of ['', 'a b', 'a.b', '/dev/sqsq', 'x'.repeat(81), 'bare.fifo', 'nul\0'])
		await refused(sqs.createQueue({ QueueName }), 'InvalidParameterValue');
	await Queue.create('x'.repeat(80));
	await refused(Queue.create('plain', { FifoQueue: 'true' }), 'InvalidParameterValue');
	await refused(Queue.create('plain', { FifoQueue: 'false' }), 'InvalidAttributeName');
	await refused(Queue.create('plain', { ContentBasedDeduplication: 'true' }), 'InvalidAttributeName');
	await refused(sqs.getQueueUrl({ QueueName: 'plain' }), 'NonExistentQueue');

	const queue = await Queue.create('modes.fifo', { FifoQueue: 'True' });
	const modes = async () => Object.entries(await queue.attributes())
		.filter(([name]) => /Fifo|Dedup/.test(name)).map(([, value]) => value);

	assert.deepEqual(await modes(), ['true', 'false', 'queue', 'perQueue']);
	await refused(queue.set({ FifoQueue: 'false' }), 'InvalidAttributeValue');
	await refused(queue.set({ FifoThroughputLimit: 'perMessageGroupId' }), 'InvalidAttributeValue');
	await queue.set({ FifoThroughputLimit: 'perMessageGroupId', DeduplicationScope: 'messageGroup',
			  ContentBasedDeduplication: 'true' });
	await refused(queue.set({ DeduplicationScope: 'queue' }), 'InvalidAttributeValue');
	assert.deepEqual(await modes(), ['true', 'true', 'messageGroup', 'perMessageGroupId']);
});

test('a setting that promises protection is refused', async () => {
	const allowAll = '{"redrivePermission":"allowAll"}';

	for (const attributes of [{ Policy: '{"Statement":[]}' }, { KmsMasterKeyId: 'alias/aws/sqs' },
		{ KmsDataKeyReusePeriodSeconds: '300' }, { SqsManagedSseEnabled: 'true' }])
		await refused(Queue.create('protected', attributes), 'InvalidAttributeValue', /refused/);
	await refused(sqs.getQueueUrl({ QueueName: 'protected' }), 'NonExistentQueue');

	const queue = await Queue.create('protected',
		{ Policy: '', KmsMasterKeyId: '', SqsManagedSseEnabled: 'false', RedriveAllowPolicy: allowAll });

	assert.equal((await queue.attributes()).RedriveAllowPolicy, allowAll);
	await queue.set({ RedriveAllowPolicy: '' });
	assert.equal((await queue.attributes()).RedriveAllowPolicy, undefined);
	await refused(queue.call('addPermission', { Label: 'l', AWSAccountIds: ['1'], Actions: ['*'] }),
		      'UnsupportedOperation');
});

test('a redrive policy is checked, read back and unset', async () => {
	const queue = await Queue.create('policy');

	await Queue.create('policy-dlq');
	await Queue.create('policy-dlq.fifo');
	for (const RedrivePolicy of ['{', '{"maxReceiveCount":1}', redrivePolicy('policy-dlq'),
		redrivePolicy('policy-dlq', 0), redrivePolicy('policy-dlq', 1001), redrivePolicy('missing', 1),
		redrivePolicy('policy-dlq.fifo', 1), redrivePolicy('policy', 1),
		redrivePolicy('policy-dlq', 1).replace('us-east-1', 'eu-west-1')])
		await refused(queue.set({ RedrivePolicy }), 'InvalidParameterValue');
	await queue.set({ RedrivePolicy: `{ "maxReceiveCount": "1000", "deadLetterTargetArn": "${arn('policy-dlq')}" }` });
	assert.equal((await queue.attributes()).RedrivePolicy, redrivePolicy('policy-dlq', 1000));
	await queue.set({ RedrivePolicy: '' });
	assert.equal((await queue.attributes()).RedrivePolicy, undefined);
	assert.doesNotMatch(await sh('sqsq stat policy --json'), /"max_receives":[1-9]/);
});

test('a RedriveAllowPolicy decides who may name a dlq', async () => {
	const byQueue = (...sourceQueueArns) => JSON.stringify({ redrivePermission: 'byQueue', sourceQueueArns });
	const longest = byQueue(arn('allowed'), ...range(9).map(i => arn(`${i}`.repeat(80)).replace('us-east-1', 'r'.repeat(32))));
	const dlq = await Queue.create('choosy', { RedriveAllowPolicy: longest }), other = await Queue.create('other');
	const link = { RedrivePolicy: redrivePolicy('choosy', 1) }, allowed = await Queue.create('allowed', link);

	assert.equal((await dlq.attributes()).RedriveAllowPolicy, longest);
	await refused(other.set(link), 'InvalidParameterValue', /does not allow other/);
	await refused(Queue.create('unborn', link), 'InvalidParameterValue', /does not allow/);
	await refused(sqs.getQueueUrl({ QueueName: 'unborn' }), 'NonExistentQueue');
	await dlq.set({ RedriveAllowPolicy: byQueue(arn('other').replace('000000000000', '123456789012')) });
	await refused(other.set(link), 'InvalidParameterValue', /does not allow/);
	await dlq.set({ RedriveAllowPolicy: '{ "redrivePermission": "denyAll" }' });
	assert.equal((await dlq.attributes()).RedriveAllowPolicy, '{"redrivePermission":"denyAll"}');
	await refused(allowed.set(link), 'InvalidParameterValue', /does not allow/);
	await Queue.create('allowed', link);
	for (const RedriveAllowPolicy of ['{', '{}', '{"redrivePermission":"some"}', '{"redrivePermission":"byQueue"}', byQueue(),
		byQueue('name'), byQueue(...range(11).map(arn)), byQueue(arn('a')).replace('byQueue', 'denyAll')])
		await refused(dlq.set({ RedriveAllowPolicy }), 'InvalidAttributeValue');
	await dlq.set({ RedriveAllowPolicy: '' });
	await other.set(link);
});

test('ARNs have the region that a request is signed for', async () => {
	const client = connect(port, { region: 'eu-west-1' }), abroad = text => text.replace('us-east-1', 'eu-west-1');
	const dlq = await Queue.create('region-dlq', {}, client), RedrivePolicy = abroad(redrivePolicy(dlq.name, 1));
	const queue = await Queue.create('region', { RedrivePolicy, VisibilityTimeout: '0' }, client);
	const attributes = await queue.attributes();

	assert.deepEqual([attributes.QueueArn, attributes.RedrivePolicy], [abroad(arn('region')), RedrivePolicy]);
	await Queue.create('region', { RedrivePolicy: redrivePolicy(dlq.name, 1) }, client);
	await refused(Queue.create('region', { RedrivePolicy: redrivePolicy(dlq.name, 2) }), 'QueueAlreadyExists');
	await queue.send('x');
	await queue.receive();
	await queue.receive();
	assert.equal((await dlq.receive())[0].Attributes.DeadLetterQueueSourceArn, abroad(arn('region')));
	await client.startMessageMoveTask({ SourceArn: abroad(arn(dlq.name)) });
	assert.equal((await client.listMessageMoveTasks({ SourceArn: arn(dlq.name) })).Results[0].SourceArn, abroad(arn(dlq.name)));
	await queue.set({ RedrivePolicy: redrivePolicy(dlq.name, 1) });
	assert.equal((await queue.attributes()).RedrivePolicy, redrivePolicy(dlq.name, 1));
});

test('a listing pages by name', async () => {
	const names = range(140).map(i => `page-${100 + i}`), listed = [];
	let NextToken, pages = 0;

	for (const name of names)
		await Queue.create(name);
	do {
		const page = await sqs.listQueues({ QueueNamePrefix: 'page-', MaxResults: 70, NextToken });

		listed.push(...page.QueueUrls.map(url => url.split('/').pop()));
		({ NextToken } = page);
		pages++;
	} while (NextToken);
	assert.deepEqual([listed, pages], [names, 2]);
	assert.equal((await sqs.listQueues({ QueueNamePrefix: 'page-' })).QueueUrls.length, 140);
	assert.equal((await sqs.listQueues({ QueueNamePrefix: 'Page-' })).QueueUrls, undefined);
	await refused(sqs.listQueues({ MaxResults: 1001 }), 'InvalidParameterValue');
	await refused(sqs.listQueues({ NextToken: '?' }), 'InvalidParameterValue');
	for (const name of names)
		await sqs.deleteQueue({ QueueUrl: name });
});

test('a URL names a queue of this account or none', async () => {
	await Queue.create('mine');
	for (const url of ['https://sqs.us-east-1.amazonaws.com/000000000000/mine', 'http://host/000000000000/mine/',
		'http://host/queue/mine', 'http://host/queue/mine/', 'http://host/queue/us-east-1/000000000000/mine'])
		assert.equal((await new Queue(url).attributes()).QueueArn, arn('mine'));
	for (const url of ['/', 'http://host/queue/', 'http://host/queue/mine//', `http://host/queue/${'x'.repeat(81)}`])
		await refused(new Queue(url).attributes(), 'NonExistentQueue');
	await refused(new Queue('https://host/123456789012/mine').attributes(), 'NonExistentQueue', /--account/);
	await refused(sqs.getQueueUrl({ QueueName: 'mine', QueueOwnerAWSAccountId: '123456789012' }),
		      'NonExistentQueue');
	await refused(sqs.getQueueUrl({ QueueName: '/dev/null' }), 'NonExistentQueue');
	await assert.rejects(new Queue('nobody').send('x'), { name: 'QueueDoesNotExist' });
});

test('a purge empties a queue, and a delete removes it', async () => {
	const queue = await Queue.create('purged');
	const counts = async () => Object.entries(await queue.attributes())
		.filter(([name]) => name.startsWith('Approx')).map(([, value]) => Number(value));

	await queue.sendBatch(range(6).map(i => ({ MessageBody: 'x', DelaySeconds: i < 3 ? 900 : 0 })));
	await queue.receive({ MaxNumberOfMessages: 2 });
	assert.deepEqual(await counts(), [1, 2, 3]);
	await queue.call('purgeQueue');
	assert.deepEqual(await counts(), [0, 0, 0]);
	await queue.call('deleteQueue');
	await refused(queue.call('deleteQueue'), 'NonExistentQueue');
});

test("fifty of the largest tags fit beside the gateway's own, which stay out of reach", async () => {
	const queue = await Queue.create('tagged', { MaximumMessageSize: '2048' });
	const tags = async () => (await queue.call('listQueueTags')).Tags;
	const Tags = Object.fromEntries(range(50).map(i => [`${10 + i}${'😀'.repeat(126)}`, '😀'.repeat(256)]));
	const [first, ...others] = Object.keys(Tags);

	assert.equal(await tags(), undefined);
	await queue.call('tagQueue', { Tags });
	assert.deepEqual(await tags(), Tags);
	await refused(queue.call('tagQueue', { Tags: { more: '' } }), 'InvalidParameterValue', /at most 50/);
	await queue.call('tagQueue', { Tags: { [first]: '' } });
	await queue.call('untagQueue', { TagKeys: [...others, 'unknown'] });
	await queue.call('tagQueue', { Tags: { 'a"\n': '\\\r' } });
	assert.deepEqual(await tags(), { [first]: '', 'a"\n': '\\\r' });
	for (const bad of [{ '': 'v' }, { ['k'.repeat(129)]: 'v' }, { k: 'v'.repeat(257) }, { 'AWS:k': 'v' }])
		await refused(queue.call('tagQueue', { Tags: bad }), 'InvalidParameterValue');
	await refused(queue.call('untagQueue', { TagKeys: ['aws:sqsq:MaximumMessageSize'] }), 'InvalidParameterValue');
});
