// SPDX-License-Identifier: GPL-2.0
// The wire format, and requests that are malformed, oversized or slow.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Connection, Queue, eventually, exchange, range, raw, signed, texts } from './clients.mjs';
import { sh, sparePort, withSpareGateway } from './guest.mjs';

const MIB = 1048576;
const announce = length => signed('ListQueues', '', { headers: { 'content-length': `${length}` } });
const chunked = chunks => ({
	headers: { 'transfer-encoding': 'chunked' },
	signing: { unsignableHeaders: new Set(['content-length']) },
	spoil(request) {
		delete request.headers['content-length'];
		request.body = [...chunks, ''].map(chunk => `${chunk.length.toString(16)}\r\n${chunk}\r\n`).join('');
	},
});

test("replies have SQS's shape", async () => {
	const { name: QueueUrl } = await Queue.create('shape');
	const empty = await raw('ReceiveMessage', '{"QueueUrl":"shape","MaxNumberOfMessages":5.0,"WaitTimeSeconds":null,"New":[{}]}');
	const missing = await raw('PurgeQueue', { QueueUrl: 'missing' });

	assert.deepEqual([empty.status, empty.body], [200, '{}']);
	assert.match(empty.head, /^Content-Type: application\/x-amz-json-1.0\r$/m);
	assert.match(empty.head, /^x-amzn-RequestId: \w{8}(-\w{4}){3}-\w{12}\r$/m);
	assert.equal((await raw('PurgeQueue', { QueueUrl })).body, '');
	assert.deepEqual([missing.status, missing.code, JSON.parse(missing.body).__type],
			 [400, 'AWS.SimpleQueueService.NonExistentQueue;Sender', 'com.amazonaws.sqs#QueueDoesNotExist']);
	assert.equal((await raw('DeleteMessage', { QueueUrl, ReceiptHandle: 'x' })).status, 404);
	assert.equal((await raw('Explode', {})).code, 'InvalidAction;Sender');
	assert.equal((await raw('PurgeQueue', {})).code, 'MissingParameter;Sender');
	assert.equal((await raw('ListQueues', '{ }', chunked(['{ ', '}']))).status, 200);
});

