// SPDX-License-Identifier: GPL-2.0
// sqsq-gateway --emulator.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, arn, bodies, connect, eventually, exchange, range, redrivePolicy, refused, signed, texts } from './clients.mjs';
import { sh, sparePort, withSpareGateway } from './guest.mjs';

const as = (accessKeyId, region = 'us-east-1') => connect(sparePort, { region, credentials: { accessKeyId, secretAccessKey: 'any' } });
const emulated = (name, body) => test(name, () => withSpareGateway('--emulator', spare => body(as('any'), spare)));
const unsigned = (target, headers = '', host = 'localhost:9324') =>
	exchange(`GET ${target} HTTP/1.1\r\nHost: ${host}\r\n${headers}\r\n`, sparePort);

emulated('an emulator says what it is, and takes any key or none, any account and any region', async (client, { printed }) => {
	const queue = await Queue.create('anyones', {}, as('123456789012', 'eu-west-1'));
	const RedrivePolicy = redrivePolicy('anyones', 1).replace('us-east-1:000000000000', 'elasticmq:111111111111');

	assert.match(printed, /protect nothing/);
	assert.equal(queue.QueueUrl, `http://127.0.0.1:${sparePort}/123456789012/anyones`);
	assert.equal((await queue.attributes()).QueueArn, 'arn:aws:sqs:eu-west-1:123456789012:anyones');
	assert.equal((await unsigned('/999999999999/anyones?Action=SendMessage&MessageBody=hello')).status, 200);
	assert.deepEqual(bodies(await new Queue(queue.QueueUrl, client).receive()), ['hello']);
	assert.equal((await (await Queue.create('linked', { RedrivePolicy }, client)).attributes()).RedrivePolicy, RedrivePolicy);

	const other = (signingService, form) =>
		exchange(signed(null, form, { headers: { host: 'localhost' }, signing: { signingService } }), sparePort);
	const identity = await other('sts', 'Action=GetCallerIdentity&Version=2011-06-15');

	assert.match(identity.body, /<GetCallerIdentityResponse xmlns="https:\/\/sts.amazonaws.com\/doc\/2011-06-15\/"><GetCallerIdentityResult>/);
	assert.deepEqual([texts(identity, 'Account'), texts(identity, 'Arn')], [['000000000000'], ['arn:aws:iam::000000000000:root']]);
	assert.match((await other('sns', 'Action=ListTopics')).body, /serves only SQS/);
	assert.match((await other('sts', 'Action=AssumeRole')).body, /serves no other service/);
});

emulated('an emulator refuses what a web page could send', async client => {
	const queue = await Queue.create('guarded', {}, client), send = '/queue/guarded?Action=SendMessage&MessageBody=x';

	for (const header of ['Origin: https://example.org', 'Origin: null', 'Referer: https://example.org/',
		'Sec-Fetch-Site: cross-site', 'User-Agent: Mozilla/5.0 (Macintosh)'])
		assert.deepEqual(texts(await unsigned(send, `${header}\r\n`), 'Code'), ['AccessDenied'], header);
	for (const host of ['example.org:9324', 'localhost.example.org', '127.0.0.1.example.org:9324', 'notlocalhost', '0.0.0.0:9324', ''])
		assert.deepEqual(texts(await unsigned(send, 'Authorization: any\r\n', host), 'Code'), ['AccessDenied'], host);
	assert.equal(await queue.figure('sent'), 0);
	for (const host of ['localhost', 'sqs.LocalHost:4566', '127.1.2.3:9324', '[::1]', '[::1]:9324'])
		assert.equal((await unsigned(send, 'Sec-Fetch-Mode: cors\r\n', host)).status, 200, host);
});

emulated('an emulator reaches no queue but those of an emulator', async client => {
	const dlq = await Queue.create('real-dlq', {}, client), own = await Queue.create('real-own', {}, client);
	const real = await Queue.create('real', { RedrivePolicy: redrivePolicy(dlq.name, 1), VisibilityTimeout: '0' });
	const SourceArn = arn(dlq.name), task = async () => (await client.listMessageMoveTasks({ SourceArn })).Results[0];

	await real.send('secret');
	for (const action of ['receiveMessage', 'getQueueAttributes', 'listQueueTags', 'purgeQueue', 'deleteQueue'])
		await refused(client[action]({ QueueUrl: 'real' }), 'NonExistentQueue', /No emulator made/);
	await refused(client.getQueueUrl({ QueueName: 'real' }), 'NonExistentQueue');
	await refused(Queue.create('real', {}, client), 'QueueAlreadyExists', /No emulator made/);
	await refused(own.set({ RedrivePolicy: redrivePolicy('real', 1) }), 'InvalidParameterValue', /No emulator made/);
	await refused(real.call('tagQueue', { Tags: { 'aws:sqsq:emulator': 'true' } }), 'InvalidParameterValue');
	assert.deepEqual((await client.listQueues({ QueueNamePrefix: 'real' })).QueueUrls, [dlq.QueueUrl, own.QueueUrl]);
	assert.equal((await dlq.call('listDeadLetterSourceQueues')).queueUrls, undefined);

	await real.receive();
	await real.receive();
	await own.set({ RedrivePolicy: redrivePolicy(dlq.name, 1) });
	await refused(client.startMessageMoveTask({ SourceArn, DestinationArn: arn('real') }), 'ResourceNotFoundException');
	await client.startMessageMoveTask({ SourceArn });
	await eventually(async () => (await task()).Status !== 'RUNNING');
	assert.deepEqual([(await task()).Status, await dlq.figure('visible')], ['FAILED', 1]);

	await sh('sqsq untag real-own aws:sqsq:emulator');
	await refused(own.send('x'), 'NonExistentQueue');
});

