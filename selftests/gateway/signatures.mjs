// SPDX-License-Identifier: GPL-2.0
// Signature Version 4. Each request is a good one with one thing changed.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, connect, raw, refused } from './clients.mjs';
import { credentials, port } from './guest.mjs';

const minutes = count => ({ signing: { signingDate: new Date(Date.now() + count * 60000) } });
const header = (name, change) => ({ spoil: ({ headers }) => headers[name] = change(headers[name]) });
const send = options => raw('SendMessage', { QueueUrl: 'signed', MessageBody: 'x' }, options);

test('a request that is not rightly signed does nothing', async () => {
	const queue = await Queue.create('signed');
	const client = change => connect(port, { credentials: { ...credentials, ...change } });

	await refused(client({ secretAccessKey: 'wrong' }).listQueues({}), 'SignatureDoesNotMatch');
	for (const accessKeyId of ['OTHER', 'TESTKE', 'TESTKEY2'])
		await refused(client({ accessKeyId }).listQueues({}), 'InvalidClientTokenId');
	for (const [status, code, options] of [
		[403, 'MissingAuthenticationToken', { spoil: ({ headers }) => delete headers.authorization }],
		[403, 'SignatureDoesNotMatch', { spoil: request => request.body = `${request.body}`.replace('x', 'y') }],
		[403, 'SignatureDoesNotMatch', { spoil: request => request.path = '/other' }],
		[403, 'SignatureDoesNotMatch', header('x-amz-target', () => 'AmazonSQS.DeleteQueue')],
		[403, 'SignatureDoesNotMatch', header('host', () => 'other')],
		[403, 'SignatureDoesNotMatch', header('x-amz-target', target => `${target}\r\nx-amz-target: second`)],
		[403, 'SignatureDoesNotMatch', { headers: { 'x-amz-content-sha256': 'UNSIGNED-PAYLOAD' } }],
		[403, 'SignatureDoesNotMatch', { signing: { signingService: 's3' } }],
		[403, 'SignatureDoesNotMatch', minutes(-25)],
		[403, 'SignatureDoesNotMatch', minutes(25)],
		[400, 'IncompleteSignature', { signing: { unsignableHeaders: new Set(['x-amz-target']) } }],
		[400, 'IncompleteSignature', header('authorization', text => text.slice(0, -1))],
		[400, 'IncompleteSignature', header('authorization', text => text.replace('host', 'host;host'))],
		[400, 'IncompleteSignature', header('authorization', () => 'Basic dGVzdA==')],
		[400, 'IncompleteSignature', header('x-amz-date', () => 'today')],
	]) {
		const response = await send(options);

		assert.deepEqual([response.status, response.code], [status, `${code};Sender`], response.body);
	}
	assert.equal(await queue.figure('sent'), 0);
});

test('a signature holds across regions, clock skew, paths and odd headers', async () => {
	for (const options of [minutes(-5), minutes(5), { signing: { signingRegion: 'eu-west-1' } },
		{ path: '/000000000000/signed' }, { headers: { 'X-Odd': 'a   b \t c', 'x-amz-security-token': 't' } },
		{ headers: { 'x-twice': 'a,b' }, ...header('x-twice', () => 'a\r\nX-Twice: b') }])
		assert.equal((await send(options)).status, 200);
});
