// SPDX-License-Identifier: GPL-2.0
// Bodies, attributes, limits and batches.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, bodies, md5, range, raw, refused, text, withIds } from './clients.mjs';

const MIB = 1048576;
const number = StringValue => ({ DataType: 'Number', StringValue });
const trace = value => ({ MessageSystemAttributes: { AWSTraceHeader: text(value) } });
const failures = reply => reply.Failed.map(({ Id, Code, SenderFault }) => [Id, Code, SenderFault]);

test('a body comes back byte for byte, however its JSON escapes it', async () => {
	const queue = await Queue.create('characters');
	const edges = [0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xfffd, 0x10000, 0x1d800, 0x2dfff, 0x10ffff];
	const body = `\t\r\n "'\\/<&\\u0000 \\ud800 ${String.fromCodePoint(...edges)}\\`;
	const escaped = body.split('').map(c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`).join('');

	await queue.send(body);
	await raw('SendMessage', `{"MessageBody":"${escaped}","QueueUrl":"characters"}`);
	assert.deepEqual(bodies(await queue.receive()), [body, body]);
});

test('a body that SQS forbids is refused', async () => {
	const queue = await Queue.create('forbidden');

	for (const body of ['a\0b', '\x08', 'abcdefg\x1fhijklmnop', '\ufffe', '\uffff', 'a\ud800', '\udc00a', '\ud800\ud800'])
		await refused(queue.send(body), 'InvalidMessageContents');
	for (const bytes of ['ff', 'c080', 'e080af', 'eda080', 'f4908080', 'e282']) {
		const body = Buffer.concat([Buffer.from('{"QueueUrl":"forbidden","MessageBody":"'),
					    Buffer.from(bytes, 'hex'), Buffer.from('"}')]);

		assert.equal((await raw('SendMessage', body)).code, 'InvalidMessageContents;Sender');
	}
	await refused(queue.send(''), 'MissingParameter');
	assert.deepEqual(await queue.receive(), []);
});

test('attribute digests are the ones that AWS gives, and cover what is returned', async () => {
	const queue = await Queue.create('digests', { VisibilityTimeout: '0' });
	const digest = async MessageAttributes => (await queue.send('x', { MessageAttributes })).MD5OfMessageAttributes;
	const chosen = async (...MessageAttributeNames) =>
		(await queue.receive({ MaxNumberOfMessages: 1, MessageAttributeNames }))[0];

	assert.equal(await digest({ timestamp: number('1493147359900') }), '235c5c510d26fb653d073faed50ae77c');
	await queue.call('purgeQueue');
	assert.equal(await digest({ 'Help.Me': text('Me'), Hello: text('There'), General: text('Kenobi') }),
		     '4c360f3fdafd970e05fae2f149d997f5');
	for (const all of ['All', '*', '.*'])
		assert.equal((await chosen(all)).MD5OfMessageAttributes, '4c360f3fdafd970e05fae2f149d997f5');
	assert.equal((await chosen('Hello', 'bad name')).MD5OfMessageAttributes, 'a311262e065454b75da111d535b8dacd');
	assert.deepEqual(Object.keys((await chosen('Hel.*')).MessageAttributes), ['Hello', 'Help.Me']);
	assert.equal((await chosen()).MD5OfMessageAttributes, undefined);
});

test('binary attributes and the trace header make the round trip', async () => {
	const queue = await Queue.create('binary');
	const MessageAttributes = { b: { DataType: 'Binary.x', BinaryValue: Uint8Array.of(0, 255) } };
	const sent = await queue.send('x', { MessageAttributes, ...trace('Root=1') });

	assert.equal(sent.MD5OfMessageAttributes, md5(Buffer.from('\0\0\0\x01b\0\0\0\x08Binary.x\x02\0\0\0\x02\0\xff', 'latin1')));
	assert.equal(sent.MD5OfMessageSystemAttributes, md5('\0\0\0\x0eAWSTraceHeader\0\0\0\x06String\x01\0\0\0\x06Root=1'));
	await raw('SendMessage', { QueueUrl: 'binary', MessageBody: 'y' }, { headers: { 'x-amzn-trace-id': 'Root=2' } });

	const [first, second] = await queue.receive({ VisibilityTimeout: 0 });

	assert.deepEqual(first.MessageAttributes, MessageAttributes);
	assert.deepEqual([first.Attributes.AWSTraceHeader, second.Attributes.AWSTraceHeader], ['Root=1', 'Root=2']);
	assert.deepEqual(Object.keys(second.Attributes), ['SenderId', 'SentTimestamp', 'ApproximateReceiveCount',
							   'ApproximateFirstReceiveTimestamp', 'AWSTraceHeader']);
	assert(Math.abs(first.Attributes.SentTimestamp - Date.now()) < 900000);
	assert.deepEqual((await queue.receive({ MessageSystemAttributeNames: [], AttributeNames: ['SenderId'] }))[0].Attributes,
			 { SenderId: '0' });
});

test('attributes follow the rules for names, types and values', async () => {
	const queue = await Queue.create('attribute-rules');
	const send = MessageAttributes => queue.send('x', { MessageAttributes });
	const names = ['', '.a', 'a.', 'a..b', 'a b', 'a\0b', 'aws.x', 'AMAZON.x', 'AWS.TraceHeader', 'n'.repeat(257)];
	const numbers = ['x', '.', '-', '1e', '1e+', '0x10', ' 1', '1.2.3', '1'.repeat(39), '1.1e126', '2e126', '0.9e-128', '1e999999999999'];

	for (const bad of [...names.map(name => ({ [name]: text('v') })), ...numbers.map(value => ({ n: number(value) })),
		{ a: text('') }, { a: text('\0') }, { a: { DataType: 'string', StringValue: 'v' } },
		{ a: { DataType: 'Stringy', StringValue: 'v' } }, { a: { DataType: 'Binary', StringValue: 'v' } },
		{ a: { ...text('v'), StringListValues: ['v'] } }, Object.fromEntries(range(11).map(i => [`a${i}`, text('v')]))])
		await refused(send(bad), 'InvalidParameterValue');
	for (const value of ['0', '-0.0e999', '+1.', '.5', '1e126', '10E125', '-1e-128', `0.0${'1'.repeat(38)}00`, `1.${'1'.repeat(37)}`])
		await send({ n: number(value) });
	await send({ 'ø-ß_1.x': text('v'), ['n'.repeat(256)]: text('v') });
	await refused(queue.send('x', { MessageSystemAttributes: { SenderId: text('1') } }), 'InvalidParameterValue');
	await refused(queue.send('x', trace('t'.repeat(361))), 'InvalidParameterValue');
});

test('a message of exactly MaximumMessageSize passes, and one byte more does not', async () => {
	const MessageAttributes = Object.fromEntries(range(10).map(i => [`a${i}`, text('vv')]));
	const send = (queue, size) => queue.send('x'.repeat(size - 100), { MessageAttributes, ...trace('t'.repeat(360)) });

	for (const [queue, size] of [[await Queue.create('small', { MaximumMessageSize: '1024' }), 1024],
		[await Queue.create('large'), MIB]]) {
		await send(queue, size);
		await refused(send(queue, size + 1), 'InvalidParameterValue', /MaximumMessageSize/);
		await refused(queue.send('x'.repeat(size + 1)), 'InvalidParameterValue');
		assert.deepEqual(bodies(await queue.receive()).map(body => body.length), [size - 100]);
	}
	const native = await Queue.native('native-size', '--max-message 4096');

	await send(native, Number((await native.attributes()).MaximumMessageSize));
	await native.send('x'.repeat(4096));
	await refused(native.send('x'.repeat(4097)), 'InvalidParameterValue');
});

test('parameters of a send or a receive are held to their ranges', async () => {
	const queue = await Queue.create('parameters', { DelaySeconds: '900' }), fifo = await Queue.create('parameters.fifo');
	const labels = { MessageGroupId: 'g', MessageDeduplicationId: 'd' };

	for (const bad of [{ DelaySeconds: 901 }, { DelaySeconds: -1 }, { MessageDeduplicationId: 'd' },
		{ MessageGroupId: '' }, { MessageGroupId: 'a b' }, { MessageGroupId: 'g'.repeat(129) }])
		await refused(queue.send('x', bad), 'InvalidParameterValue');
	for (const bad of [{ MaxNumberOfMessages: 0 }, { MaxNumberOfMessages: 11 }, { WaitTimeSeconds: 21 },
		{ VisibilityTimeout: 43201 }, { VisibilityTimeout: 1.5 }, { ReceiveRequestAttemptId: ' ' }])
		await refused(queue.receive(bad), 'InvalidParameterValue');
	await refused(fifo.send('x', { MessageDeduplicationId: 'd' }), 'MissingParameter');
	await refused(fifo.send('x', { MessageGroupId: 'g' }), 'InvalidParameterValue');
	await refused(fifo.send('x', { ...labels, DelaySeconds: 1 }), 'InvalidParameterValue');
	await fifo.send('x', { ...labels, DelaySeconds: 0 });
	await queue.send('later');
	await queue.send('now', { DelaySeconds: 0, MessageGroupId: 'tenant' });
	assert.deepEqual((await queue.receive()).map(m => [m.Body, m.Attributes.MessageGroupId]), [['now', 'tenant']]);
});

test('a repeated ReceiveRequestAttemptId returns the same handles', async () => {
	const queue = await Queue.create('attempts.fifo', { ContentBasedDeduplication: 'true' });

	await queue.sendBatch(['a', 'b'].map(MessageBody => ({ MessageBody, MessageGroupId: 'g' })));
	const first = await queue.receive({ ReceiveRequestAttemptId: 'one' });

	assert.equal(first.length, 2);
	assert.deepEqual(await queue.receive({ ReceiveRequestAttemptId: 'one' }), first);
	assert.deepEqual(await queue.receive({ ReceiveRequestAttemptId: 'two' }), []);
});

test('a handle whose lease is over changes no visibility, and fails only on a FIFO queue', async () => {
	const queue = await Queue.create('late'), fifo = await Queue.create('late.fifo');

	await queue.send('x');
	const [first] = await queue.receive({ VisibilityTimeout: 0 });

	await queue.extend(first, 600);
	assert.deepEqual(bodies(await queue.receive({ VisibilityTimeout: 600 })), ['x']);
	await queue.extend(first, 0);
	assert.equal((await queue.call('changeMessageVisibilityBatch', { Entries: withIds([{ ...first, VisibilityTimeout: 0 }]) })).Failed,
		     undefined);
	assert.deepEqual(await queue.receive(), []);
	await fifo.send('x', { MessageGroupId: 'g', MessageDeduplicationId: 'd' });
	await refused(fifo.extend((await fifo.receive({ VisibilityTimeout: 0 }))[0], 600), 'InvalidParameterValue', /expired/);
});

test('some faults fail a whole batch, and nothing of it is sent', async () => {
	const queue = await Queue.create('whole'), fifo = await Queue.create('whole.fifo');
	const good = { MessageBody: 'x', MessageGroupId: 'g', MessageDeduplicationId: 'd' }, x = { MessageBody: 'x' };

	await refused(queue.sendBatch([]), 'EmptyBatchRequest');
	await refused(queue.sendBatch(range(11).map(() => x)), 'TooManyEntriesInBatchRequest');
	for (const Id of ['', 'a.b', 'i'.repeat(81)])
		await refused(queue.sendBatch([x, { ...x, Id }]), 'InvalidBatchEntryId');
	await refused(queue.sendBatch([x, { ...x, Id: 'e0' }]), 'BatchEntryIdsNotDistinct');
	await refused(queue.sendBatch([x, { MessageBody: 'x'.repeat(MIB) }]), 'BatchRequestTooLong');
	for (const bad of [{ MessageGroupId: undefined }, { MessageDeduplicationId: undefined }, { DelaySeconds: 1 }])
		await refused(fifo.sendBatch([good, { ...good, ...bad }]), 'InvalidParameterValue');
	assert.deepEqual([await queue.receive(), await fifo.receive()], [[], []]);
});

test('other faults fail their entry alone', async () => {
	const queue = await Queue.native('entries.fifo', '--max-message 1024 --dedup off');
	const entries = [{ MessageBody: 'a' }, { MessageBody: '\0' }, { MessageBody: 'x'.repeat(1025) }, { MessageBody: '' },
			 { MessageBody: 'x'.repeat(1016), MessageAttributes: { a: text('v') } }, { MessageBody: 'b' }];

	assert.deepEqual(failures(await queue.sendBatch(entries.map(entry => ({ ...entry, MessageGroupId: 'g' })))), [
		['e1', 'InvalidMessageContents', true], ['e2', 'InvalidParameterValue', true],
		['e3', 'MissingParameter', true], ['e4', 'InvalidParameterValue', true]]);

	const other = await Queue.create('entries-other');
	const [a, b] = await queue.receive(), [foreign] = await other.send('x').then(() => other.receive());
	const batch = (action, ...ops) => queue.call(action, { Entries: withIds(ops) });

	assert.deepEqual(bodies([a, b]), ['a', 'b']);
	assert.deepEqual(failures(await batch('changeMessageVisibilityBatch', a, { ...b, VisibilityTimeout: 0 },
					      { ...a, VisibilityTimeout: 43201 })), [['e2', 'InvalidParameterValue', true]]);
	assert.deepEqual(failures(await batch('deleteMessageBatch', { ReceiptHandle: 'junk' }, foreign, a, b)),
			 ['e0', 'e1', 'e3'].map(Id => [Id, 'ReceiptHandleIsInvalid', true]));
	await refused(queue.delete(b), 'InvalidParameterValue', /expired/);
	await refused(queue.extend(b), 'MissingParameter');
	await assert.rejects(queue.delete(foreign), { name: 'ReceiptHandleIsInvalid' });
	assert.deepEqual(bodies(await queue.receive()), ['b']);
});