emulated("an emulator echoes encryption settings with AWS's defaults, and no other gateway does", async client => {
	const queue = await Queue.create('encrypted', {}, client);
	const encryption = async (of = queue) => Object.entries(await of.attributes())
		.filter(([name]) => /Sse|Kms/.test(name)).map(([, value]) => value);

	assert.deepEqual(await encryption(), ['true']);
	await queue.set({ KmsMasterKeyId: 'alias/aws/sqs' });
	assert.deepEqual(await encryption(), ['false', 'alias/aws/sqs', '300']);
	await queue.set({ KmsDataKeyReusePeriodSeconds: '60' });
	assert.deepEqual([await encryption(), await encryption(new Queue(queue.name))], [['false', 'alias/aws/sqs', '60'], ['false']]);
	await Queue.create(queue.name, { KmsMasterKeyId: 'alias/aws/sqs' }, client);
	await refused(Queue.create(queue.name, { KmsMasterKeyId: 'other' }, client), 'QueueAlreadyExists');
	await refused(queue.set({ KmsMasterKeyId: 'k', SqsManagedSseEnabled: 'true' }), 'InvalidAttributeName');
	for (const bad of [{ KmsDataKeyReusePeriodSeconds: '59' }, { KmsMasterKeyId: 'k'.repeat(1001) }, { SqsManagedSseEnabled: 'yes' }])
		await refused(queue.set(bad), 'InvalidAttributeValue');
	await queue.set({ SqsManagedSseEnabled: 'true' });
	assert.deepEqual(await encryption(), ['true']);
});

test('the largest policy fits beside fifty tags, and outlives its emulator', async () => {
	const Policy = JSON.stringify({ Id: `a\\${'😀'.repeat(2045)}` }), tags = Object.fromEntries(range(50).map(i => [i, 'v']));

	assert.equal(Buffer.byteLength(Policy), 8192);
	await withSpareGateway('--emulator', () =>
		as('any').createQueue({ QueueName: 'long-policy', Attributes: { Policy: ` ${Policy}\n` }, tags }));
	await withSpareGateway('--emulator', async () => {
		const queue = new Queue('long-policy', as('any'));

		for (const bad of ['{', '[]', Policy.replace('a', 'ab'), '{"a":"\\u0000"}'])
			await refused(queue.set({ Policy: bad }), 'InvalidAttributeValue');
		await refused(queue.call('addPermission', { Label: 'l', AWSAccountIds: ['111111111111'], Actions: ['*'] }), 'InvalidAttributeValue');
		assert.equal((await queue.attributes()).Policy, Policy);
		assert.equal((await new Queue(queue.name).attributes()).Policy, undefined);
		assert.deepEqual((await queue.call('listQueueTags')).Tags, tags);
		await queue.set({ Policy: '{ }' });
		assert.equal((await queue.attributes()).Policy, '{}');
	});
});

emulated('permissions edit the policy', async client => {
	const queue = await Queue.create('permitted', {}, client), accounts = ['111111111111', '222222222222'];
	const policy = async () => JSON.parse((await queue.attributes()).Policy ?? 'null');
	const add = (Label, AWSAccountIds = [accounts[0]], Actions = ['SendMessage']) =>
		queue.call('addPermission', { Label, AWSAccountIds, Actions });
	const statement = (Sid, AWS, Action) => ({ Sid, Effect: 'Allow', Principal: { AWS }, Action, Resource: arn(queue.name) });
	const roots = accounts.map(account => `arn:aws:iam::${account}:root`), one = statement('one', roots[0], 'SQS:SendMessage');

	await add('one');
	await add('two', accounts, ['*', 'PurgeQueue']);
	assert.deepEqual(await policy(), { Version: '2008-10-17', Id: `${arn(queue.name)}/SQSDefaultPolicy`,
					   Statement: [one, statement('two', roots, ['SQS:*', 'SQS:PurgeQueue'])] });
	for (const bad of [['one'], ['a b'], ['new', ['1']], ['new', accounts, ['Explode']]])
		await refused(add(...bad), 'InvalidParameterValue');
	await refused(add('new', accounts, range(8).map(() => '*')), 'OverLimit');
	await refused(queue.call('removePermission', { Label: 'new' }), 'InvalidParameterValue');
	for (const Label of ['two', 'one'])
		await queue.call('removePermission', { Label });
	assert.equal(await policy(), null);
	await queue.set({ Policy: '{"Statement":{"Effect":"Deny"}}' });
	await add('one');
	assert.deepEqual(await policy(), { Statement: [{ Effect: 'Deny' }, one] });
});