test("a client's text stays text", async () => {
	const hostile = '"\r\nX-Injected: 1\r\n\r\n\x1b[2J';
	const { head, body } = await raw('DeleteMessage', { QueueUrl: 'shape', ReceiptHandle: hostile + 'é'.repeat(100) });

	assert.doesNotMatch(head, /Injected/);
	assert.match(JSON.parse(body).message, /"\r\nX-Injected: 1\r\n\r\n\ufffd\[2J/);
	assert.equal(JSON.parse((await raw('GetQueueUrl', { QueueName: 'shape' }, { headers: { host: 'a","b":"' } })).body).QueueUrl,
		     'http://a","b":"/000000000000/shape');
});

test('another service is told that this is SQS, and what has no protocol is not found', async () => {
	const dynamo = await raw('ListTables', {}, { headers: { 'x-amz-target': 'DynamoDB_20120810.ListTables' },
						     signing: { signingService: 'dynamodb' } });

	assert.match(JSON.parse(dynamo.body).message, /is for DynamoDB_20120810.ListTables.*serves only SQS/);
	for (const [signingService, body, method] of [['sns', 'Action=ListTopics'], ['sts', 'Action=GetCallerIdentity'], ['s3', '', 'GET']])
		assert.match(texts(await raw(null, body, { method, signing: { signingService } }), 'Message')[0],
			     new RegExp(`is for ${signingService},.*serves only SQS`));
	assert.equal((await exchange('GET / HTTP/1.1\r\nHost: a\r\n\r\n')).status, 404);
	assert.equal((await raw('ListQueues', {}, { headers: { 'content-type': 'text/plain' } })).status, 404);
});

test('behind a TLS proxy, URLs say https', async () => {
	const url = async (headers, toPort) =>
		JSON.parse((await exchange(signed('GetQueueUrl', { QueueName: 'shape' }, { headers }), toPort)).body).QueueUrl;

	for (const headers of [{ 'x-forwarded-proto': 'https' }, { forwarded: 'for=192.0.2.1;Proto=https' }])
		assert.equal(await url(headers), 'https://gateway/000000000000/shape');
	assert.match(await url({ 'x-forwarded-proto': 'http' }), /^http:/);
	await withSpareGateway('--https', async () => assert.match(await url({ 'x-forwarded-proto': 'http' }, sparePort), /^https:/));
});

test('malformed JSON and HTTP are refused', async () => {
	for (const body of ['', '{', '[]', 'null', '{} x', '{}\0', '{"a":"\\', '{"a":"\\ud800', "{'a':1}", '['.repeat(2000),
		'{"QueueUrl":"shape\\uZZZZ"}', '{"QueueUrl":"shape\0"}',
		'{"QueueUrl":"shape","Entries":[{"Id":"a","MessageBody":"x","MessageAttributes":{"b":{},"b":{}}}]}',
		'{"QueueUrl":7}', '{"QueueUrl":"shape","Entries":{}}', '{"QueueUrl":"shape","Entries":[null]}',
		'{"QueueUrl":"shape","Entries":[{"Id":"a","MessageBody":"x"},{"Id":"b","MessageBody":7}]}',
		'{"QueueUrl":"shape","Entries":[{"Id":"a","MessageBody":"x","MessageAttributes":{"b":{"DataType":"Binary","BinaryValue":"A=AA"}}}]}'])
		assert.equal((await raw('SendMessageBatch', body)).code, 'MalformedInput;Sender', body);
	assert.equal(await new Queue('shape').figure('sent'), 0);
	for (const bytes of ['\x16\x03\x01junk\r\n\r\n', 'POST / HTTP/9.9\r\n\r\n', 'POST / HTTP/1.1\r\nno colon\r\n\r\n',
		'POST / HTTP/1.1\r\nHost: a\r\nContent-Length: x\r\n\r\n'])
		assert(((await exchange(bytes))?.status ?? 400) >= 400);
	assert.equal((await raw('ListQueues', {})).status, 200);
});

test('oversized requests are refused, the largest before their body is sent', async () => {
	const headers = Object.fromEntries(range(70).map(i => [`x-${i}`, 'v']));

	assert.equal((await exchange(announce(7 * MIB + 1))).status, 413);
	assert.equal((await raw('ListQueues', '{}', chunked(range(8).map(() => ' '.repeat(MIB))))).status, 413);
	assert.equal((await raw('ListQueues', { a: range(20000).map(() => ({})) })).status, 413);
	assert.equal((await raw('ListQueues', {}, { headers })).status, 413);
	assert.equal((await exchange(`POST / HTTP/1.1\r\nX: ${'x'.repeat(40000)}\r\n\r\n`))?.status ?? 431, 431);
});

test('unfinished uploads have a bound on their memory, and shut out no small request', () =>
	withSpareGateway('--timeout 600', async () => {
		const start = Buffer.concat([await announce(MIB * 6.5), Buffer.from('{')]), uploads = [];
		const large = await signed('ListQueues', `{${' '.repeat(100000)}}`, { headers: {} });
		const attempt = async request => (await exchange(request, sparePort)).status;

		// Together they announce all but 64 KiB of the 64 MiB.
		for (const request of [...range(9).map(() => start), Buffer.concat([await announce(MIB * 5.5 - 65536), Buffer.from('{')])])
			uploads.push(await Connection.open(request, sparePort));
		await eventually(async () => await attempt(large) === 503);
		assert.equal(await attempt(signed('ListQueues', {})), 200);
		uploads.forEach(upload => upload.socket.destroy());
		await eventually(async () => await attempt(large) === 200);
	}));

test('past the limit on connections, a client waits for its turn', () =>
	withSpareGateway('--max-connections 1', async () => {
		const request = await signed('ListQueues', {}), order = [];
		const first = await Connection.open(request, sparePort);

		await first.response();
		const second = exchange(request, sparePort).then(({ status }) => order.push(status));

		await eventually(async () => /:246D 0+:0000 0A 0+:0+1 /.test(await sh('cat /proc/net/tcp')));
		order.push('closed');
		first.socket.destroy();
		await second;
		assert.deepEqual(order, ['closed', 200]);
	}));

test('slow clients are cut off, however they trickle, and long polls are not', () =>
	withSpareGateway('--timeout 1', async spare => {
		await Queue.native('unread', '--max-message 16M');
		await sh('head -c 12000000 /dev/zero | sqsq send unread');
		const starts = ['', 'POST / HTTP/1.1\r\nX: ', await announce(100000)], clients = [];

		for (const start of starts)
			clients.push(await Connection.open(start, sparePort));
		const trickle = setInterval(() => clients.slice(1).forEach(client => client.socket.write('x')), 100);
		const poll = exchange(signed('ReceiveMessage', { QueueUrl: 'shape', WaitTimeSeconds: 2 }), sparePort);
		const responses = await Promise.all(clients.map(client => client.response())).finally(() => clearInterval(trickle));

		assert.deepEqual(responses.map(response => response?.status), [undefined, 408, 408]);
		assert.equal((await poll).body, '{}');

		const deaf = await Connection.open(await signed('ReceiveMessage', { QueueUrl: 'unread' }), sparePort);

		await eventually(async () => await new Queue('unread').figure('received') === 1);
		await eventually(async () => await sh(`ls -l /proc/${spare.pid}/fd | grep -c socket`) === '1');
		[deaf, ...clients].forEach(client => client.socket.destroy());
	}));
